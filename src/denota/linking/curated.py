"""Decisions from SSSOM or an Alignment. Each mapping keeps its standing, so a machine's guess is no decision."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from denota.errors import InputError
from denota.io.progress import counted, log
from denota.kg.saved.outcomes import is_saved
from denota.kg.saved.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.linking.corrections import Correction, KnownLinks, Said, decision_in, warn_left_out
from denota.ontologies.mappings import Mapping, by_term, toward
from denota.records import Link, Relation, Term

_STRENGTH = ("same", "broader", "related", "narrower")
_BELIEVED_FROM = 0.5


def mapping_corrections(
    snapshot: Snapshot, target: Snapshot, path: Path, name: str, mappings: Sequence[Mapping], trust: bool
) -> list[Correction]:
    """With `trust`, the guesses are taken as the user's own decisions."""
    mappings = toward(target, mappings)
    rows = target.catalog.rows([m.target or "" for m in mappings])
    usable = [m for m, row in zip(mappings, rows, strict=True) if not m.target or target.catalog.is_entity(row)]
    if not usable:
        raise InputError(f"{path}: it has no mappings to this knowledge base")
    if len(usable) < len(mappings):
        log.warning(
            "Left out %s to what is no entity of the knowledge base", counted(len(mappings) - len(usable), "mapping")
        )
    groups, has_rows = by_term(usable), is_saved(snapshot, "list", name)
    known = KnownLinks(snapshot, name, [term for term, group in groups.items() if any(m.is_ours for m in group)])
    corrections, left_out, guesses, strangers = list[Correction](), dict[str, str](), 0, 0
    for term, group in groups.items():
        links, version = known.having(term), min((m.version for m in group if m.version is not None), default=None)
        decided = [m for m in group if m.negated or trust or (not m.is_guess and m.confidence >= _BELIEVED_FROM)]
        strangers += bool(decided) and has_rows and not links
        try:
            if decided and not all(any(_shows(m, link) for link in links) for m in decided):
                if len({(link.iri, link.relation) for link in links if link.input.row}) > 1:
                    raise ValueError("its rows have different entities, and nothing says which is meant")
                # A label stands for all of its rows. One beside an IRI may be any name, so it is not kept.
                terms = [
                    replace(link.input, columns={}, synonyms=(), neighbours=(), row="")
                    if link.input.row
                    else link.input
                    for link in links
                ]
                for each in (
                    dict.fromkeys(terms) if has_rows and links else [Term("", term.source) if term.source else term]
                ):
                    corrections.append(Correction(each, _review(decided), version))
            elif not decided:
                edits = [edit for m in group if m.is_ours and (edit := _edit(target, m, known, links))]
                corrections += edits[:1]
                guesses += not edits
        except ValueError as error:
            left_out[term.text or str(term.source)] = str(error)
    warn_left_out([f"{path}, {text}: {cause}" for text, cause in left_out.items()], "term")
    if guesses:
        tell = log.info if any(m.is_ours for m in usable) else log.warning
        tell(
            "%s only a machine's guess, which is no decision; --trust accepts those",
            counted(guesses, "term has", "terms have"),
        )
    if corrections and not has_rows:
        log.warning("No list is saved as %s; these decisions will hold whenever a list of that name is linked", name)
    if strangers:
        log.warning("%s in the mappings are not in the saved list %s", counted(strangers, "term"), name)
    return corrections


def _review(mappings: Sequence[Mapping]) -> Review:
    """The strongest that no other denies."""
    rejected = frozenset(m.target for m in mappings if m.negated and m.target)
    found = [m for m in mappings if m.target and not m.negated and m.target not in rejected]
    if best := min(found, key=lambda m: (_STRENGTH.index(m.relation), -m.confidence, m.target), default=None):
        return Review(best.target, _link_relation(best), rejected)
    return Review(rejected=rejected, unlinkable=any(not m.target and not m.negated for m in mappings))


def _shows(mapping: Mapping, link: Link) -> bool:
    """Whether the list already has this decision."""
    if mapping.negated:
        return mapping.target in link.rejected
    return link.reviewed and _is_unchanged(mapping, link) and (link.unlinkable or bool(link.iri))


def _is_unchanged(mapping: Mapping, link: Link) -> bool:
    return mapping.target == link.iri and (not link.iri or _link_relation(mapping) == link.relation)


def _link_relation(mapping: Mapping) -> Relation:
    return "related" if mapping.relation == "narrower" else cast(Relation, mapping.relation)


def _edit(target: Snapshot, mapping: Mapping, known: KnownLinks, links: Sequence[Link]) -> Correction | None:
    """A row of one of our exports that a person has changed, and still calls a guess."""
    states = [state for link in links for state in (link, known.proposed(link))]
    if not links or any(_is_unchanged(mapping, link) for link in states):
        return None
    confidence = mapping.confidence if mapping.has_confidence else 0.0
    meant = {link.input: link for link in states if round(link.confidence, 4) == round(confidence, 4)} or {
        link.input: link for link in links
    }
    if len(meant) > 1:
        raise ValueError("the list has it in several rows, and nothing says which is meant")
    (link,) = meant.values()
    relation = _link_relation(mapping) if mapping.target else ""
    said = Said(mapping.target or "", mapping.target_label, relation, str(confidence), None, None)
    review = decision_in(target, said, link, are_results=True)
    return Correction(link.input, review, mapping.version or "") if review else None
