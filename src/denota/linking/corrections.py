"""Decisions from a table: the edited output of `link` or `export`, or any table of terms and entities."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast, get_args

from denota.errors import InputError
from denota.io.output import result_columns
from denota.io.progress import counted, log
from denota.io.tables import Row, Table, read_table
from denota.io.term_tables import TERM_COLUMNS, terms_in
from denota.kg.browse import find_entity
from denota.kg.entities import label_of
from denota.kg.iris import mint
from denota.kg.saved.collections import decoded
from denota.kg.saved.outcomes import is_saved, look_up, read
from denota.kg.saved.reviews import Review
from denota.kg.saved.validity import target_of
from denota.kg.snapshot import Snapshot
from denota.linking.documents import link_document, proposed_links
from denota.linking.evaluation import EXACT_COLUMNS
from denota.linking.rows.profiles import named_by
from denota.ontologies.documents import Document
from denota.records import Link, Relation, Term
from denota.text import name_key

_ENTITY_COLUMNS = ["entity_iri", *EXACT_COLUMNS, "entity id", "uri"]
_ACCEPTING = {"reviewed", "accepted", "accept", "ok", "yes", "y", "x", "true", "1", "correct"}
_REJECTING = {"rejected", "reject", "no", "n", "wrong"}
_UNMARKED = {"", "linked", "unlinked", "unreadable", "false", "0"}
_NOTHING = {"none", "nil", "-", "sssom:notermfound"}


class Said(NamedTuple):
    """What a row says of its link. What the table has no column for is None."""

    entity: str
    label: str | None
    relation: str | None
    confidence: str | None
    status: str | None
    reviewed: str | None


class Correction(NamedTuple):
    term: Term
    review: Review
    based_on: str | None = None  # The version of the list that its author saw, if the file shows that.


def table_corrections(
    snapshot: Snapshot, target: Snapshot, path: Path, name: str, column: str | None
) -> list[Correction]:
    """Of results, only the rows that were changed or marked. Each row that can't be used is named."""
    table = read_table(path, [*_ENTITY_COLUMNS, *([column] if column else TERM_COLUMNS)])
    entity_column = table.require(
        _ENTITY_COLUMNS, "It is neither SSSOM nor an Alignment, so it needs one with entities."
    )
    prefix = "entity_" if name_key(entity_column) == "entityiri" else ""
    columns = [entity_column, *(table.column([f"entity_{field}", prefix + field]) for field in Said._fields[1:])]
    statuses = {row.text(table.column(["entity_status", "status"])) for row in table.rows}
    are_results = bool(table.column([f"{prefix}confidence"])) or not statuses.isdisjoint(("linked", "unlinked"))
    added = {*columns, *result_columns(table.header)} if are_results else {entity_column, *columns[2:]}
    own = replace(table, header=[column for column in table.header if column not in added])
    if not (own.header and table.rows):
        raise InputError(f"{path}: it needs a column of terms beside the entities, and some rows")
    if column is None and is_saved(snapshot, "list", name):
        column = _column_of(own, {row.item.text for row in map(decoded, read(snapshot, "list", name).rows)})
    sources = (row.text("source") if are_results and ":" in row.text("source") else None for row in table.rows)
    terms = [replace(term, source=source) for term, source in zip(terms_in(own, column), sources, strict=True)]
    known = KnownLinks(snapshot, name, terms)
    found: dict[Term, dict[Correction, int]] = defaultdict(dict)
    left_out: dict[int, str] = {}
    for row, term in zip(table.rows, terms, strict=True):
        said = Said(*(cast(str, row.text(column).strip() if column else None) for column in columns))
        try:
            if term.text.strip():
                first = known.proposed(link := known.link_of(term, row))
                is_from_before = round(first.confidence, 4) == _number(said.confidence) != round(link.confidence, 4)
                if review := decision_in(target, said, first if is_from_before else link, are_results):
                    found[link.input][Correction(link.input, review, "" if is_from_before else None)] = row.line
        except ValueError as error:
            left_out[row.line] = str(error)
    for lines in (sorted(some.values()) for some in found.values() if len(some) > 1):
        left_out |= dict.fromkeys(lines, f"lines {', '.join(map(str, lines))} have one term, and disagree")
    listed = [f"{path}, line {line}: {cause}" for line, cause in sorted(left_out.items())]
    corrections = [next(iter(some)) for some in found.values() if len(some) == 1]
    if listed and not corrections:
        raise InputError("\n  ".join(["no row could be recorded:", *listed]))
    warn_left_out(listed, "row")
    return corrections


def warn_left_out(lines: Sequence[str], noun: str) -> None:
    if lines:
        log.warning("Left out %s:%s", counted(len(lines), noun), "".join(f"\n  {line}" for line in lines))


def _column_of(table: Table, terms: set[str]) -> str | None:
    """The column that has most of the saved terms."""
    counts = {column: len(terms & {row.text(column) for row in table.rows}) for column in table.header}
    return None if table.column(["term"]) or not any(counts.values()) else max(counts, key=counts.__getitem__)


