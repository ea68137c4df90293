"""Mappings from a file, whether curated or a machine's."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from denota.io.progress import log
from denota.kg.iris import as_iri
from denota.kg.snapshot import Snapshot
from denota.records import Term

_INVERSE = {"broader": "narrower", "narrower": "broader"}


@dataclass(frozen=True)
class Mapping:
    term: Term
    target: str | None  # None where the curator found nothing.
    relation: str = "same"  # One of a link's, or narrower.
    confidence: float = 1.0
    negated: bool = False
    target_label: str = ""
    is_guess: bool = False  # Whether its file says that a machine made it.
    is_ours: bool = False  # Whether its file is one of our exports, which a person may have edited.
    has_confidence: bool = True
    version: str | None = None  # The time up to which its author can have known of decisions, if the file says.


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
            replace(
                m,
                term=Term(m.target_label, m.target),
                target=m.term.source,
                relation=_INVERSE.get(m.relation, m.relation),
                target_label="",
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
