"""Hybrid retrieval: entities by their words and by their vectors. Terms, tags, search and `dn:nearest` all use it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pyoxigraph import Literal, NamedNode, QuerySolutions, Variable

from denota.errors import InputError
from denota.io.progress import batches
from denota.io.tables import read_text
from denota.kg.browse import find_entity
from denota.kg.embeddings import EmbeddingField
from denota.kg.entities import Card, card_of
from denota.kg.indexes.arrays import Bm25, best
from denota.kg.indexes.vectors import PROBES, VectorIndex, index_vectors
from denota.kg.iris import as_iri
from denota.kg.snapshot import Snapshot
from denota.linking.protocols import Retriever, one_for_each
from denota.queries import BATCH, PREFIXES
from denota.queries.checks import check_size, invalid, syntax_of
from denota.text import name_key, stems, words

STATIC = "static"  # Among the fields, the static embedding that every entity has.
MAX_OWN_CANDIDATES = 1000  # For one item, from a user's retriever.
_BM25_DEPTH = 50_000
_CONSIDERED = 300
_NOTHING = np.empty(0, int)

type Vectors = Sequence[np.ndarray | None] | np.ndarray


class Retrieved(NamedTuple):
    entities: np.ndarray  # Ascending.
    matches: np.ndarray  # All that have any of the words, ascending, with their scores.
    bm25: np.ndarray


class HybridRetriever:
    def __init__(self, snapshot: Snapshot, allowed: Iterable[int] | None = None) -> None:
        """Only the `allowed` entities are searched. Filtering a search of all would lose a narrow limit's answers."""
        self.snapshot, self.catalog, self.fields, self.vectors = (
            snapshot,
            snapshot.catalog,
            snapshot.fields,
            snapshot.vectors,
        )
        self.allowed = None if allowed is None else np.array(sorted(allowed), int)
        self._narrowed: dict[str, VectorIndex] = {}

    def find(
        self,
        texts: Sequence[str],
        index: Bm25,
        vectors: Mapping[str, Vectors],
        count: int,
        *,
        by_words: int | None = None,
        depth: int = _BM25_DEPTH,
        probes: int = PROBES,
    ) -> Iterator[Retrieved]:
        """For each text, the best `count` entities by its vector in each field, and as many or `by_words` by BM25."""
        nearest = [self._nearest_entities(name, asked, count, probes) for name, asked in vectors.items()]
        for text, *found in zip(texts, *nearest, strict=True):
            matches, scores = self.matches(index, text, depth=depth)
            entities = np.unique(np.concatenate([*found, matches[best(scores, by_words or count)]]))
            yield Retrieved(entities.astype(int), matches, scores)

    def matches(
        self, index: Bm25, text: str, field: EmbeddingField | None = None, depth: int = _BM25_DEPTH
    ) -> tuple[np.ndarray, np.ndarray]:
        """BM25 over entities, or over the items of a field."""
        rows, scores = index.search(self._stems(text), depth)
        if self.allowed is None:
            return rows, scores
        kept = np.isin(field.owners(rows) if field else rows, self.allowed, kind="table")
        return rows[kept], scores[kept]

    def worth(self, index: Bm25, text: str) -> float:
        """What a text's words are worth together, so that scores for texts of any length can be compared."""
        return sum(index.idf(max(count, 1)) for count in index.frequencies(self._stems(text))) or 1

    def with_all_words(self, text: str, depth: int) -> tuple[np.ndarray, np.ndarray, Callable[[int], bool]]:
        """The entities whose names have a text's rarest word, their scores, and a test for having all in one name."""
        index, wanted = self.snapshot.names, set(self._stems(text))
        rarest = sorted(wanted, key=lambda stem: (index.by_word.frequencies([stem]), stem))[:1]

        def has_all(entity: int) -> bool:
            return len(wanted) < 2 or any(wanted.issubset(name.split()) for name in index.stems_of(entity).split("\n"))

        return *index.by_word.search(rarest, depth), has_all

    def nearest(self, field: EmbeddingField, vectors: Vectors, count: int) -> list[np.ndarray]:
        """For each vector, the nearest items of a field, best first."""
        if not (len(field) and field.searchable):
            return [_NOTHING] * len(vectors)
        items = None if self.allowed is None else field.items_in(self.allowed)
        whole = (lambda: self.snapshot.vector_index(field)), (lambda rows: self.vectors(field, rows))
        return self._search(field.index_name, *whole, items, vectors, count, PROBES)

    def _nearest_entities(self, name: str, vectors: Vectors, count: int, probes: int) -> list[np.ndarray]:
        if name != STATIC:
            return list(map(self.fields[name].owners, self.nearest(self.fields[name], vectors, count)))
        static = self.snapshot.static_embeddings
        return self._search(name, lambda: static.index, static.of, self.allowed, vectors, count, probes)

    def _search(
        self,
        name: str,
        whole_index: Callable[[], VectorIndex],
        vectors_of: Callable[[np.ndarray], np.ndarray],
        among: np.ndarray | None,
        vectors: Vectors,
        count: int,
        probes: int,
    ) -> list[np.ndarray]:
        asked = [vector for vector in vectors if vector is not None]
        if not asked or (among is not None and not len(among)):
            return [_NOTHING] * len(vectors)
        if among is not None and name not in self._narrowed:
            arrays = index_vectors(len(among), lambda some: vectors_of(among[np.asarray(some)]))
            self._narrowed[name] = VectorIndex(dict(arrays))
        index = whole_index() if among is None else self._narrowed[name]
        found = (rows if among is None else among[rows] for rows in index.nearest(np.stack(asked), count, probes))
        return [_NOTHING if vector is None else next(found) for vector in vectors]

    def _stems(self, text: str) -> list[str]:
        return list(dict.fromkeys(stems(words(text), self.snapshot.settings.language)))


