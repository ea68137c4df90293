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

    def rows(self, rows: np.ndarray) -> "Neighbourhood":
        return Neighbourhood(self.one_up[rows], self.ancestry[rows], self.related[rows], self.nodes[rows])


def fetch_parents(snapshot: Snapshot, entities: Sequence[int]) -> dict[int, list[int]]:
    """The parents that are entities themselves, as a category is not."""
    catalog = snapshot.catalog
    found = _first_neighbours(snapshot, [catalog.iris[entity] for entity in entities], "broader", _MAX_PARENTS)
    rows = iter(catalog.entities([iri for iris in found.values() for iri in iris]))
    return {
        entity: [row for row in islice(rows, len(iris)) if row is not None and row != entity]
        for entity, iris in zip(entities, found.values(), strict=True)
    }


def fetch_neighbourhood(snapshot: Snapshot, entities: Sequence[int]) -> Neighbourhood:
    iris = [snapshot.catalog.iris[entity] for entity in entities]
    related = _first_neighbours(snapshot, iris, "related", _MAX_RELATED)
    parents: dict[str, list[str]] = {}
    frontier = iris
    for _ in range(_DEPTH):
        parents |= _first_neighbours(snapshot, frontier, "broader", _MAX_PARENTS)
        frontier = sorted({parent for iri in frontier for parent in parents[iri]} - parents.keys())
        if not frontier or len(frontier) > _MAX_FRONTIER:
            break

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
