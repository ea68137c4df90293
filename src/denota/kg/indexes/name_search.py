"""Searching names one by one, and not their entities: by their trigrams, by their words, and by their meaning."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from denota.encoders.models import text_encoder
from denota.io.progress import batches, progress
from denota.kg.embeddings import EmbeddingField, as_encoded
from denota.kg.indexes.arrays import Named, Postings, Strings, best
from denota.kg.indexes.cache import Arrays
from denota.kg.indexes.catalog import Catalog
from denota.kg.indexes.vectors import VectorIndex
from denota.text import pieces, stems

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_NAMES = 200_000  # Distinct names. Encoding these takes about a minute on two cores.
_SAMPLE = 30_000
_EXPANSIONS = 12
_AT_ONCE = 64


class NameSearch:
    """Has every distinct name of a vocabulary of ordinary size. Of a larger one, it has only the trigram weights."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self.trigram_weights = arrays, arrays["trigram_weights"]
        self.rows = arrays["rows"]  # Of the catalog's names, ascending. Searches give positions in this.
        self.is_whole = len(self.rows) > 0
        self._words, self._by_initials = Strings(arrays, "words"), Postings(arrays, "by_initials")
        self._words_from = cache(self._words_with_initial)

    def by_trigrams(self, trigrams: csr_array, count: int) -> Iterator[np.ndarray]:
        return self._search(trigrams, "by_trigram", count)

    def by_words(self, texts: Sequence[str], is_cut: Callable[[str], bool], count: int) -> Iterator[np.ndarray]:
        """A word also finds those spelt like it and, if it `is_cut` short, those that it may stand for."""
        from scipy.sparse import csr_array

        from denota.kg.indexes.spelling import Worded

        worded = Worded(texts)
        columns, values = zip(*(self._expansions(word, is_cut(word)) for word in worded.words), strict=True)
        parts = np.concatenate(values), np.concatenate(columns), np.cumsum([0, *map(len, columns)])
        return self._search(worded.counts @ csr_array(parts, (len(columns), len(self._words))), "by_word", count)

    def by_initials(self, letters: Sequence[str]) -> list[list[int]]:
        return self._by_initials.find(letters)

    def _expansions(self, word: str, is_cut: bool) -> tuple[np.ndarray, np.ndarray]:
        from denota.kg.indexes.spelling import spelt_alike

        first, others, lengths = self._words_from(word[:1])
        weights, at = self._arrays["word_weights"][first : first + len(others)], bisect_left(others, word)
        fit = np.zeros(len(others), np.float32)
        if word.isalpha() and others:
            spelt = spelt_alike([word], others, np.array([len(word)], np.float32), lengths)
            fit = np.maximum.reduce([spelt.alike, spelt.shortens * 0.7 * is_cut, spelt.lengthens * 0.3])
        fit[at : at + (others[at : at + 1] == [word])] = 1
        chosen = best(fit - weights / 1000, _EXPANSIONS)  # Of equals, the commoner words.
        return first + chosen[fit[chosen] > 0], (fit * weights)[chosen[fit[chosen] > 0]].astype(np.float32)

    def _words_with_initial(self, letter: str) -> tuple[int, list[str], np.ndarray]:
        first, end = (bisect_left(self._words, key) for key in (letter, letter and letter + "\U0010ffff"))
        found = [self._words[row] for row in range(first, end)]
        return first, found, np.array([len(word) for word in found], np.float32)

    def _search(self, queries: csr_array, name: str, count: int) -> Iterator[np.ndarray]:
        from scipy.sparse import csr_array

        parts: Any = tuple(self._arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr"))
        postings = csr_array(parts, (queries.shape[1], len(self.rows)))
        # With wider indices than the postings', SciPy would copy those for every search.
        queries.indices, queries.indptr = (a.astype(postings.indices.dtype) for a in (queries.indices, queries.indptr))
        for at in range(0, queries.shape[0], _AT_ONCE):
            scores = queries[at : at + _AT_ONCE] @ postings
            for start, end in zip(scores.indptr[:-1], scores.indptr[1:], strict=True):
                yield scores.indices[start:end][best(scores.data[start:end], count)]


def index_name_search(catalog: Catalog, language: str) -> Named:
    from denota.kg.indexes.spelling import Worded, rarities, unit_rows

    rows, total = _distinct_names(catalog, language), len(catalog.names)
    worded = Worded(catalog.names[row] for row in rows)
    trigrams, sampled = worded.trigrams(), range(0, total, total // _SAMPLE + 1)
    sample = trigrams if rows else Worded(catalog.names[row] for row in sampled).trigrams()
    yield "rows", np.array(rows, np.int32)
    yield "trigram_weights", (weights := rarities(sample))
    yield from _postings("by_trigram", unit_rows(trigrams, weights))

    order = sorted(range(len(worded.words)), key=worded.words.__getitem__)
    counts = worded.counts[:, order]
    yield from Strings.pack("words", (worded.words[at] for at in order))
    yield "word_weights", (weights := rarities(counts))
    yield from _postings("by_word", unit_rows(counts, weights))
    initials = "".join([worded.words[token][:1] or " " for token in worded.tokens.tolist()])
    runs = pairwise(worded.offsets.tolist())
    yield from Postings.pack("by_initials", ([initials[start:end]] * (end - start > 1) for start, end in runs))


def _distinct_names(catalog: Catalog, language: str) -> list[int]:
    """An entity's names count once if they differ only in order or inflection. With too many, there are none."""
    if catalog.entity_count > MAX_NAMES or catalog.name_offsets[-1] > 2 * MAX_NAMES:
        return []
    first: dict[tuple[int, str], int] = {}
    rows = list(range(catalog.name_offsets[-1]))
    for row, entity in zip(progress("Comparing names", "names", items=rows), catalog.owners(rows), strict=True):
        first.setdefault((entity, " ".join(sorted(stems(pieces(catalog.names[row]), language)))), row)
    return list(first.values()) if len(first) <= MAX_NAMES else []


def _postings(name: str, vectors: csr_array) -> Named:
    transposed = vectors.T.tocsr()
    yield f"{name}.data", transposed.data
    yield from ((f"{name}.{part}", getattr(transposed, part).astype(np.int32)) for part in ("indices", "indptr"))


class NameVectors:
    def __init__(self, arrays: Arrays, model: str) -> None:
        self.rows, self.matrix, self._model = arrays["rows"], arrays["matrix"], model
        self.nearest = VectorIndex(arrays).nearest

    def encode(self, names: Sequence[str]) -> np.ndarray:
        return text_encoder(self._model).encode(list(map(as_encoded, names)))


def index_name_vectors(rows: np.ndarray, field: EmbeddingField) -> Named:
    field.encode_all()
    yield "rows", rows
    yield "matrix", np.concatenate([field.vectors(items) for items in batches(range(len(rows)), 10_000)])


def best_known_labels(catalog: Catalog, inward_links: np.ndarray) -> np.ndarray:
    prior = np.diff(catalog.name_offsets) + inward_links + catalog.children + np.diff(catalog.gloss_offsets) / 2
    return np.sort(catalog.name_offsets[best(prior, MAX_NAMES)]).astype(np.int32)
