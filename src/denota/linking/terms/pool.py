"""The candidates of a whole list as flat arrays, a row for each pair of a term and an entity."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from denota.kg.snapshot import Snapshot
from denota.linking.terms import features
from denota.linking.terms.candidates import Match, Matches, match_names, retrieve
from denota.linking.terms.groups import Groups, top_cosines
from denota.linking.terms.mentions import analyse
from denota.linking.terms.neighbourhood import Neighbourhood, fetch_neighbourhood
from denota.linking.terms.phrases import Phrase, read_phrase
from denota.models.runtime import unit
from denota.records import Term
from denota.text import split_qualifier, words

RETRIEVED = 7
MAX_MATCHED = 40
_LIST_PULL = 0.35  # How far retrieval leans from a term towards the middle of its list.

MEANING_FEATURES = (
    "near_term",
    "label_near_term",
    "near_head",
    "parent_near_term",
    "kind_near_term",
    "kind_near_modifier",
    "near_modifier",
    "retrieved_rank",
)
FIXED_FEATURES = (
    *features.NAME_FEATURES,
    *features.WORD_FEATURES,
    *features.ENTITY_FEATURES,
    *features.TERM_FEATURES,
    "smallness",
    *MEANING_FEATURES,
)

# Given each term's candidates, gives those that it may keep, with any that it must have.
Narrowing = Callable[[list[list[int]]], list[list[int]]]


@dataclass(frozen=True)
class Pool:
    term_vectors: np.ndarray  # For each term.
    hints: np.ndarray  # For each term: its qualifier, description and neighbours, each as a vector or zeros.
    centre: np.ndarray

    terms: np.ndarray  # From here on, for each row. Rows are grouped by term.
    entities: np.ndarray
    matches: list[Match | None]
    fixed: np.ndarray  # The features that don't depend on the other rows.
    vectors: np.ndarray
    kinds: np.ndarray
    graph: Neighbourhood

    def column(self, name: str) -> np.ndarray:
        return self.fixed[:, FIXED_FEATURES.index(name)]

    @cached_property
    def near_names(self) -> np.ndarray:
        """How near each row is to the four nearest other terms as written, which no belief changes."""
        groups = Groups(self.terms)
        return top_cosines(self.vectors, self.term_vectors[self.terms[groups.starts]], groups.of_row, 4).mean(1)

    def rows(self, keep: np.ndarray) -> "Pool":
        rows = np.flatnonzero(keep)
        arrays = {name: getattr(self, name)[rows] for name in ("terms", "entities", "fixed", "vectors", "kinds")}
        return replace(self, matches=[self.matches[row] for row in rows], graph=self.graph.rows(rows), **arrays)


def make_pool(
    snapshot: Snapshot,
    terms: Sequence[Term],
    context: str = "",
    narrow: Narrowing | None = None,
    phrases: Sequence[Phrase] = (),
) -> Pool:
    """`phrases` say how each term is to be read, where that is known better than from its text."""
    catalog, meanings, language = snapshot.catalog, snapshot.meanings, snapshot.settings.language
    encode = meanings.encoder.encode
    phrases = phrases or [read_phrase(term.text) for term in terms]
    analyses = [analyse(phrase, term.synonyms, snapshot.names) for phrase, term in zip(phrases, terms, strict=True)]
    term_vectors = encode([" ".join(analysis.tokens) for analysis in analyses])
    neighbours = [[read_phrase(name).name for name in term.neighbours] + [context] for term in terms]
    hints = [
        encode([analysis.phrase.qualifier for analysis in analyses]),
        encode([term.description for term in terms]),
        encode([" ".join(names) for names in neighbours]),
    ]

    matched = match_names(snapshot, analyses)
    for matches in matched:
        for ways in matches.values():
            ways.sort(key=Match.indirectness)
    pull = unit(term_vectors.sum(0)) * len(terms) / (len(terms) + 3)
    queries = unit(term_vectors + _LIST_PULL * (pull + hints[0] + hints[2]) + hints[1]).astype(np.float32)
    found = [
        [*matches, *more] for matches, more in zip(matched, retrieve(snapshot, analyses, queries, matched), strict=True)
    ]
    found = narrow(found) if narrow else found
    qualifiers = [phrase.qualifier for phrase in phrases]
    chosen = [_shortlist(snapshot, *of_term) for of_term in zip(found, matched, queries, qualifiers, strict=True)]

    distinct, inverse = np.unique(np.array([e for entities in chosen for e in entities], int), return_inverse=True)
    described = {entity: features.EntityWords(snapshot, entity) for entity in distinct.tolist()}
    # In a small knowledge base, a matching name is seldom a coincidence.
    rows, ranks, smallness = [], [], max(0.0, math.log10(20_000 / catalog.entity_count))
    for analysis, matches, entities in zip(analyses, matched, chosen, strict=True):
        of_term, named = features.term_features(analysis), sum(entity in matches for entity in entities)
        overlaps = features.word_features(analysis, language, [described[entity] for entity in entities])
        for at, (entity, overlap) in enumerate(zip(entities, overlaps, strict=True)):
            name = features.name_features(analysis, matches.get(entity, []))
            rows.append([*name, *overlap, *described[entity].features, *of_term, smallness])
            ranks.append(0 if entity in matches else 1 / (1 + at - named))

    owners = np.repeat(np.arange(len(terms)), [len(entities) for entities in chosen])
    vectors, graph = meanings.of(distinct)[inverse], fetch_neighbourhood(snapshot, distinct.tolist())
    labels = encode([split_qualifier(catalog.labels[entity])[0] for entity in distinct.tolist()])[inverse]
    kinds = encode([entity.kind for entity in described.values()])[inverse]
    heads = encode([analysis.head for analysis in analyses])
    modifiers = encode([" ".join(word for word in a.tokens if word != a.head) for a in analyses])
    parents = _parent_vectors(snapshot, graph)[inverse]
    pairs = (
        (vectors, term_vectors),
        (labels, term_vectors),
        (vectors, heads),
        (parents, term_vectors),
        (kinds, term_vectors),
        (kinds, modifiers),
        (vectors, modifiers),
    )
    nearness = [np.einsum("ij,ij->i", of_rows, of_terms[owners]) for of_rows, of_terms in pairs]
    written = np.array(rows, np.float32).reshape(-1, len(FIXED_FEATURES) - len(MEANING_FEATURES))
    return Pool(
        term_vectors,
        np.stack(hints, 1),
        meanings.centre,
        owners,
        distinct[inverse],
        [
            matches[e][0] if e in matches else None
            for matches, entities in zip(matched, chosen, strict=True)
            for e in entities
        ],
        np.column_stack([written, *nearness, ranks]).astype(np.float32),
        vectors,
        kinds,
        graph.rows(inverse),
    )


def _shortlist(
    snapshot: Snapshot, entities: list[int], matches: Matches, query: np.ndarray, qualifier: str
) -> list[int]:
    named = [entity for entity in entities if entity in matches]
    if len(named) > MAX_MATCHED:  # A word's main sense stays, and of the rest, the nearest in meaning.
        nearness = snapshot.meanings.of(named) @ query
        direct = [_directness(matches[entity][0], qualifier) for entity in named]
        named = [named[at] for at in np.argsort(-nearness - direct, kind="stable")[:MAX_MATCHED]]
    return named + [entity for entity in entities if entity not in matches][:RETRIEVED]


def _directness(match: Match, qualifier: str) -> float:
    if qualifier and words(qualifier) == words(split_qualifier(match.name)[1]):
        return 2 * match.mention.coverage
    return (not (match.listed or match.qualified)) * match.mention.coverage


def _parent_vectors(snapshot: Snapshot, graph: Neighbourhood) -> np.ndarray:
    catalog, vectors = snapshot.catalog, np.zeros((len(graph.parents), len(snapshot.meanings.centre)), np.float32)
    owners = [at for at, parents in enumerate(graph.parents) for _ in parents]
    rows = catalog.rows([parent for parents in graph.parents for parent in parents])
    known = np.array([(at, row) for at, row in zip(owners, rows, strict=True) if catalog.is_entity(row)], int).reshape(
        -1, 2
    )
    np.add.at(vectors, known[:, 0], snapshot.meanings.of(known[:, 1]))
    return unit(vectors)
