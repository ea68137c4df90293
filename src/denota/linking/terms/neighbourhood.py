"""Graph context, fetched by SPARQL: what each candidate stands under, and what it is related to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse import csr_array, eye_array

from denota.kg.entities import neighbours
from denota.kg.snapshot import Snapshot

_DEPTH = 12
_MAX_PARENTS = 24
_MAX_RELATED = 200
_MEAN_ANCESTORS = 40
_MAX_FRONTIER = 20_000  # Wikipedia's categories widen for ever, so the climb stops once it has spread this far.


@dataclass(frozen=True)
class Neighbourhood:
    """A row for each entity, and a column for each node of the graph around them. An entity is in its own rows."""

    one_up: csr_array  # Its parents.
    ancestry: csr_array  # All that is above it.
    related: csr_array
    nodes: np.ndarray  # Its own column.

    def rows(self, rows: np.ndarray) -> Neighbourhood:
        return Neighbourhood(self.one_up[rows], self.ancestry[rows], self.related[rows], self.nodes[rows])


class GraphContext:
    """Asks the store for each resource's parents only once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._fetched = snapshot, dict[str, list[str]]()

    def parents(self, entities: Sequence[int]) -> dict[int, list[int]]:
        """Those that are entities themselves, as a category is not."""
        catalog = self._snapshot.catalog
        found = self._above([catalog.iris[entity] for entity in entities])
        rows = iter(catalog.entities([iri for iris in found.values() for iri in iris]))
        return {
            entity: [row for row in islice(rows, len(iris)) if row is not None and row != entity]
            for entity, iris in zip(entities, found.values(), strict=True)
        }

    def neighbourhood(self, entities: Sequence[int]) -> Neighbourhood:
        iris = [self._snapshot.catalog.iris[entity] for entity in entities]
        parents: dict[str, list[str]] = {}
        frontier = iris
        for _ in range(_DEPTH):
            parents |= self._above(frontier)
            frontier = sorted({parent for iri in frontier for parent in parents[iri]} - parents.keys())
            if not frontier or len(frontier) > _MAX_FRONTIER:
                break
        return _as_neighbourhood(iris, parents, _first_neighbours(self._snapshot, iris, "related", _MAX_RELATED))

    def _above(self, iris: list[str]) -> dict[str, list[str]]:
        new = [iri for iri in iris if iri not in self._fetched]
        self._fetched |= _first_neighbours(self._snapshot, new, "broader", _MAX_PARENTS)
        return {iri: self._fetched[iri] for iri in iris}


def _as_neighbourhood(iris: list[str], parents: dict[str, list[str]], related: dict[str, list[str]]) -> Neighbourhood:
    columns = {iri: at for at, iri in enumerate(iris)}
    for found in (*parents.values(), *related.values()):
        for iri in found:
            columns.setdefault(iri, len(columns))
    step_up = _matrix(parents, columns)
    one_up = ancestry = step_up[: len(iris)]
    for _ in range(_DEPTH - 1):
        if ancestry.nnz < _MEAN_ANCESTORS * len(iris):
            ancestry = (ancestry @ step_up).sign()
    return Neighbourhood(one_up, ancestry, _matrix(related, columns)[: len(iris)], np.arange(len(iris)))


def _first_neighbours(snapshot: Snapshot, iris: list[str], role: str, most: int) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {iri: [] for iri in iris}
    for entity, neighbour in neighbours(snapshot, iris, role, topics=True):
        found[entity].append(neighbour)
    return {iri: sorted(others)[:most] for iri, others in found.items()}


def _matrix(edges: dict[str, list[str]], columns: dict[str, int]) -> csr_array:
    pairs = np.array([(columns[start], columns[end]) for start, ends in edges.items() for end in ends], int).reshape(
        -1, 2
    )
    links = csr_array((np.ones(len(pairs), np.float32), (pairs[:, 0], pairs[:, 1])), (len(columns),) * 2)
    return (links + eye_array(len(columns), dtype=np.float32)).sign().tocsr()
