"""The candidates of a whole list as flat arrays, a row for each pair of a term and an entity."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from denota.encoders.backend import unit
from denota.kg.indexes.catalog import NameKind
from denota.kg.snapshot import Snapshot
from denota.linking.filters import Filters
from denota.linking.ranker import Groups, top_cosines
from denota.linking.terms import features
from denota.linking.terms.candidates import Match, Matches, find_candidates
from denota.linking.terms.mentions import Phrase, analyse, read_phrase
from denota.linking.terms.name_features import COMPARED_FEATURES, compare_names, names_of
from denota.linking.terms.neighbourhood import GraphContext, Neighbourhood
from denota.linking.terms.rivals import RIVAL_FEATURES, rival_features
from denota.linking.terms.wordings import Wordings
from denota.records import Term
from denota.text import in_language, split_qualifier, words

MAX_MATCHED = 40
_BY_NAME, _BY_NAME_IF_FILTERED = 12, 100  # From each kind of search.
_CLIMBED, _HYPERNYMS = 3, 6
_LIST_PULL = 0.35  # How far retrieval leans from a term towards the middle of its list.

MEANING_FEATURES = (
    "near_term",
    "label_near_term",
    "near_head",
    "parent_near_term",
    "kind_near_term",
    "kind_near_modifier",
    "near_modifier",
)
FIXED_FEATURES = (*features.WRITTEN_FEATURES, *MEANING_FEATURES, *COMPARED_FEATURES, *RIVAL_FEATURES, "foreign")


@dataclass(frozen=True)
class Scope:
    """What limits or adds to one term's candidates."""

    phrase: Phrase  # How the term is to be read.
    barred: Container[int | None] = ()
    required: int | None = None  # The entity that a person chose.
    given: Sequence[int] = ()  # Pages from a user's retriever.
    suggested: Sequence[int] = ()  # Entities that are to be ranked whatever their names.


@dataclass(frozen=True)
class CandidateTable:
    term_vectors: np.ndarray  # For each term.
    hints: np.ndarray  # For each term: its qualifier, description and neighbours, each as a vector or zeros.
    centre: np.ndarray

    terms: np.ndarray  # From here on, for each row. Rows are grouped by term.
    entities: np.ndarray
    matches: list[Match | None]
    nearest_names: list[str]
    columns: dict[str, np.ndarray]  # The features that don't depend on the other terms.
    vectors: np.ndarray
    kinds: np.ndarray
    graph: Neighbourhood

    @cached_property
    def near_names(self) -> np.ndarray:
        """How near each row is to the four nearest other terms as written, which stays the same in every pass."""
        groups = Groups(self.terms)
        return top_cosines(
            self.vectors, self.entities, self.term_vectors[self.terms[groups.starts]], groups.of_row, 4
        ).mean(1)

    def rows(self, keep: np.ndarray) -> CandidateTable:
        rows = np.flatnonzero(keep)
        arrays = {name: getattr(self, name)[rows] for name in ("terms", "entities", "vectors", "kinds")}
        arrays["columns"] = {name: values[rows] for name, values in self.columns.items()}
        arrays |= {name: [getattr(self, name)[row] for row in rows] for name in ("matches", "nearest_names")}
        return replace(self, graph=self.graph.rows(rows), **arrays)


