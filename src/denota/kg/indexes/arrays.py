"""Strings and inverted lists as plain arrays, which open at once however large they are."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from xxhash import xxh3_64_intdigest

from denota.kg.indexes.cache import Arrays

Named = Iterator[tuple[str, np.ndarray]]


class Strings:
    def __init__(self, arrays: Arrays, name: str) -> None:
        self._bytes, self._offsets = arrays[f"{name}.bytes"].data, arrays[f"{name}.offsets"].data

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: int) -> str:
        return str(self._bytes[self._offsets[row] : self._offsets[row + 1]], "utf-8")

    def __iter__(self) -> Iterator[str]:
        return (str(self._bytes[start:end], "utf-8") for start, end in pairwise(self._offsets))

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        return cls(dict(cls.pack("", strings)), "")

    @staticmethod
    def pack(name: str, strings: Iterable[str]) -> Named:
        packed, offsets = bytearray(), array("q", [0])
        for string in strings:
            packed += string.encode()
            offsets.append(len(packed))
        yield f"{name}.bytes", np.frombuffer(packed, np.uint8)
        yield f"{name}.offsets", np.asarray(offsets)


class Postings:
    """Maps a string to rows. Only 64-bit hashes of the strings are kept."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self._keys, self._rows = arrays[f"{name}.keys"], arrays[f"{name}.rows"]

    def spans(self, keys: Iterable[str]) -> Iterator[tuple[int, int]]:
        hashes = np.fromiter(map(_hashed, keys), np.uint64)
        starts, ends = self._keys.searchsorted(hashes), self._keys.searchsorted(hashes, "right")
        return zip(starts.tolist(), ends.tolist(), strict=True)

    def find(self, keys: Iterable[str]) -> list[list[int]]:
        """The rows of each key, in ascending order."""
        rows = self._rows.data
        return [rows[start:end].tolist() for start, end in self.spans(keys)]

    @staticmethod
    def pack(name: str, keys_of_rows: Iterable[Iterable[str]]) -> Named:
        keys, rows = _flattened(keys_of_rows)
        order = keys.argsort(kind="stable")
        yield f"{name}.keys", keys[order]
        yield f"{name}.rows", rows[order]


class Bm25(Postings):
    """BM25 with each word's postings best first, so that a search can stop early on a common word."""

    def __init__(self, arrays: Arrays, name: str, documents: int) -> None:
        super().__init__(arrays, name)
        self._weights, self._documents = arrays[f"{name}.weights"], documents

    def frequencies(self, tokens: Iterable[str]) -> list[int]:
        return [end - start for start, end in self.spans(tokens)]

    def idf(self, frequency: Any) -> Any:
        """Of one frequency, or of an array of them."""
        return np.log1p((self._documents - frequency + 0.5) / (frequency + 0.5))

    def search(self, tokens: Sequence[str], depth: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have any of the tokens, ascending, with their scores. Reads `depth` postings a token."""
        rows, scores = [np.empty(0, np.int32)], [np.empty(0)]
        for start, end in self.spans(dict.fromkeys(tokens)):
            read = slice(start, min(end, start + depth))
            rows.append(self._rows[read])
            scores.append(self._weights[read] * self.idf(end - start))
        if sum(map(len, rows)) * 50 > self._documents:  # Then a tally of all documents is quicker than sorting.
            totals = np.bincount(np.concatenate(rows), np.concatenate(scores))
            return np.flatnonzero(totals), totals[totals != 0]
        found, positions = np.unique(np.concatenate(rows), return_inverse=True)
        return found, np.bincount(positions, np.concatenate(scores))

    @staticmethod
    def pack_documents(
        name: str, documents: Iterable[Sequence[str]], k1: float = 1.2, b: float = 0.75, like: Arrays | None = None
    ) -> Named:
        """`like` is an index that these documents are to join, whose mean length then counts."""
        counts, lengths = array("i"), array("i")

        def distinct_tokens() -> Iterator[Iterable[str]]:
            for document in documents:
                tally = Counter(document)
                counts.extend(tally.values())
                lengths.append(len(document))
                yield tally

        keys, rows = _flattened(distinct_tokens())
        scale = float(like[f"{name}.scale"]) if like else len(lengths) / max(sum(lengths), 1)
        relative_lengths = np.asarray(lengths, np.float32) * scale
        frequency = np.asarray(counts, np.float32)
        weights = frequency * (k1 + 1) / (frequency + k1 * (1 - b + b * relative_lengths[rows]))
        order = np.lexsort((-weights, keys))
        yield f"{name}.keys", keys[order]
        yield f"{name}.rows", rows[order]
        yield f"{name}.weights", weights[order]
        yield f"{name}.scale", np.array(scale)


def offsets_of(owners: np.ndarray, count: int) -> np.ndarray:
    """Where the run of each of `count` owners starts in `owners`, which is sorted, and where the last one ends."""
    return owners.searchsorted(np.arange(count + 1))


def spans(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The numbers from each start up to its end, one run after another."""
    sizes = ends - starts
    return np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)


def runs(offsets: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The owners' items, and where each owner's begin among them."""
    starts, ends = offsets[owners], offsets[owners + 1]
    return spans(starts, ends), np.cumsum(ends - starts) - (ends - starts)


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest scores, best first."""
    top = np.sort(np.argpartition(-scores, count)[:count]) if len(scores) > count else np.arange(len(scores))
    return top[np.argsort(-scores[top], kind="stable")]


def _hashed(key: str) -> int:
    return xxh3_64_intdigest(key.encode())


def _flattened(keys_of_rows: Iterable[Iterable[str]]) -> tuple[np.ndarray, np.ndarray]:
    keys, ends = array("Q"), array("q", [0])
    for row_keys in keys_of_rows:
        keys.extend(map(_hashed, row_keys))
        ends.append(len(keys))
    return np.asarray(keys), np.repeat(np.arange(len(ends) - 1, dtype=np.int32), np.diff(ends))
