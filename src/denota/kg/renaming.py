"""A knowledge base as it would be with fewer names, or with more. Its sources and its store stay as they are."""

import copy
from collections.abc import Sequence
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


def renamed(
    snapshot: Snapshot, cache: IndexCache, lessons: Sequence[Lesson] = (), without: Sequence[int] = ()
) -> Snapshot:
    """Each lesson's term is a name of its entity, and counts as a link to it. The names in the rows `without` go."""
    old, count = snapshot.catalog, snapshot.catalog.entity_count

    def build() -> Named:
        total, entities = len(old.names), np.array([lesson.entity for lesson in lessons], np.int32)
        kinds = np.array(
            [NameKind.TAUGHT if lesson.is_exact else NameKind.TAUGHT_NARROW for lesson in lessons], np.int8
        )
        owners = np.concatenate([old.name_offsets.searchsorted(np.arange(total), "right") - 1, entities])
        # They come straight after the label, since only an entity's first names are read where it has many.
        places = np.concatenate([np.arange(total), old.name_offsets[entities] + 0.5])
        order = np.setdiff1d(places.argsort(kind="stable"), np.array(without, int), assume_unique=True)
        texts = (old.names[row] if row < total else lessons[row - total].text for row in order.tolist())
        yield from Strings.pack("names", texts)
        yield "pages", np.concatenate([old.name_pages, entities])[order]
        yield "kinds", np.concatenate([old.name_kinds, kinds])[order]
        yield "offsets", offsets_of(owners[order], count)
        yield "inward_links", snapshot.inward_links + np.bincount(entities, minlength=count)

    arrays, catalog = cache.get("renamed", build), copy.copy(old)
    catalog.names, catalog.name_offsets = Strings(arrays, "names"), arrays["offsets"]
    catalog.name_pages, catalog.name_kinds = arrays["pages"], arrays["kinds"]
    changed = snapshot.with_catalog(catalog, cache)
    changed.inward_links = arrays["inward_links"]
    return changed
