"""The method `auto`: retrieve candidates widely, rank them jointly over the list, and claim no more than is likely."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from denota.errors import InputError
from denota.io.progress import progress
from denota.kg.entities import cards
from denota.kg.indexes.catalog import Catalog
from denota.kg.saved.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.linking.filters import Filters
from denota.linking.identity.namesakes import longer_names
from denota.linking.identity.rule import RULED_OUT, Identity
from denota.linking.options import LINK_FROM, LinkOptions
from denota.linking.protocols import Reranker, Retriever, name_of, reranked
from denota.linking.ranker import Groups, Weights
from denota.linking.retrieval import QueryRetriever, retrieved_pages
from denota.linking.terms import assignment
from denota.linking.terms.assignment import RankedTerms, ScoredCandidate
from denota.linking.terms.explanations import context_odds, route, score_parts
from denota.linking.terms.guide import Guide
from denota.linking.terms.list_features import infer
from denota.linking.terms.narrowing import Contest, narrowed
from denota.linking.terms.table import CandidateTable, Scope, candidate_table
from denota.records import TOO_UNLIKELY, Candidate, Link, Relation, Term
from denota.text import in_language

SAME_FROM = 0.65  # The least probability of being exact at which identity is claimed.
TERMS_TOGETHER = 2000
_CANDIDATES = 10
_MANY = 100
_WORTH_SHOWING = 0.002
_LAST_RESORT = "nothing is nearer, but "
_BENEFIT = 0.15
_TRUST_IN_GIVEN = 0.6
_TELLING_CONTEXT = 1.0  # In log-odds.


class JointLinker:
    """Ranks all terms before the first link comes, but has only one part of the list in memory at a time."""

    def __init__(
        self,
        snapshot: Snapshot,
        weights: Weights,
        options: LinkOptions,
        filters: Filters,
        reviews: Mapping[Term, Review],
        guide: Guide,
    ) -> None:
        self._guide = guide
        self._snapshot, self._catalog, self._identity = snapshot, snapshot.catalog, Identity(snapshot)
        self._weights, self._options, self._filters, self._reviews = weights, options, filters, reviews
        method, query = options["method"], options["candidates"]
        if options["candidates_only"] and not query:
            raise InputError("the option candidates-only needs a query, as the option candidates")
        self._retrievers: list[Retriever] = [QueryRetriever(snapshot, Path(query))] if query else []
        self._retrievers += [method] if isinstance(method, Retriever) else []
        self._only_given = options["candidates_only"] or isinstance(method, Retriever)

    def link(self, items: Sequence[Term]) -> Iterator[Link]:
        # In hashed order, the order of the list can't matter, and each part of a long list is a fair sample of it.
        distinct = sorted({term for term in items if term.text.strip() and self._catalog.entity_count}, key=_hash)
        ranked = RankedTerms()
        with progress("Linking", "terms", len(distinct)) as bar:
            for part in _parts(distinct, self._snapshot.settings.language):
                with _no_collection() if len(part) > _MANY else nullcontext():
                    for term, found in zip(part, self._rank(part), strict=True):
                        ranked.add(term, found)
                bar.update(len(part))

        asked, assigned = self._options["min_confidence"], {}
        least = -1.0 if self._options["total"] else LINK_FROM if asked is None else max(asked, _WORTH_SHOWING)
        if self._options["injective"] and ranked:
            assigned = dict(zip(ranked, _one_each(ranked, self._reviews, least), strict=True))
        for term in items:
            found = ranked.get(term, [])
            likeliest = found[0] if found and found[0].candidate.score >= least else None
            yield _link(Link(term, name_of(self._options["method"])), found, assigned.get(term, likeliest), least)

    def _rank(self, terms: list[Term]) -> Iterator[list[ScoredCandidate]]:
        catalog, options, weights = self._catalog, self._options, self._weights
        reviews = [self._reviews.get(term, Review()) for term in terms]
        contests, scopes = self._narrowed(terms, reviews)
        table = candidate_table(self._snapshot, terms, scopes, self._filters, options["context"], self._only_given)
        if not len(table.terms):
            yield from (_ruled_out(catalog, contest, None) for contest in contests)
            return
        table, probabilities, matrix = infer(weights, table, _known_probabilities(table, reviews, scopes))
        parts = score_parts(weights, matrix, table.terms) if options["explain"] else {}
        right, exact = probabilities.sum(1), probabilities[:, 0]
        passed_on = {name: table.columns[name] for name in self._guide.features}
        passed_on |= {"identity": exact} if parts or passed_on else {}
        from_context, shared = (
            np.zeros(len(right)),
            np.array([c.sole_bearer is None and bool(c.namesakes) for c in contests])[table.terms],
        )
        if shared.any():
            from_context[shared] = context_odds(weights, matrix[shared], table.terms[shared], right[shared])
        right = _with_given(table, right) if self._retrievers else right
        # The ranker is blind to case, so it can't see that `nM` fits one symbol where others were ruled out.
        spelt = np.array([-1 if c.sole_symbol is None else c.sole_symbol for c in contests])[table.terms]
        right = np.where((table.entities == spelt) & (right > 0.5), (1 + right) / 2, right)
        is_wider = _is_wider(table, exact / right.clip(1e-9))
        bounds = table.terms.searchsorted(np.arange(len(terms) + 1))
        for term, contest, scope, (start, end) in zip(terms, contests, scopes, pairwise(bounds), strict=True):
            found, owed = (
                [],
                dict(zip(table.entities[start:end].tolist(), from_context[start:end].tolist(), strict=True)),
            )
            sole_bearer = contest.sole_bearer
            for place, row in enumerate((start + np.argsort(-right[start:end], kind="stable")).tolist()):
                if place == _CANDIDATES and not scope.suggested:
                    break
                entity, match = int(table.entities[row]), table.matches[row]
                is_worth_showing = place < _CANDIDATES and (match or options["total"] or right[row] >= _WORTH_SHOWING)
                if not (is_worth_showing or entity in scope.suggested):
                    continue
                scores = {name: round(float(values[row]), 2) for name, values in parts.items()}
                scores |= {name: round(float(values[row]), 4) for name, values in passed_on.items()}
                candidate = Candidate(catalog.iris[entity], catalog.labels[entity], round(float(right[row]), 4), scores)
                # Where one entity alone is given the very name, little but the link itself is in doubt.
                sureness = right[row] + _BENEFIT if sole_bearer == entity else exact[row]
                relation: Relation = "same" if sureness >= SAME_FROM else "broader" if is_wider[row] else "related"
                singled_out = relation == "same" and _is_singled_out(self._identity, term, entity, contest, owed)
                evidence = route(catalog, match, entity, table.nearest_names[row])
                found.append(ScoredCandidate(candidate, relation, evidence, singled_out))
            found = self._reranked(term, found) + _ruled_out(catalog, contest, scope.required)
            yield sorted(found, key=lambda scored: -scored.candidate.score)[: _CANDIDATES + len(scope.suggested)]

    def _narrowed(self, terms: list[Term], reviews: list[Review]) -> tuple[list[Contest], list[Scope]]:
        snapshot, namesakes, contests, scopes = self._snapshot, self._identity.namesakes(terms), [], []
        running = [{*found, *longer_names(snapshot, term)} for term, found in zip(terms, namesakes, strict=True)]
        allowed = self._filters.allowed(set().union(*running))
        retrieved = [retrieved_pages(snapshot, retriever, terms) for retriever in self._retrievers]
        for term, review, found, entities, *given in zip(terms, reviews, namesakes, running, *retrieved, strict=True):
            accepted, *rejected = self._catalog.entities([review.accepted or "", *review.rejected])
            contests.append(narrowed(snapshot, self._identity, term, found, (entities & allowed) - set(rejected)))
            barred = {*contests[-1].ruled_out, *rejected}
            pages, suggested = (
                [page for some in given for page in some],
                () if self._only_given else self._guide.suggested.get(term, ()),
            )
            scopes.append(Scope(contests[-1].phrase, barred, accepted, pages, suggested))
        return contests, scopes

    def _reranked(self, term: Term, found: list[ScoredCandidate]) -> list[ScoredCandidate]:
        if not isinstance(reranker := self._options["method"], Reranker):
            return found
        by_iri = {scored.candidate.iri: scored for scored in found}
        glosses = (card.gloss for card in cards(self._catalog, list(by_iri)))
        offered = [replace(scored.candidate, gloss=gloss) for scored, gloss in zip(found, glosses, strict=True)]
        return [by_iri[new.iri]._replace(candidate=new) for new in reranked(reranker, term, offered)]


def _parts(terms: list[Term], language: str) -> Iterator[list[Term]]:
    """The terms of each other language are a list of their own, since another encoder reads them."""
    by_language: dict[str, list[Term]] = {}
    for term in terms:
        by_language.setdefault("" if in_language(term.language, language) else term.language, []).append(term)
    for some in by_language.values():
        count = -(-len(some) // TERMS_TOGETHER)
        yield from (some[start::count] for start in range(count))


@contextmanager
def _no_collection() -> Iterator[None]:
    """Ranking makes a million small objects and no cycles. Searching for cycles would take a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _with_given(table: CandidateTable, right: np.ndarray) -> np.ndarray:
    """A user's retriever knows more than names, so what it gave shares in the probability that none is right."""
    groups = Groups(table.terms)
    given = np.array([bool(match and not match.name) for match in table.matches]) * (right + 1e-9)
    return right + _TRUST_IN_GIVEN * (1 - groups.sum(right)).clip(0) * given / groups.sum(given).clip(1e-12)


