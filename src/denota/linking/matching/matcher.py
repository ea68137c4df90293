"""From the term linker's proposals to an alignment whose identities are likely, one-to-one and coherent."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from denota.kg.outline import Outline
from denota.kg.snapshot import Snapshot
from denota.linking.identity.rule import LEAST_FOR_SAME, Identity
from denota.linking.matching.bridges import STATED_SAME
from denota.linking.matching.coherence import MergedHierarchy
from denota.linking.matching.proposals import Proposals
from denota.linking.matching.scoring import LINKER_FEATURES, shipped_rounds
from denota.linking.options import LinkOptions
from denota.linking.terms.assignment import assign
from denota.linking.terms.methods import Decided
from denota.records import Link, Term

_SUPPORT = ("near_ancestors_agree", "near_descendants_agree", "siblings_agree")
_UNRELATED = 0.22  # The cosine of two definitions that have nothing to do with each other.
_EQUAL_NAMES = ("labels_equal", "names_equal", "equal_elsewhere")


def match(
    snapshot: Snapshot,
    terms: Sequence[Term],
    source: Outline,
    options: LinkOptions,
    decided: Decided,
    backgrounds: Sequence[Outline],
) -> list[Link]:
    proposals = Proposals(snapshot, terms, source, options, decided, backgrounds)
    links = _Matcher(snapshot, source, proposals).links(max(LEAST_FOR_SAME, options["min_confidence"] or 0))
    for candidate in (candidate for link in links for candidate in link.candidates):
        shown = candidate.scores.items() if options["explain"] else ()
        candidate.scores = {name: value for name, value in shown if name not in LINKER_FEATURES}
    return [replace(link, input=term) for link, term in zip(links, terms, strict=True)]


class _Matcher:
    def __init__(self, snapshot: Snapshot, source: Outline, proposals: Proposals) -> None:
        self._snapshot, self._source, self._proposals, self._identity = snapshot, source, proposals, Identity(snapshot)
        self._probabilities, most = proposals.bounds()
        self._is_supported = self._is_named = np.zeros(len(most), bool)
        if (self._probabilities < most).any():
            pairs = proposals.pairs()
            self._probabilities = pairs.probabilities(shipped_rounds())
            around = pairs.structure.columns(self._probabilities)
            self._is_supported = np.max([around[name] for name in _SUPPORT], 0) > 0.5
            self._is_named = np.any([pairs.columns[name] for name in _EQUAL_NAMES], 0)
            is_belied = (pairs.definitions < _UNRELATED) & ~self._is_supported & (pairs.least < STATED_SAME)
            self._probabilities[is_belied] = 0

    def links(self, least: float) -> list[Link]:
        proposals, chosen = self._proposals, self._assigned(least)
        targets = Outline(self._snapshot.store, self._snapshot.settings, [proposals.rows[r][1].iri for r in chosen])
        hierarchy, found, held = MergedHierarchy(self._source, targets), {}, set(proposals.taken)
        for row in chosen:
            at, candidate = proposals.rows[row]
            link = found[at] = self._as_identity(row)
            if objection := hierarchy.objection(self._source.iris[at], candidate.iri):
                found[at] = replace(link, relation="related", evidence=f"{link.evidence}, but {objection}")
            else:
                hierarchy.accept(self._source.iris[at], candidate.iri)
                held.add(candidate.iri)
        for at in set(proposals.sources[proposals.is_same].tolist()) - found.keys():
            link = replace(proposals.links[at], relation="related")
            # One that only lost to another class takes the identity if that class gives it up.
            unsupported = replace(link, evidence=f"{link.evidence}, but the two ontologies do not bear it out")
            found[at] = replace(link, close=True) if link.iri in held else unsupported
        return [found.get(at, link) for at, link in enumerate(proposals.links)]

    def _assigned(self, least: float) -> list[int]:
        """The rows that together are the likeliest one-to-one alignment, the strongest first."""
        offers: list[dict[str, int]] = [{} for _ in self._proposals.links]
        for row in filter(self._names_allow, np.flatnonzero(self._probabilities >= least).tolist()):
            at, candidate = self._proposals.rows[row]
            offers[at][candidate.iri] = row
        worth = [{iri: self._probabilities[row] for iri, row in some.items()} for some in offers]
        chosen = (some[iri] for some, iri in zip(offers, assign(worth, 0), strict=True) if iri)
        return sorted(chosen, key=lambda row: -self._probabilities[row])

    def _names_allow(self, row: int) -> bool:
        """Names that merely differ are no bar. Conflicting ones are, and doubtful ones need support."""
        proposals = self._proposals
        (at, candidate), trust = proposals.rows[row], proposals.bridges[row].trust
        if proposals.is_same[row] or trust >= STATED_SAME or candidate.iri in proposals.taken:
            return True
        term, entity = proposals.links[at].input, int(proposals.entities[row])
        namings = sorted(self._identity.nearest_namings(term, entity), key=attrgetter("distance"))
        verdict = self._identity.judge(term, entity, namings)
        if trust or self._is_named[row]:
            return verdict.relation is not None
        return not verdict.binding and (bool(self._is_supported[row]) or not verdict.doubtful)

    def _as_identity(self, row: int) -> Link:
        proposals, probability = self._proposals, round(float(self._probabilities[row]), 4)
        at, candidate = proposals.rows[row]
        link = proposals.links[at]
        others = [other for other in link.candidates if other is not candidate]
        if proposals.is_same[row]:
            evidence, probability = link.evidence, max(candidate.score, probability)
        else:
            evidence = proposals.bridges[row].reason or "their names are alike"
            others = [replace(other, score=min(other.score, probability)) for other in others]
        evidence += ", and their relatives match too" if self._is_supported[row] else ""
        candidates = [replace(candidate, score=probability), *others]
        return Link(link.input, link.method, candidate.iri, candidate.label, "same", probability, evidence, candidates)
