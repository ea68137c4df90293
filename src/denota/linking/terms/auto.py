"""The method `auto`: gather candidates widely, rank them jointly over the list, and claim no more than is likely."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
from xxhash import xxh3_64_intdigest

from denota.kg.indexes.catalog import Catalog
from denota.kg.reviews import Review
from denota.kg.snapshot import Snapshot
from denota.linking import filters
from denota.linking.identity.namesakes import longer_names
from denota.linking.identity.rule import RULED_OUT, Identity
from denota.linking.terms import constraints, ranker
from denota.linking.terms.candidates import Match
from denota.linking.terms.explanations import context_odds, route, score_parts
from denota.linking.terms.mentions import Reading
from denota.linking.terms.narrowing import Field, narrowed
from denota.linking.terms.options import LinkOptions
from denota.linking.terms.pool import Pool, make_pool
from denota.linking.terms.shortlists import Option, Shortlists
from denota.progress import progress
from denota.queries import Pattern
from denota.records import Candidate, Link, Relation, Term

LINK_FROM = 0.35  # The least chance of being right at which a link is made.
SAME_FROM = 0.75  # The least chance of being exact at which identity is claimed.
TERMS_TOGETHER = 2000
_CANDIDATES = 10
_WORTH_SHOWING = 0.002
_LAST_RESORT = "nothing is nearer, but "
_BENEFIT = 0.15
_TELLING_CONTEXT = 1.0  # In log-odds.


def link_jointly(
    snapshot: Snapshot, terms: Sequence[Term], options: LinkOptions, reviews: Mapping[Term, Review]
) -> Iterator[Link]:
    """All terms are ranked before the first link comes, but only one part of the list is in memory at a time."""
    patterns = filters.patterns_of(snapshot, options.kind, options.type, options.where)
    # In hashed order, the order of the list can't matter, and each part of a long list is a fair sample of it.
    distinct = sorted({term for term in terms if term.text.strip()}, key=_hash) if snapshot.catalog.entity_count else []
    parts = -(-len(distinct) // TERMS_TOGETHER)
    ranked = Shortlists()
    with progress("Linking", "terms", len(distinct)) as bar:
        for part in (distinct[start::parts] for start in range(parts)):
            decided = [reviews.get(term, Review()) for term in part]
            for term, found in zip(part, _rank(snapshot, part, options, patterns, decided), strict=True):
                ranked.add(term, found)
            bar.update(len(part))

    least = -1.0 if options.total else LINK_FROM
    assigned = dict(zip(ranked, _one_each(ranked, reviews, least), strict=True)) if options.injective and ranked else {}
    for term in terms:
        found = ranked.get(term, [])
        likeliest = found[0] if found and found[0].candidate.score >= least else None
        yield _link(term, found, assigned.get(term, likeliest), least)


def _relation(exact: float, match: Match | None, keeps_head: bool) -> Relation:
    if exact >= SAME_FROM:
        return "same"
    return "broader" if (match.mention.reading == Reading.HEAD if match else keeps_head) else "related"


def _hash(term: Term) -> tuple[int, str]:
    return xxh3_64_intdigest(term.text.encode(errors="replace")), repr(replace(term, columns={}))


def _rank(
    snapshot: Snapshot, terms: list[Term], options: LinkOptions, patterns: list[Pattern], reviews: list[Review]
) -> Iterator[list[Option]]:
    catalog, identity = snapshot.catalog, Identity(snapshot)
    accepted = [row if catalog.is_entity(row) else None for row in catalog.rows([r.accepted or "" for r in reviews])]
    rejected = [set(catalog.rows(list(review.rejected))) if review.rejected else set() for review in reviews]
    namesakes = identity.namesakes(terms)
    running = [{*found, *longer_names(snapshot, term)} for term, found in zip(terms, namesakes, strict=True)]
    allowed = filters.allowed(snapshot, patterns, set().union(*running))
    fields = [
        narrowed(snapshot, identity, term, found, (entities & allowed) - barred)
        for term, found, entities, barred in zip(terms, namesakes, running, rejected, strict=True)
    ]

    def narrow(found: list[list[int]]) -> list[list[int]]:
        permitted = filters.allowed(snapshot, patterns, {entity for entities in found for entity in entities})
        return [
            ([] if chosen is None else [chosen])
            + [e for e in entities if e in permitted and e != chosen and e not in barred and e not in field.ruled_out]
            for entities, chosen, barred, field in zip(found, accepted, rejected, fields, strict=True)
        ]

    pool = make_pool(snapshot, terms, options.context, narrow, [field.phrase for field in fields])
    if not len(pool.terms):
        yield from (_ruled_out(catalog, field, None) for field in fields)
        return
    weights = ranker.shipped_weights()
    chances, matrix = ranker.infer(weights, pool, _known_beliefs(pool, reviews, accepted))
    parts = score_parts(weights, matrix, pool.terms) if options.explain else {}
    from_context = context_odds(weights, matrix, pool.terms)
    right, keeps_head = chances.sum(1), pool.column("same_head") * (pool.column("label_in_term") == 1)
    bounds = pool.terms.searchsorted(np.arange(len(terms) + 1))
    for term, field, chosen, (start, end) in zip(terms, fields, accepted, pairwise(bounds), strict=True):
        found, owed = [], dict(zip(pool.entities[start:end].tolist(), from_context[start:end].tolist(), strict=True))
        for row in (start + np.argsort(-right[start:end], kind="stable")[:_CANDIDATES]).tolist():
            entity, match = int(pool.entities[row]), pool.matches[row]
            if match or options.total or right[row] >= _WORTH_SHOWING:
                scores = {name: round(float(values[row]), 2) for name, values in parts.items()}
                scores |= {"identity": round(float(chances[row, 0]), 4)} if parts else {}
                candidate = Candidate(catalog.iris[entity], catalog.labels[entity], round(float(right[row]), 4), scores)
                # Where one entity alone is given the very name, little but the link itself is in doubt.
                exact = right[row] + _BENEFIT if field.sole_bearer == entity else chances[row, 0]
                relation = _relation(exact, match, keeps_head[row])
                singled_out = relation == "same" and _is_singled_out(identity, term, entity, field, owed)
                found.append(Option(candidate, relation, route(match), singled_out))
        yield sorted(found + _ruled_out(catalog, field, chosen), key=lambda o: -o.candidate.score)[:_CANDIDATES]


def _is_singled_out(identity: Identity, term: Term, entity: int, field: Field, owed: dict[int, float]) -> bool:
    """Whether it owes its lead over each namesake to the hints or the list, and not just to being better known."""
    if entity in field.doubted:
        return False
    others = {other: namings for other, namings in field.namesakes.items() if other != entity}
    rivals = identity.equals(term, field.namesakes[entity][0], others) if entity in field.namesakes else others
    return all(owed[entity] - owed.get(rival, 0.0) >= _TELLING_CONTEXT for rival in rivals)


def _ruled_out(catalog: Catalog, field: Field, accepted: int | None) -> list[Option]:
    """They stay among the candidates, for a person to choose from."""
    return [
        Option(Candidate(catalog.iris[entity], catalog.labels[entity], RULED_OUT), "related", _LAST_RESORT + why)
        for entity, why in islice(field.ruled_out.items(), _CANDIDATES)
        if entity != accepted
    ]


def _known_beliefs(pool: Pool, reviews: list[Review], accepted: list[int | None]) -> np.ndarray:
    settled = np.array([bool(review.accepted or review.unlinkable) for review in reviews])[pool.terms]
    wanted = np.array([-1 if entity is None else entity for entity in accepted])[pool.terms]
    return np.where(settled, pool.entities == wanted, np.nan)


def _one_each(
    ranked: Mapping[Term, list[Option]], reviews: Mapping[Term, Review], least: float
) -> Iterator[Option | None]:
    taken = {review.accepted for review in reviews.values()}
    settled = {term for term, review in reviews.items() if review.accepted or review.unlinkable}
    free = [
        {o.candidate.iri: o for o in found if o.candidate.iri not in taken and term not in settled}
        for term, found in ranked.items()
    ]
    chances = [{iri: option.candidate.score for iri, option in found.items()} for found in free]
    # Where every term must be linked, one more link outweighs any gain in the others' chances.
    for found, iri in zip(free, constraints.assign(chances, least if least > 0 else -len(free)), strict=True):
        yield found[iri] if iri else None


def _link(term: Term, found: list[Option], chosen: Option | None, least: float) -> Link:
    link = Link(term, "auto", candidates=[option.candidate for option in found])
    if chosen:
        candidate = chosen.candidate
        link = replace(link, iri=candidate.iri, label=candidate.label, confidence=candidate.score)
        return replace(link, relation=chosen.relation, evidence=chosen.evidence, singled_out=chosen.singled_out)
    if not found:
        return replace(link, evidence="nothing resembles it" if term.text.strip() else "empty")
    if found[0].evidence.startswith(_LAST_RESORT):
        return replace(link, evidence=f"not {found[0].candidate.label}: {found[0].evidence.removeprefix(_LAST_RESORT)}")
    taken = found[0].candidate.score >= least
    return replace(link, evidence="other terms have its candidates" if taken else "no candidate is likely enough")