def _is_wider(table: CandidateTable, exactness: np.ndarray) -> np.ndarray:
    """Whether its name is the term's head with less said, or it stands above what is nearest to the term."""
    columns = table.columns
    keeps_head = (columns["name_paired_by_spelling"] > 0.95) & (columns["head_paired_by_spelling"] > 0.5)
    says_less = keeps_head & (columns["term_paired_by_meaning"] < 0.8) & (columns["coverage"] < 1)
    return (columns["reading_head"] > 0) | says_less | ((columns["near_below"] > 0.2) & (exactness < 0.3))


def _hash(term: Term) -> tuple[int, str]:
    return xxh3_64_intdigest(term.text.encode(errors="replace")), repr(replace(term, columns={}))


def _is_singled_out(identity: Identity, term: Term, entity: int, contest: Contest, owed: dict[int, float]) -> bool:
    """Whether it owes its lead over each namesake to the hints or the list, and not just to being better known."""
    if entity in contest.doubted:
        return False
    others = {other: namings for other, namings in contest.namesakes.items() if other != entity}
    rivals = identity.equals(term, contest.namesakes[entity][0], others) if entity in contest.namesakes else others
    return all(owed[entity] - owed.get(rival, 0.0) >= _TELLING_CONTEXT for rival in rivals)