def candidate_table(
    snapshot: Snapshot,
    terms: Sequence[Term],
    scopes: Sequence[Scope] = (),
    filters: Filters | None = None,
    context: str = "",
    only_given: bool = False,
) -> CandidateTable:
    """The terms are all in the knowledge base's language, or all in one other."""
    catalog, static, language = snapshot.catalog, snapshot.static_embeddings, snapshot.settings.language
    encode, scopes = static.encoder.encode, scopes or [Scope(read_phrase(term.text)) for term in terms]
    analyses = [
        analyse(scope.phrase, term.synonyms, snapshot.names, language)
        for scope, term in zip(scopes, terms, strict=True)
    ]
    texts = [
        (
            *(" ".join(analysis.tokens), analysis.head, " ".join(w for w in analysis.tokens if w != analysis.head)),
            *(analysis.phrase.qualifier, term.description),
            " ".join([*(read_phrase(name).name for name in term.neighbours), context]),
        )
        for term, analysis in zip(terms, analyses, strict=True)
    ]
    term_vectors, heads, modifiers, *hints = np.split(encode([t for kind in zip(*texts, strict=True) for t in kind]), 6)
    pull = unit(term_vectors.sum(0)) * len(terms) / (len(terms) + 3)
    queries = unit(term_vectors + _LIST_PULL * (pull + hints[0] + hints[2]) + hints[1]).astype(np.float32)
    filters, foreign = filters or Filters(snapshot), not in_language(terms[0].language, language)
    wordings, given = Wordings(snapshot, terms, analyses, foreign), [scope.given for scope in scopes]
    by_name = wordings.nearest(0 if only_given else _BY_NAME_IF_FILTERED if filters.are_narrow else _BY_NAME)
    by_name = [[*scope.suggested, *found] for scope, found in zip(scopes, by_name, strict=True)]
    found = find_candidates(snapshot, analyses, None if only_given else queries, filters, by_name, given)
    chosen = [
        _kept(snapshot, *of_term, scope, query) for of_term, scope, query in zip(found, scopes, queries, strict=True)
    ]
    around = GraphContext(snapshot)
    if not only_given:
        chosen = _with_hypernyms(around, chosen, [near for _, near in found], scopes, filters)

    distinct, inverse = np.unique(np.array([e for entities in chosen for e in entities], int), return_inverse=True)
    described = {entity: features.EntityWords(snapshot, entity) for entity in distinct.tolist()}
    rows, best_matches, matched = [], [], {entity: list[str]() for entity in described}
    for analysis, (matches, _), entities in zip(analyses, found, chosen, strict=True):
        rows += features.written_features(analysis, language, [(described[e], matches.get(e, [])) for e in entities])
        best_matches += [matches[entity][0] if entity in matches else None for entity in entities]
        for entity in filter(matches.__contains__, entities):
            matched[entity] += [way.name for way in matches[entity][:1] if way.name and way.kind != NameKind.IN_GLOSS]

    owners = np.repeat(np.arange(len(terms)), [len(entities) for entities in chosen])
    vectors, graph = static.of(distinct)[inverse], around.neighbourhood(distinct.tolist()).rows(inverse)
    parents = list(around.parents(distinct.tolist()).values())
    names = [split_qualifier(catalog.labels[entity])[0] for entity in described]
    labels, kinds = (half[inverse] for half in np.split(encode(names + [e.kind for e in described.values()]), 2))
    compared = {
        "near_term": (vectors, term_vectors),
        "label_near_term": (labels, term_vectors),
        "near_head": (vectors, heads),
        "parent_near_term": (_parent_vectors(snapshot, parents)[inverse], term_vectors),
        "kind_near_term": (kinds, term_vectors),
        "kind_near_modifier": (kinds, modifiers),
        "near_modifier": (vectors, modifiers),
    }
    columns, nearest = compare_names(
        snapshot, wordings, names_of(snapshot, wordings, matched, parents), owners, inverse
    )
    written = np.array(rows, np.float32).reshape(-1, len(features.WRITTEN_FEATURES))
    columns |= dict(zip(features.WRITTEN_FEATURES, written.T, strict=True))
    columns |= {name: np.einsum("ij,ij->i", own, of_terms[owners]) for name, (own, of_terms) in compared.items()}
    columns["foreign"] = np.full(len(owners), foreign, np.float32)
    columns |= rival_features(columns, owners, graph) if len(owners) else {}
    of_rows = owners, distinct[inverse], best_matches, nearest, columns, vectors, kinds, graph
    return CandidateTable(term_vectors, np.stack(hints, 1), static.centre, *of_rows)


def _with_hypernyms(
    around: GraphContext, chosen: list[list[int]], near: list[list[int]], scopes: Sequence[Scope], filters: Filters
) -> list[list[int]]:
    """A term that the knowledge base lacks often belongs under the parent of what is nearest to it."""
    firsts = [own[:1] + [e for e in others if e in own][:_CLIMBED] for own, others in zip(chosen, near, strict=True)]
    parents = around.parents(sorted({entity for entities in firsts for entity in entities}))
    allowed = filters.allowed({parent for some in parents.values() for parent in some})
    extended = []
    for own, entities, scope in zip(chosen, firsts, scopes, strict=True):
        above = [p for entity in entities for p in parents[entity] if p in allowed and p not in scope.barred]
        extended.append(list(dict.fromkeys(own + above[:_HYPERNYMS])))
    return extended


def _kept(snapshot: Snapshot, matches: Matches, near: list[int], scope: Scope, query: np.ndarray) -> list[int]:
    required, qualifier = [] if scope.required is None else [scope.required], scope.phrase.qualifier
    entities = required + [e for e in (*matches, *near) if e != scope.required and e not in scope.barred]
    named = [entity for entity in entities if entity in matches]
    if len(named) > MAX_MATCHED:  # A word's main sense stays, and of the rest, the nearest in meaning.
        similarity = snapshot.static_embeddings.of(named) @ query
        direct = [_directness(matches[entity][0], qualifier) for entity in named]
        named = [named[at] for at in np.argsort(-similarity - direct, kind="stable")[:MAX_MATCHED]]
    return named + [entity for entity in entities if entity not in matches]


def _directness(match: Match, qualifier: str) -> float:
    if qualifier and words(qualifier) == words(split_qualifier(match.name)[1]):
        return 2 * match.mention.coverage
    return (not (match.listed or match.qualified)) * match.mention.coverage


def _parent_vectors(snapshot: Snapshot, parents: list[list[int]]) -> np.ndarray:
    static, counts = snapshot.static_embeddings, np.array(list(map(len, parents)), int)
    vectors = np.zeros((len(parents), len(static.centre)), np.float32)
    vectors[counts > 0] = np.add.reduceat(static.of(list(chain(*parents))), (counts.cumsum() - counts)[counts > 0])
    return unit(vectors)
