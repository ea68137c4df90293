"""Indexes of vectors: nearest neighbours, a static embedding of each entity, and whitening."""

import io
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from denota.encoders.backend import unit
from denota.io.progress import batches, progress
from denota.kg.embeddings import EmbeddingField
from denota.kg.indexes.arrays import Named, best
from denota.kg.indexes.cache import Arrays
from denota.kg.indexes.catalog import Catalog

if TYPE_CHECKING:
    from denota.encoders.static import StaticEncoder
    from denota.kg.indexes.renumbering import Renumbering

EXACT_UP_TO = 200_000
PROBES = 160
_FIRST_PROCESS = os.getpid()


class VectorIndex:
    def __init__(self, arrays: Arrays) -> None:
        self._matrix = arrays.get("matrix")
        if self._matrix is None:
            import faiss  # Only when needed: on macOS, faiss and torch can crash in one process.

            self._mapped = arrays["faiss"]  # faiss reads the vectors in place, so this must outlive its index.
            reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(self._mapped), len(self._mapped))
            self._faiss = faiss.read_index(reader)

    def nearest(self, queries: np.ndarray, count: int, probes: int = PROBES) -> list[np.ndarray]:
        """The rows nearest to each query, best first. A large index looks in `probes` of its clusters."""
        if self._matrix is None:
            import faiss

            if os.getpid() != _FIRST_PROCESS:  # OpenMP would wait for ever for the threads that a fork left behind.
                faiss.omp_set_num_threads(1)
            options: Any = faiss.SearchParametersIVF()
            options.nprobe = probes
            found = self._faiss.search(queries, count, params=options)[1]
            return [rows[rows >= 0] for rows in found]
        return [
            best(row, count) for at in range(0, len(queries), 128) for row in queries[at : at + 128] @ self._matrix.T
        ]


def index_vectors(count: int, vectors_of: Callable[[Sequence[int]], np.ndarray]) -> Named:
    if count <= EXACT_UP_TO:
        yield "matrix", np.concatenate([vectors_of(rows) for rows in batches(range(count), 10_000)])
        return
    import faiss

    lists = int(count**0.5)
    sample = vectors_of(np.sort(np.random.default_rng(0).choice(count, min(count, lists * 40), replace=False)).tolist())
    index: Any = faiss.index_factory(sample.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter = 10
    index.train(sample)
    del sample
    for rows in batches(progress("Clustering vectors", "vectors", items=range(count)), 10_000):
        index.add(vectors_of(rows))
    yield "faiss", _written(index)


def _renumbered(stored: np.ndarray, new_rows: np.ndarray, added_rows: np.ndarray, added: np.ndarray) -> np.ndarray:
    """A faiss index with other row numbers, less those that are -1, and with more vectors in the same clusters."""
    import faiss

    library: Any = faiss
    index = library.deserialize_index(stored)
    index.remove_ids(np.flatnonzero(new_rows < 0))
    for cluster in range(index.nlist):
        if size := index.invlists.list_size(cluster):
            rows = library.rev_swig_ptr(index.invlists.get_ids(cluster), size)
            rows[:] = new_rows[rows]
    index.add_with_ids(added, added_rows.astype(np.int64))
    return _written(index)


def _written(index: Any) -> np.ndarray:
    import faiss

    written = io.BytesIO()  # `serialize_index` would hold two more copies.
    faiss.write_index(index, faiss.PyCallbackIOWriter(written.write))
    return np.frombuffer(written.getbuffer(), np.uint8)


_NAMES = 6
_GLOSS_CHARACTERS = 200
_NAMES_WEIGHT = 0.6


class StaticEmbeddings:
    def __init__(self, arrays: Arrays, encoder: StaticEncoder) -> None:
        self.encoder, self._steps = encoder, arrays["steps"]
        self.index = VectorIndex(arrays)
        self.centre = arrays["centre"]  # Of all entities: what a cosine to a list must beat to mean anything.

    def of(self, entities: Sequence[int] | np.ndarray) -> np.ndarray:
        return _vectors(self._steps, entities)


def index_static_embeddings(catalog: Catalog, encoder: StaticEncoder) -> Named:
    yield from _summarised(steps := _steps(catalog, encoder))
    yield from index_vectors(len(steps), lambda entities: _vectors(steps, entities))


def patch_static_embeddings(old: Arrays, extra: Catalog, entities: Renumbering, encoder: StaticEncoder) -> Named:
    yield from _summarised(steps := entities.merged(old["steps"], _steps(extra, encoder)))
    if "faiss" in old and len(steps) > EXACT_UP_TO:
        yield "faiss", _renumbered(old["faiss"], entities.old, entities.added, _vectors(steps, entities.added))
    else:
        yield from index_vectors(len(steps), lambda rows: _vectors(steps, rows))


def _summarised(steps: np.ndarray) -> Named:
    yield "steps", steps
    yield "centre", _vectors(steps, range(0, len(steps), len(steps) // 20_000 + 1)).mean(0)


def _steps(catalog: Catalog, encoder: StaticEncoder) -> np.ndarray:
    steps = np.empty((catalog.entity_count, encoder.encode([""]).shape[1]), np.int8)
    for entities in batches(progress("Embedding entities", "entities", items=range(catalog.entity_count)), 50_000):
        glosses = encoder.encode([f"{catalog.labels[e]} {catalog.gloss_of(e)[:_GLOSS_CHARACTERS]}" for e in entities])
        vectors = glosses + _NAMES_WEIGHT * encoder.encode([" ".join(catalog.names_of(e, _NAMES)) for e in entities])
        steps[entities] = np.rint(vectors * 127 / np.abs(vectors).max(1, keepdims=True).clip(1e-9))
    return steps


def _vectors(steps: np.ndarray, entities: Sequence[int] | np.ndarray) -> np.ndarray:
    return unit(steps[np.asarray(entities, int)].astype(np.float32))


_SAMPLE = 2048
_CROWD = 5
_FEW = 20  # A mean of about this many vectors is half trusted.


class Whitening:
    def __init__(self, arrays: Arrays) -> None:
        self._sample, self._owners = arrays["sample"], arrays["owners"]
        self._mean, self._whitening = arrays["mean"], arrays["whitening"]

    def whitened(self, vectors: np.ndarray) -> np.ndarray:
        """Unit vectors in which what is common in this knowledge base counts for less."""
        return unit((vectors - self._mean) @ self._whitening)

    def hubness(self, vectors: np.ndarray, entities: np.ndarray) -> np.ndarray:
        """How near each entity's vector is to the items of others. What is near to everything is a likely false hit."""
        cosines = np.where(entities[:, None] == self._owners, 0, vectors @ self._sample.T)
        crowd = min(_CROWD, len(self._sample))
        return np.partition(cosines, -crowd, 1)[:, -crowd:].mean(1)


def index_whitening(field: EmbeddingField) -> Named:
    size = _SAMPLE if field.searchable else _SAMPLE // 2  # The sample of a field that is not embedded must be encoded.
    items = np.sort(np.random.default_rng(0).choice(len(field), min(size, len(field)), replace=False))
    sample = field.vectors(items.tolist())
    mean = sample.sum(0) / (len(sample) + _FEW)
    variances, axes = np.linalg.eigh((sample - mean).T @ (sample - mean))
    yield "sample", sample
    yield "owners", field.owners(items)
    yield "mean", mean
    yield "whitening", axes / np.sqrt(variances.clip(0) + variances.mean() + 1)
