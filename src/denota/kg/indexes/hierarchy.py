"""What is under what, read once by SPARQL. Tagging and `type` ask this of hundreds of candidates at a time."""

from functools import lru_cache

import numpy as np
from pyoxigraph import Store

from denota.io.progress import batches, progress
from denota.kg.indexes.arrays import Named, Postings, offsets_of, spans
from denota.kg.indexes.cache import Arrays
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import DN
from denota.kg.settings import Settings
from denota.queries import select

# Entities one after another, and for each, the position of the entity that it was asked for.
Relatives = tuple[np.ndarray, np.ndarray]
_NO_TOPICS = (DN.Gloss, DN.Embedding, DN.Picture)


class Hierarchy:
    def __init__(self, arrays: Arrays, catalog: Catalog) -> None:
        self._arrays, self._catalog, self._others = arrays, catalog, Postings(arrays, "others")
        self.under = lru_cache(8)(self._under)

    def parents(self, entities: np.ndarray) -> Relatives:
        return self._of("parents", entities, 4)

    def children(self, entities: np.ndarray) -> Relatives:
        return self._of("children", entities, 30)

    def _under(self, iri: str) -> np.ndarray:
        """For each entity, whether it is under a resource at any depth. Each edge is walked once, even in a cycle."""
        count, (row,), (other,) = self._catalog.entity_count, self._catalog.rows([iri]), self._others.find([iri])
        offsets, below = self._arrays["below.offsets"], self._arrays["below"]
        reached = np.zeros(len(offsets) - 1, bool)
        frontier = np.array([row] if self._catalog.is_entity(row) else [count + at for at in other], int)
        while len(frontier):
            children = below[spans(offsets[frontier], offsets[frontier + 1])]
            frontier = np.unique(children[~reached[children]])
            reached[frontier] = True
        return reached[:count]

    def _of(self, kind: str, entities: np.ndarray, most: int) -> Relatives:
        offsets = self._arrays[f"{kind}.offsets"]
        starts = offsets[entities]
        ends = np.minimum(offsets[entities + 1], starts + most)
        return self._arrays[kind][spans(starts, ends)], np.arange(len(entities)).repeat(ends - starts)


def index_hierarchy(store: Store, catalog: Catalog, settings: Settings) -> Named:
    """Categories and other resources that are no entities are numbered after the entities."""
    count, others, found = catalog.entity_count, dict[str, int](), [np.empty((0, 2), np.int32)]
    for role, order in (("broader", 1), ("narrower", -1)):
        edges = select(store, "build/all_edges", path=settings.path(role))
        for batch in batches(progress("Reading the hierarchy", "links", items=edges), 100_000):
            iris = [node.value for edge in batch if edge[1] not in _NO_TOPICS for node in edge]
            nodes = [
                row if catalog.is_entity(row) else others.setdefault(iri, count + len(others))
                for iri, row in zip(iris, catalog.rows(iris), strict=True)
            ]
            found.append(np.array(nodes, np.int32).reshape(-1, 2)[:, ::order])
    upward = np.concatenate(found)
    among_entities = upward[(upward.max(1, initial=0) < count) & (upward[:, 0] != upward[:, 1])]
    tables = {"parents": among_entities, "children": among_entities[:, ::-1], "below": upward[:, ::-1]}
    for kind, pairs in tables.items():
        pairs = np.unique(pairs, axis=0)
        yield kind, pairs[:, 1].copy()
        yield f"{kind}.offsets", offsets_of(pairs[:, 0], count + len(others) * (kind == "below"))
    yield from Postings.pack("others", ([iri] for iri in others))