class QueryRetriever:
    """A user's SELECT query, which is given the terms as `?term` and yields each one's candidates as `?entity`."""

    def __init__(self, snapshot: Snapshot, path: Path) -> None:
        self._snapshot, self._path, self._query = snapshot, path, read_text(path)

    def retrieve(self, items: Sequence[Any]) -> list[list[str]]:
        found: dict[str, set[str]] = {item.text: set() for item in items}
        try:
            check_size(self._query)
            for texts in batches(found, BATCH):
                for row in self._solutions(texts):
                    if isinstance(row["entity"], NamedNode) and row["term"] is not None and row["term"].value in found:
                        found[row["term"].value].add(row["entity"].value)
        except SyntaxError as error:
            raise InputError(f"{self._path}: {invalid(self._query, error)}") from error
        except (InputError, RuntimeError) as error:
            raise InputError(f"{self._path}: {error}") from error
        return [sorted(found[item.text]) for item in items]

    def _solutions(self, texts: list[str]) -> QuerySolutions:
        # On the line of the opening brace, so that an error's line number is still the file's.
        start = syntax_of(self._query).find("{") + 1
        values = f" VALUES ?term {{ {' '.join(str(Literal(text)) for text in texts)} }} " * bool(start)
        results = self._snapshot.store.query(self._query[:start] + values + self._query[start:], prefixes=PREFIXES)
        if not (isinstance(results, QuerySolutions) and {Variable("term"), Variable("entity")} <= {*results.variables}):
            raise InputError("it must be a query such as: SELECT ?term ?entity { ?entity skos:notation ?term }")
        return results


def retrieved_pages(snapshot: Snapshot, retriever: Retriever, items: Sequence[Any]) -> list[list[int]]:
    """The pages that a user's retriever gives for each item. What the knowledge base lacks is left out."""
    found = [[as_iri(iri) or iri for iri in iris] for iris in one_for_each(retriever, items, retriever.retrieve(items))]
    for item, iris in zip(items, found, strict=True):
        if len(iris) > MAX_OWN_CANDIDATES:
            raise InputError(f"{item.text!r} was given more than the limit of {MAX_OWN_CANDIDATES:,} candidates")
    return [[page for page in snapshot.catalog.rows(iris) if page is not None] for iris in found]


def search(snapshot: Snapshot, prefix: str, limit: int, types: bool) -> list[Card]:
    """Entities with exactly this name, then those with its words or that begin with it."""
    if not prefix.strip():
        return []
    catalog, retriever = snapshot.catalog, HybridRetriever(snapshot)

    def with_words(text: str) -> list[int]:
        entities, scores, has_all = retriever.with_all_words(text, _BM25_DEPTH)
        return list(islice(filter(has_all, entities[best(scores, _CONSIDERED * 10)].tolist()), _CONSIDERED))

    (exact,) = snapshot.names.by_key.find([name_key(prefix)])
    named = catalog.owners(sorted(exact, key=lambda row: (catalog.name_kinds[row], len(catalog.names[row]))))
    completed, worded = snapshot.completions.complete(prefix, _CONSIDERED), with_words(prefix)
    if not (named or completed or worded):
        similar = map(snapshot.names.similar_words, words(prefix))
        worded = with_words(" ".join(max(counts, key=counts.__getitem__) for counts in similar if counts))
    ranked = dict.fromkeys(chain([find_entity(snapshot, prefix)], named, *zip_longest(worded, completed)))
    found = [row for row in ranked if row is not None and catalog.is_entity(row)]
    return [card_of(catalog, row) for row in [row for row in found if not types or catalog.children[row]][:limit]]