class KnownLinks:
    """A list's links as they are now, and as they were before any decision. If it is not saved, `terms` are linked."""

    def __init__(self, snapshot: Snapshot, name: str, terms: list[Term]) -> None:
        if is_saved(snapshot, "list", name):
            fetched = read(snapshot, "list", name)
            current = [outcome.result for outcome in fetched.outcomes(target_of(snapshot, fetched.collection))]
            proposed = [decoded(row).result for row in fetched.rows]
        else:
            document = Document(name, [terms])
            current = link_document(snapshot, document, {}) if terms else []
            proposed = proposed_links(snapshot, document, {}) if terms and look_up(snapshot, "list", name) else current
        self._name, self._by_key = name, defaultdict[str, list[Link]](list)
        self._proposed = {id(link): first for link, first in zip(current, proposed, strict=True)}
        for link in current:
            for key in {link.source, link.term.strip().casefold()} - {None}:
                self._by_key[str(key)].append(link)

    def proposed(self, link: Link) -> Link:
        return replace(self._proposed[id(link)], input=link.input)

    def having(self, term: Term) -> list[Link]:
        """The links with its source, or else with its text."""
        if links := self._by_key.get(term.source or ""):
            return links
        links = [
            link for link in self._by_key.get(term.text.strip().casefold(), ()) if not (term.source and link.source)
        ]
        return [link for link in links if link.term == term.text] or links

    def link_of(self, term: Term, row: Row) -> Link:
        """The link that the row was written from. Of several terms with its text, its other cells must tell which."""
        if not (links := self.having(term)):
            raise ValueError(f"{term.text!r} is not in the list {self._name}")

        def shared(link: Link) -> int:
            cells = link.input.columns.items()
            others = ((column, str(value or "")) for column, value in cells if value != link.term)
            return sum(value in (row.text(column), row.text(f"input_{column}")) for column, value in others)

        most = max(map(shared, links))
        meant = {link.input: link for link in links if shared(link) == most}
        if len(meant) == 1:
            return next(iter(meant.values()))
        if not most and len({(link.iri, link.input.description) for link in meant.values()}) == 1:
            # The file has only the text, so it speaks of all rows with that.
            first = next(iter(meant.values()))
            whole = replace(first, input=Term(first.term, description=first.input.description))
            self._proposed[id(whole)] = self._proposed[id(first)]
            return whole
        raise ValueError(f"the list has several terms {term.text!r}, and nothing in the row says which this is")


def decision_in(snapshot: Snapshot, said: Said, link: Link, are_results: bool) -> Review | None:
    marks = {(mark or "").casefold() for mark in (said.status, said.reviewed)}
    if unknown := marks - _ACCEPTING - _REJECTING - _UNMARKED:
        raise ValueError(f"{min(unknown)!r} is no mark; write reviewed or rejected")
    if said.entity.casefold() in _NOTHING:
        return Review(unlinkable=True)
    is_same_run = are_results and _number(said.confidence) == round(link.confidence, 4)
    iri, relation = _entity(snapshot, said, link, is_same_run), (said.relation or "").casefold()
    if relation not in ("", *get_args(Relation)):
        raise ValueError(f"the relation {said.relation!r} is not same, broader or related")
    is_unchanged = iri == link.iri and (relation or link.relation) == (link.relation if iri else relation or None)
    if is_unchanged and link.reviewed and not (iri and marks & _REJECTING):
        return None  # It only shows an earlier decision.
    if marks & _REJECTING and not (iri and iri != link.iri and is_same_run):
        return Review(rejected=frozenset([wrong])) if (wrong := iri or link.iri) else Review(unlinkable=True)
    if not are_results and not iri:
        raise ValueError("it has no entity; write none if nothing fits")
    if are_results and not marks & _ACCEPTING:
        if is_unchanged:
            return None
        # Results of another run differ from the list's too, and that is nobody's decision.
        if not (is_same_run or _shows_an_edit(snapshot, said, iri)):
            raise ValueError(
                "it differs from the list's link, but comes from another run; mark it reviewed to record it"
            )
    if not iri:
        return Review(rejected=frozenset([link.iri])) if link.iri else Review(unlinkable=True)
    # The relation that was found for the old entity says nothing of a new one.
    is_inherited = are_results and iri != link.iri and relation == link.relation
    return Review(iri, cast(Relation, "same" if is_inherited or not relation else relation))


def _entity(snapshot: Snapshot, said: Said, link: Link, is_same_run: bool) -> str | None:
    """By IRI, id or name. In results, a new label beside the old IRI is a correction too."""
    written = said.entity
    if (
        is_same_run
        and said.label
        and name_key(said.label) != name_key(link.label or "")
        and written == (link.iri or "")
    ):
        written = said.label
    if not written or written == link.iri:
        return written or None
    entity = find_entity(snapshot, written)
    entity = find_entity(snapshot, mint("entity", written.replace(" ", "_")).value) if entity is None else entity
    bearers = named_by(snapshot, [written])[0] if entity is None else [entity]
    labelled = [bearer for bearer in bearers if snapshot.catalog.labels[bearer].casefold() == written.casefold()]
    if len(labelled or bearers) != 1:
        raise ValueError(
            f"{written!r} is {'the name of several entities' if bearers else 'no entity'} of the knowledge base"
        )
    return snapshot.catalog.iris[(labelled or bearers)[0]]


def _shows_an_edit(snapshot: Snapshot, said: Said, iri: str | None) -> bool:
    """Whether the row disagrees with itself, as no result does."""
    if not iri:
        return bool(said.label or _number(said.confidence) or said.status == "linked")
    return not _number(said.confidence) or said.label not in (None, label_of(snapshot.catalog, iri))


def _number(written: str | None) -> float:
    try:
        return round(float((written or "0").replace(",", ".")), 4)
    except ValueError:
        return 0.0
