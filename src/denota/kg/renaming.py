"""A knowledge base as it would be with fewer names, or with more. Its sources and its store stay as they are."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from denota.kg.indexes.arrays import Named, Strings, offsets_of
from denota.kg.indexes.cache import IndexCache
from denota.kg.indexes.catalog import NameKind
from denota.kg.snapshot import Snapshot


class Lesson(NamedTuple):
    """A term that a person linked to an entity."""

    text: str
    entity: int
    is_exact: bool


def without_names(snapshot: Snapshot, rows: Sequence[int], folder: Path) -> Snapshot:
    return _renamed(snapshot, rows, [], IndexCache(folder))


def with_lessons(snapshot: Snapshot, lessons: Sequence[Lesson], cache: IndexCache) -> Snapshot:
    """Each term is a name of its entity, and counts as a link to it."""
    taught = _renamed(snapshot, [], lessons, cache)
    counts = np.bincount([lesson.entity for lesson in lessons], minlength=snapshot.catalog.entity_count)
    taught.inward_links = snapshot.inward_links + counts
    return taught


def _renamed(snapshot: Snapshot, removed: Sequence[int], lessons: Sequence[Lesson], cache: IndexCache) -> Snapshot:
    old, count = snapshot.catalog, snapshot.catalog.entity_count

    def build() -> Named:
        total, entities = len(old.names), np.array([lesson.entity for lesson in lessons], np.int32)
        kinds = np.array([NameKind.TAUGHT if lesson.is_exact else NameKind.TAUGHT_NARROW for lesson in lessons], np.int8)
        owners = np.concatenate([old.name_offsets.searchsorted(np.arange(total), "right") - 1, entities])
        # They come straight after the label, since only an entity's first names are read where it has many.
        places = np.concatenate([np.arange(total), old.name_offsets[entities] + 0.5])
        order = np.setdiff1d(places.argsort(kind="stable"), np.array(removed, int), assume_unique=True)
        texts = (old.names[row] if row < total else lessons[row - total].text for row in order.tolist())
        yield from Strings.pack("names", texts)
        yield "pages", np.concatenate([old.name_pages, entities])[order]
        yield "kinds", np.concatenate([old.name_kinds, kinds])[order]
        yield "offsets", offsets_of(owners[order], count)

    arrays, catalog = cache.get("renamed", build), copy.copy(old)
    catalog.names, catalog.name_offsets = Strings(arrays, "names"), arrays["offsets"]
    catalog.name_pages, catalog.name_kinds = arrays["pages"], arrays["kinds"]
    return snapshot.with_catalog(catalog, cache)
