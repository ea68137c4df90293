"""Finding the candidates for a text and a picture, and every score that bears on each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from denota.kg.embeddings import View
from denota.kg.indexes.arrays import best
from denota.kg.snapshot import Snapshot
from denota.queries import select_for
from denota.text import stems, words

RETRIEVED = 50  # From each of the five ways of finding candidates.
_BM25_DEPTH = 50_000
_MAX_PARENTS = 4


@dataclass
class Query:
    text: str | None = None
    text_vector: np.ndarray | None = None
    picture_vector: np.ndarray | None = None


@dataclass
class Evidence:
    """Scores by name, one for each of `entities`. A score is NaN where an entity has nothing to compare."""

    entities: np.ndarray
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    matched: dict[str, np.ndarray] = field(default_factory=dict)  # The best gloss and picture of each, or -1.


def gather(snapshot: Snapshot, queries: Sequence[Query]) -> list[Evidence]:
    views = snapshot.views
    vectors = {
        "glosses": [query.text_vector for query in queries],
        "names": [query.text_vector for query in queries],
        "captions": [query.picture_vector for query in queries],
        "pictures": [query.picture_vector for query in queries],
    }
    nearest = [list(_nearest(snapshot, views[name], vectors[name])) for name in vectors]
    if not views["names"].searchable:
        nearest.append(_nearest_by_static_embeddings(snapshot, [query.text or "" for query in queries]))
    gathered = []
    for query, *found in zip(queries, *nearest, strict=True):
        matches, bm25 = _bm25(snapshot, query.text or "")
        evidence = Evidence(np.unique(np.concatenate([matches[best(bm25, RETRIEVED)], *found])).astype(int))
        if query.text:
            evidence.scores["bm25"] = np.zeros(len(evidence.entities))
            evidence.scores["bm25"][np.isin(evidence.entities, matches)] = bm25[np.isin(matches, evidence.entities)]
        gathered.append(evidence)
    for name, score in (("glosses", "gloss"), ("names", "name"), ("captions", "caption"), ("pictures", "picture")):
        _compare(views[name], score, vectors[name], gathered)
    _compare_parents(snapshot, vectors["names"], gathered)
    return gathered


def _bm25(snapshot: Snapshot, text: str) -> tuple[np.ndarray, np.ndarray]:
    """Scores as a share of what the query's words are worth, so that they mean the same for any query."""
    if not text:
        return np.empty(0, int), np.empty(0)
    index, tokens = snapshot.documents, list(dict.fromkeys(stems(words(text), snapshot.settings.language)))
    rows, scores = index.search(tokens, _BM25_DEPTH)
    return rows, scores / (sum(index.idf(max(count, 1)) for count in index.frequencies(tokens)) or 1)


def _nearest(snapshot: Snapshot, view: View, vectors: list[np.ndarray | None]) -> Iterator[np.ndarray]:
    asked = [vector for vector in vectors if vector is not None]
    usable = bool(asked and len(view) and view.searchable)
    found = iter(snapshot.vector_index(view).nearest(np.stack(asked), RETRIEVED) if usable else [])
    for vector in vectors:
        yield view.owners(next(found)) if usable and vector is not None else np.empty(0, int)


def _nearest_by_static_embeddings(snapshot: Snapshot, texts: list[str]) -> list[np.ndarray]:
    """Dense retrieval for a knowledge base too large for the text model to have read it all."""
    vectors = snapshot.meanings.encoder.encode(texts)
    found = snapshot.meanings.index.nearest(vectors, RETRIEVED)
    return [rows if vector.any() else rows[:0] for vector, rows in zip(vectors, found, strict=True)]


def _compare(view: View, score: str, vectors: list[np.ndarray | None], gathered: list[Evidence]) -> None:
    """The cosine with an entity's best item and, where it can have several, with their centre."""
    asked = [(vector, evidence) for vector, evidence in zip(vectors, gathered, strict=True) if vector is not None]
    entities = sorted({entity for _, evidence in asked for entity in evidence.entities.tolist()})
    items = [item for entity in entities for item in view.items_of(entity)]
    owners = view.owners(items)
    matrix = view.vectors(items) if items else np.empty((0, 1))
    having, starts, sizes = np.unique(owners, return_index=True, return_counts=True)
    lengths = np.linalg.norm(np.add.reduceat(matrix, starts), axis=1)
    for vector, evidence in asked:
        top, centre = np.full((2, len(evidence.entities)), np.nan)
        matched = np.full(len(evidence.entities), -1)
        has, groups = np.isin(evidence.entities, having), np.isin(having, evidence.entities)
        if has.any():
            rows, firsts = np.flatnonzero(groups.repeat(sizes)), np.cumsum(sizes[groups]) - sizes[groups]
            cosines = np.einsum("ij,j->i", matrix[rows], vector)
            winners = np.lexsort((-cosines, owners[rows]))[firsts]
            top[has], matched[has] = cosines[winners], [items[row] for row in rows[winners]]
            centre[has] = np.add.reduceat(cosines, firsts) / lengths[groups]
        evidence.scores[score], evidence.matched[score] = top, matched
        if score in ("gloss", "picture"):
            evidence.scores[f"{score}_centre"] = centre


def _compare_parents(snapshot: Snapshot, vectors: list[np.ndarray | None], gathered: list[Evidence]) -> None:
    """A description often says what kind of thing it describes, which is the name of the entity's parent."""
    catalog = snapshot.catalog
    asked = [(vector, evidence) for vector, evidence in zip(vectors, gathered, strict=True) if vector is not None]
    row_of = {catalog.iris[entity]: entity for _, evidence in asked for entity in evidence.entities.tolist()}
    edges = select_for(snapshot.store, "neighbours", row_of, path=snapshot.present("broader"))
    pairs = sorted((child.value, parent.value) for child, parent in edges)
    parents: dict[int, list[int]] = {}
    for (child, _), parent in zip(pairs, catalog.rows([parent for _, parent in pairs]), strict=True):
        if parent is not None and catalog.is_entity(parent) and len(parents.get(row_of[child], [])) < _MAX_PARENTS:
            parents.setdefault(row_of[child], []).append(parent)
    named = sorted({parent for found in parents.values() for parent in found})
    names = dict(zip(named, snapshot.views["names"].vectors(named), strict=True)) if named else {}
    for vector, evidence in asked:
        cosines = ((names[parent] @ vector for parent in parents.get(e, [])) for e in evidence.entities.tolist())
        evidence.scores["parent"] = np.array([max(found, default=np.nan) for found in cosines])
