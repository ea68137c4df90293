"""Classes go to classes, and properties to properties, where the knowledge base tells them apart."""

from collections.abc import Iterator, Sequence

import numpy as np
from pyoxigraph import Store

from denota.kg.iris import is_dbpedia_resource
from denota.kg.outline import Kind, individuals_in, kinds_in
from denota.kg.snapshot import Snapshot

# With fewer classes than this, a knowledge base is about its individuals, and users mean classes to link to those.
_CLASSES_OF_AN_ONTOLOGY = 0.02


class Kinds:
    def __init__(self, snapshot: Snapshot, source: Store, iris: Sequence[str]) -> None:
        own = individuals_in(source) | kinds_in(source)
        self.of_sources = np.array([own.get(iri, Kind.OTHER) for iri in iris], int)
        self.of_entities = np.zeros(snapshot.catalog.entity_count, np.int8)
        self._mark(snapshot, kinds_in(snapshot.store))
        if np.count_nonzero(self.of_entities == Kind.CLASS) >= _CLASSES_OF_AN_ONTOLOGY * len(self.of_entities):
            self._mark(snapshot, individuals_in(snapshot.store))

    def groups(self) -> Iterator[tuple[list[int], np.ndarray]]:
        """The positions of sources that are linked as one list, and for each entity, whether they may go to it."""
        sources, entities = (kinds.clip(max=Kind.PROPERTY) for kinds in (self.of_sources, self.of_entities))
        barred = {
            Kind.OTHER: [Kind.PROPERTY],
            Kind.CLASS: [Kind.PROPERTY, Kind.INDIVIDUAL],
            Kind.INDIVIDUAL: [Kind.PROPERTY, *[Kind.CLASS] * (Kind.INDIVIDUAL in entities)],
            Kind.PROPERTY: [Kind.OTHER, Kind.CLASS, Kind.INDIVIDUAL] * (Kind.PROPERTY in entities),
        }
        for kind in np.unique(sources).tolist():
            yield np.flatnonzero(sources == kind).tolist(), ~np.isin(entities, barred[Kind(kind)])

    def may_be_same(self, sources: np.ndarray, entities: np.ndarray) -> np.ndarray:
        ours, theirs = self.of_sources[sources], self.of_entities[entities]
        are_unlike = (np.minimum(ours, theirs) > Kind.PROPERTY) & (ours != theirs)
        return ((ours >= Kind.PROPERTY) == (theirs >= Kind.PROPERTY)) & ~are_unlike

    def _mark(self, snapshot: Snapshot, kinds: dict[str, Kind]) -> None:
        for (iri, kind), row in zip(kinds.items(), snapshot.catalog.rows(list(kinds)), strict=True):
            if snapshot.catalog.is_entity(row) and not self.of_entities[row] and not is_dbpedia_resource(iri):
                self.of_entities[row] = kind
