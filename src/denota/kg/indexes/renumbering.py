"""Merging a few new rows into a large index, whose own rows keep their order. It costs little more than a copy."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from denota.kg.indexes.arrays import Named
from denota.kg.indexes.cache import Arrays
from denota.kg.indexes.statements import Column, packed


@dataclass(frozen=True)
class Renumbering:
    order: np.ndarray  # For each new row, its position among the old rows followed by the extra ones.
    old: np.ndarray  # The new number of each old row, or -1 if it goes.
    extra: np.ndarray

    @classmethod
    def of(cls, order: np.ndarray, old_count: int, extra_count: int) -> Self:
        numbers = np.full(old_count + extra_count, -1, np.int32)
        numbers[order] = np.arange(len(order))
        return cls(order, numbers[:old_count], numbers[old_count:])

    @classmethod
    def inserting(
        cls, stays: np.ndarray, joins: np.ndarray, old_key: Callable[[int], Any], extra_key: Callable[[int], Any]
    ) -> Self:
        """Of two sorted runs, the rows that are marked, in one sorted run."""
        kept, added = np.flatnonzero(stays), np.flatnonzero(joins)
        places = [bisect_left(range(len(stays)), extra_key(row), key=old_key) for row in added.tolist()]
        return cls.of(np.insert(kept, kept.searchsorted(places), added + len(stays)), len(stays), len(joins))

    @classmethod
    def by_owner(cls, old_owners: np.ndarray, extra_owners: np.ndarray) -> Self:
        """Of items that are grouped by their owners, whose new numbers are given."""
        owners = np.concatenate([old_owners, extra_owners])
        order = owners.argsort(kind="stable")
        return cls.of(order[owners[order] >= 0], len(old_owners), len(extra_owners))

    @property
    def added(self) -> np.ndarray:
        return self.extra[self.extra >= 0]

    def merged(self, old: np.ndarray, extra: np.ndarray) -> np.ndarray:
        merged = (
            old.take(self.order, axis=0, mode="clip")
            if len(old)
            else np.empty((len(self.order), *extra.shape[1:]), extra.dtype)
        )
        merged[self.added] = extra[self.extra >= 0]
        return merged

    def strings(self, name: str, old: Arrays, extra: Arrays) -> Named:
        return packed(name, pa.concat_arrays([as_column(old, name), as_column(extra, name)]), self.order)

    def postings(self, name: str, old: Arrays, extra: Arrays) -> Named:
        """Under each key, rows stay ascending, or with weights, the best first."""
        parts = [part for part in ("keys", "rows", "weights") if f"{name}.{part}" in old]
        large, small = (_renumbered(name, parts, *side) for side in ((old, self.old), (extra, self.extra)))
        places, ends = (large["keys"].searchsorted(small["keys"], side) for side in ("left", "right"))
        for at in np.flatnonzero(ends > places).tolist():
            run = slice(places[at], ends[at])
            if "weights" in parts:
                places[at] = ends[at] - large["weights"][run][::-1].searchsorted(small["weights"][at])
            else:
                places[at] += large["rows"][run].searchsorted(small["rows"][at])
        yield from ((f"{name}.{part}", np.insert(large[part], places, small[part])) for part in parts)
        if "weights" in parts:
            yield f"{name}.scale", old[f"{name}.scale"]


def _renumbered(name: str, parts: Sequence[str], arrays: Arrays, numbers: np.ndarray) -> Arrays:
    found = {part: arrays[f"{name}.{part}"] for part in parts}
    found["rows"] = numbers[found["rows"]]
    stays = found["rows"] >= 0
    return found if stays.all() else {part: values[stays] for part, values in found.items()}


def as_column(arrays: Arrays, name: str) -> Column:
    offsets, content = (pa.py_buffer(arrays[f"{name}.{part}"]) for part in ("offsets", "bytes"))
    return pa.LargeStringArray.from_buffers(len(arrays[f"{name}.offsets"]) - 1, offsets, content)
