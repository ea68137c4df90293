"""Right answers, for linking or for tagging: scoring against them, and gathering them for training."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from denota.errors import InputError
from denota.io.inputs import inputs_in
from denota.io.progress import counted, log
from denota.io.term_tables import terms_in
from denota.kg.iris import local_name
from denota.kg.saved.identities import one_identity_each
from denota.kg.saved.outcomes import accepted_results
from denota.kg.snapshot import Snapshot
from denota.linking import evaluation
from denota.linking.documents import proposed_links
from denota.linking.evaluation import Evaluation, Gold
from denota.linking.options import EvaluateOptions, LinkOptions, StreamOptions, TagOptions, for_method
from denota.linking.protocols import name_of
from denota.linking.tags.stages import stage_tables
from denota.linking.tags.tagger import tag_all
from denota.ontologies.alignment import is_alignment, read_alignment
from denota.ontologies.documents import Document, read_document
from denota.ontologies.mappings import Mapping, by_term, toward
from denota.ontologies.options import ReadOptions
from denota.ontologies.sssom import is_sssom, read_sssom
from denota.options import declared, refuse
from denota.records import Link, TagInput, Term

if TYPE_CHECKING:
    from denota.linking.training.term_lists import Question


def read_mappings(path: Path) -> list[Mapping] | None:
    """None if the file is in neither format."""
    return read_sssom(path) if is_sssom(path) else read_alignment(path) if is_alignment(path) else None


def linking_gold(snapshot: Snapshot, path: Path) -> tuple[list[Term], list[Gold]] | None:
    """The terms and their answers, or None if this is gold for tagging."""
    if (mappings := read_mappings(path)) is None:
        table = evaluation.read_gold_table(path)
        if not table.column(["term"]):
            return None
        answers = table.columns([*evaluation.EXACT_COLUMNS, *evaluation.BROADER_COLUMNS, "rejected"])
        asked = replace(table, header=[column for column in table.header if column not in answers])
        return terms_in(asked, "term"), evaluation.gold_in(snapshot, table)
    # A term whose mappings are all negated has no known answer, which is not the same as having none.
    groups = by_term(mapping for mapping in toward(snapshot, mappings) if not mapping.negated)

    def targets(group: Sequence[Mapping], same: bool) -> frozenset[str]:
        return frozenset(m.target for m in group if m.target and (m.relation == "same") == same)

    return list(groups), [Gold(targets(group, True), targets(group, False)) for group in groups.values()]


def score_linking(
    snapshot: Snapshot, terms: list[Term], gold: list[Gold], source: Any, reading: ReadOptions, options: LinkOptions
) -> Evaluation:
    """With a `source`, all of it is linked, and the terms that the gold names are scored. Reviews play no part."""
    if source is None:
        refuse(ReadOptions, reading, "gold without a source")
        if nameless := [term.source for term in terms if term.source and not term.text]:
            log.warning(
                "The gold has no labels for %s; name their ontology with --source", counted(len(nameless), "term")
            )
        named = [term if term.text else replace(term, text=local_name(term.source or "")) for term in terms]
        return evaluation.score_links(proposed_links(snapshot, Document("", [named]), options), gold)
    return score_document(snapshot, read_document(source, snapshot.settings, reading), terms, gold, options)


def score_document(
    snapshot: Snapshot, document: Document, terms: list[Term], gold: list[Gold], options: LinkOptions
) -> Evaluation:
    links = one_identity_each(proposed_links(snapshot, document, options))
    known: dict[str | None, Link] = {link.term: link for link in reversed(links)}
    known |= {local_name(link.source): link for link in reversed(links) if link.source}
    known |= {link.source: link for link in links if link.source}
    found = [known.get(term.source or term.text) for term in terms]
    if not any(found):
        raise InputError(f"the gold names no term of {document.name} by its IRI, local name or label")
    if missing := sum(link is None for link in found):
        log.warning("%s of the gold are not in %s, and count as unlinked", counted(missing, "term"), document.name)
    scored = [link or Link(term, name_of(options["method"])) for term, link in zip(terms, found, strict=True)]
    return evaluation.score_links(scored, gold)


def labelled_pairs(snapshot: Snapshot, table: str | PathLike[str] | None) -> list[tuple[TagInput, frozenset[int]]]:
    """The rows of a table, and the saved tags that people have accepted."""
    pairs = []
    if table is not None:
        inputs, gold, lines = _read(snapshot, Path(table))
        for item, answers, line in zip(inputs, gold, lines, strict=True):
            pairs.append((item, _entities(snapshot, answers.any)))
            if answers.any and not pairs[-1][1]:
                raise InputError(f"{table}, line {line}: {min(answers.any)} is not an entity of the knowledge base")
    for tag in accepted_results(snapshot, "batch"):
        if right := _entities(snapshot, frozenset([tag.iri])):
            pairs.append((TagInput(tag.text, tag.picture and snapshot.folder / tag.picture, tag.picture), right))
    return pairs


def labelled_terms(snapshot: Snapshot, gold: tuple[list[Term], list[Gold]] | None) -> list[Question]:
    """The terms of some gold, and the links that people have accepted in saved lists, which take precedence."""
    from denota.linking.training.term_lists import Question

    rows = [(term, answers) for term, answers in zip(*gold or ([], []), strict=True) if term.text.strip()]
    questions = [Question(term, _entities(snapshot, a.exact), _entities(snapshot, a.broader)) for term, a in rows]
    known = [
        question for question, (_, answers) in zip(questions, rows, strict=True) if question.right or not answers.any
    ]
    if rows and not any(question.right for question in known):
        raise InputError("none of the table's answers is an entity of the knowledge base")
    if lost := len(questions) - len(known):
        log.warning("Left out, since their answers are not in the knowledge base: %s", counted(lost, "term"))
    decided = []
    for link in accepted_results(snapshot, "list"):
        if (link.close or link.relation != "related") and (right := _entities(snapshot, frozenset([link.iri]))):
            decided.append(
                Question(link.input, broader=right) if link.relation == "broader" else Question(link.input, right)
            )
    overruled = {(question.term.text, question.term.description) for question in decided}
    return decided + [q for q in known if (q.term.text, q.term.description) not in overruled]


def score_tagging(snapshot: Snapshot, path: Path, options: TagOptions, tables: bool) -> evaluation.Evaluation:
    inputs, gold, _ = _read(snapshot, path)
    if not tables:
        return evaluation.score_tags(list(tag_all(snapshot, inputs, max(evaluation.HITS_AT), options)), gold)
    pairs = [(item, _entities(snapshot, answer.any)) for item, answer in zip(inputs, gold, strict=True) if answer.any]
    if not pairs:
        raise InputError(f"{path}: no row has an entity")
    return evaluation.Evaluation({"queries": len(pairs)}, tables=stage_tables(snapshot, pairs, options))


def _read(snapshot: Snapshot, path: Path) -> tuple[list[TagInput], list[evaluation.Gold], list[int]]:
    table = evaluation.read_gold_table(path)
    return inputs_in(table), evaluation.gold_in(snapshot, table), [row.line for row in table.rows]


def _entities(snapshot: Snapshot, iris: frozenset[str]) -> frozenset[int]:
    return frozenset(
        row for row in snapshot.catalog.rows(list(iris)) if row is not None and snapshot.catalog.is_entity(row)
    )


def evaluate(snapshot: Snapshot, gold: Path, source: Any, options: EvaluateOptions) -> Evaluation:
    if found := linking_gold(snapshot, gold):
        refuse(EvaluateOptions, options, f"{gold}, which is gold for linking", but=declared(StreamOptions))
        return score_linking(snapshot, *found, source, options, for_method(LinkOptions, options))
    for_tagging = f"{gold}, which has no `term` column and so is gold for tagging"
    if source is not None:
        raise InputError(f"a source does not apply to {for_tagging}")
    refuse(EvaluateOptions, options, for_tagging, but={"tables", *declared(TagOptions)})
    return score_tagging(snapshot, gold, for_method(TagOptions, options), options.get("tables", False))
