"""Curated mappings from a file, as reviews of a list."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from denota.io.progress import counted, log
from denota.kg.iris import as_iri
from denota.kg.saved.links import term_iri
from denota.kg.saved.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.records import Relation, Term

_STRENGTH = ("same", "broader", "related", "narrower")
_INVERSE = {"broader": "narrower", "narrower": "broader"}


@dataclass(frozen=True)
class Mapping:
    term: Term
    target: str | None  # None where the curator found nothing.
    relation: str = "same"  # One of a link's, or narrower.
    confidence: float = 1.0
    negated: bool = False
    target_label: str = ""


def confidence_in(text: str | None) -> float:
    """A mapping with no confidence is a sure one."""
    written = (text or "").strip() or "1"
    with suppress(ValueError):
        if math.isfinite(number := float(written.replace(",", "."))):
            return number
    raise ValueError(f"the confidence {written!r} is not a number")


def toward(snapshot: Snapshot, mappings: Sequence[Mapping]) -> list[Mapping]:
    """The mappings with this knowledge base on their right, whichever way the file has them, and redirects followed."""

    def known(iris: Iterable[str | None]) -> int:
        return sum(row is not None for row in snapshot.catalog.rows([as_iri(iri) or iri for iri in iris if iri]))

    if not known(m.target for m in mappings) and known(m.term.source for m in mappings):
        log.info("The knowledge base is on the left of these mappings, so they are read from right to left")
        mappings = [
            Mapping(
                Term(m.target_label, m.target),
                m.term.source,
                _INVERSE.get(m.relation, m.relation),
                m.confidence,
                m.negated,
            )
            for m in mappings
            if m.target and m.term.source
        ]
    targets = [m.target for m in mappings if m.target]
    ends = dict(zip(targets, snapshot.catalog.final_iris([as_iri(iri) or iri for iri in targets]), strict=True))
    return [replace(m, target=ends[m.target]) if m.target else m for m in mappings]


def by_term(mappings: Iterable[Mapping]) -> dict[Term, list[Mapping]]:
    grouped: dict[str, list[Mapping]] = defaultdict(list)
    for mapping in mappings:
        grouped[mapping.term.source or mapping.term.text].append(mapping)
    return {group[0].term: group for group in grouped.values()}


def as_reviews(snapshot: Snapshot, name: str, mappings: Sequence[Mapping], saved: Sequence[Term]) -> dict[Term, Review]:
    """Each term gets its strongest mapping. `saved` are the list's terms, which a bare label is matched with."""
    mappings = toward(snapshot, mappings)
    rows = snapshot.catalog.rows([m.target or "" for m in mappings])
    usable = [m for m, row in zip(mappings, rows, strict=True) if not m.target or snapshot.catalog.is_entity(row)]
    if len(usable) < len(mappings):
        left_out = counted(len(mappings) - len(usable), "mapping")
        log.warning("Left out %s to what is no entity of the knowledge base", left_out)
    by_text = defaultdict(list)
    for term in saved:
        by_text[term.text].append(term)
    reviews: dict[Term, Review] = {}
    for term, group in by_term(usable).items():
        rejected = frozenset(m.target for m in group if m.negated and m.target)
        found = [m for m in group if m.target and not m.negated]
        if best := min(found, key=lambda m: (_STRENGTH.index(m.relation), -m.confidence, m.target), default=None):
            relation: Relation = "related" if best.relation == "narrower" else best.relation  # type: ignore[assignment]
            review = Review(best.target, relation, rejected - {best.target})
        else:
            review = Review(rejected=rejected, unlinkable=any(not m.target and not m.negated for m in group))
        reviews |= dict.fromkeys([term] if term.source else by_text.get(term.text, [term]), review)
    if not saved:
        log.warning("No list is saved as %s; these decisions will hold whenever a list of that name is linked", name)
    elif strangers := {term_iri(name, t) for t in reviews} - {term_iri(name, t) for t in saved}:
        log.warning("%s in the mappings are not in the saved list %s", counted(len(strangers), "term"), name)
    return reviews