def _ruled_out(catalog: Catalog, contest: Contest, accepted: int | None) -> list[ScoredCandidate]:
    """They stay among the candidates, for a person to choose from."""
    return [
        ScoredCandidate(
            Candidate(catalog.iris[entity], catalog.labels[entity], RULED_OUT), "related", _LAST_RESORT + why
        )
        for entity, why in islice(contest.ruled_out.items(), _CANDIDATES)
        if entity != accepted
    ]


def _known_probabilities(table: CandidateTable, reviews: list[Review], scopes: list[Scope]) -> np.ndarray:
    settled = np.array([bool(review.accepted or review.unlinkable) for review in reviews])[table.terms]
    wanted = np.array([-1 if scope.required is None else scope.required for scope in scopes])[table.terms]
    return np.where(settled, table.entities == wanted, np.nan)


def _one_each(
    ranked: Mapping[Term, list[ScoredCandidate]], reviews: Mapping[Term, Review], least: float
) -> Iterator[ScoredCandidate | None]:
    taken = {review.accepted for review in reviews.values()}
    settled = {term for term, review in reviews.items() if review.accepted or review.unlinkable}
    free = [
        {o.candidate.iri: o for o in found if o.candidate.iri not in taken and term not in settled}
        for term, found in ranked.items()
    ]
    probabilities = [{iri: scored.candidate.score for iri, scored in found.items()} for found in free]
    # Where every term must be linked, one more link outweighs any gain in the others' probabilities.
    for found, iri in zip(free, assignment.assign(probabilities, least if least > 0 else -len(free)), strict=True):
        yield found[iri] if iri else None


def _link(link: Link, found: list[ScoredCandidate], chosen: ScoredCandidate | None, least: float) -> Link:
    link.candidates = [scored.candidate for scored in found]
    if chosen:
        candidate = chosen.candidate
        link = replace(link, iri=candidate.iri, label=candidate.label, confidence=candidate.score)
        return replace(link, relation=chosen.relation, evidence=chosen.evidence, singled_out=chosen.singled_out)
    if not found:
        return replace(link, evidence="nothing resembles it" if link.term.strip() else "empty")
    if found[0].candidate.score >= least:
        return replace(link, evidence="other terms have its candidates")
    if barred := next((scored for scored in found if scored.evidence.startswith(_LAST_RESORT)), None):
        return replace(link, evidence=f"not {barred.candidate.label}: {barred.evidence.removeprefix(_LAST_RESORT)}")
    return replace(link, evidence=TOO_UNLIKELY)
