"""How many links lead to each entity, and the words that those links are written with."""

from collections.abc import Iterator

import numpy as np
from pyoxigraph import Store

from denota.io.progress import batches, progress
from denota.kg.indexes.arrays import Named, Postings
from denota.kg.indexes.cache import Arrays
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import ANCHOR_TEXT
from denota.kg.settings import Settings
from denota.queries import BATCH, language_filter, select
from denota.text import name_key


class Anchors:
    def __init__(self, arrays: Arrays) -> None:
        self._anchored, self._anchors = arrays["anchored"], Postings(arrays, "anchors")

    def anchored_by(self, text: str) -> list[int]:
        return self._anchored[self._anchors.find([name_key(text)])[0]].tolist()


def index_inward_links(store: Store, catalog: Catalog) -> Named:
    # A subset lacks most of the links to its entities, so it states how many the whole graph has.
    counts = catalog.inward_links.copy()
    for batch in batches(select(store, "build/stated_inward_counts"), BATCH):
        for row, (_, count) in zip(catalog.rows([node.value for node, _ in batch]), batch, strict=True):
            if catalog.is_entity(row):
                counts[row] = max(counts[row], int(count.value))
    yield "counts", counts


def index_anchors(store: Store, catalog: Catalog, settings: Settings) -> Named:
    anchored: list[int] = []

    def keys() -> Iterator[list[str]]:
        texts = select(store, "build/all_texts", path=ANCHOR_TEXT, in_language=language_filter(settings.language))
        for batch in batches(progress("Reading anchor texts", "texts", items=texts), BATCH):
            for entity, (_, text) in zip(catalog.entities([page.value for page, _ in batch]), batch, strict=True):
                if entity is not None and (key := name_key(text.value)):
                    anchored.append(entity)
                    yield [key]

    yield from Postings.pack("anchors", keys())
    yield "anchored", np.array(anchored, np.int32)
