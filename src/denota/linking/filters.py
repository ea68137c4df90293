"""From pages to the entities that may be answers, by one query that applies redirects, senses and constraints."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.io.progress import batches
from denota.kg.iris import DN, require_iri
from denota.kg.snapshot import Snapshot
from denota.queries import BATCH, PREFIXES, Pattern, bind


class Route(NamedTuple):
    """One way from a page to an entity."""

    entity: int
    listed: bool = False  # Whether a disambiguation page lies on the way.


class Filters:
    def __init__(
        self, snapshot: Snapshot, kind: str | None = None, type: str | None = None, where: str | None = None
    ) -> None:
        self._snapshot, self._catalog = snapshot, snapshot.catalog
        self._under: np.ndarray | None = None
        patterns = []
        if kind:
            kinds = {name: Pattern(bind(f"linking/{name}")) for name in ("is_class", "is_property")}
            patterns.append(bind(f"linking/is_{kind}", **kinds))
        if type:
            node = NamedNode(require_iri(type))
            if next(snapshot.store.quads_for_pattern(None, None, node), None) is None:
                raise InputError(f"nothing in the knowledge base is of the type {node}")
            self._under = snapshot.hierarchy.under(node.value)
        if where:
            if "?entity" not in where:
                raise InputError("the pattern must say something of ?entity, as in: ?entity a dbo:Animal")
            patterns.append(where)
        self._patterns = "".join(f"FILTER EXISTS {{\n{pattern}\n}}\n" for pattern in patterns)
        self.are_set = bool(type or patterns)
        try:
            _ = where and self._select([], [])
        except SyntaxError as error:
            raise InputError(f"not a valid SPARQL pattern: {where}") from error

    def routes(self, pages: Iterable[int]) -> dict[int, list[Route]]:
        """For each page that leads to any, the entities within the constraints. An entity leads to itself."""
        catalog, found = self._catalog, dict[int, list[Route]]()
        for batch in batches(set(pages), BATCH):
            stand_ins = [(page, other) for page in batch for other in catalog.successors.get(page, [page])]
            row_of = {catalog.iris[row]: row for _, row in stand_ins}
            reached: dict[int, list[Route]] = {}
            for start, route in self._routes(row_of):
                reached.setdefault(start, []).append(route)
            for page, other in stand_ins:
                is_split = len(catalog.successors.get(page, ())) > 1
                for route in sorted(reached.get(other, ())):
                    found.setdefault(page, []).append(Route(route.entity, route.listed or is_split))
        return found

    def allowed(self, entities: set[int]) -> set[int]:
        return set(self.routes(entities)) if self.are_set else entities

    def all_allowed(self) -> set[int] | None:
        """Every entity within the constraints, or None where there are none."""
        if not self.are_set:
            return None
        entities = set(range(self._catalog.entity_count) if self._under is None else self._under.nonzero()[0].tolist())
        if not (entities := self.allowed(entities) if self._patterns else entities):
            raise InputError("no entity is within the limits of type and pattern")
        return entities

    def _routes(self, row_of: dict[str, int]) -> Iterator[tuple[int, Route]]:
        count, indirect = self._catalog.entity_count, []
        entities = [NamedNode(iri) for iri, row in row_of.items() if row < count]
        pages = [NamedNode(iri) for iri, row in row_of.items() if row >= count]
        for solution in self._select(entities, pages):
            if solution[1] is None:
                yield (entity := row_of[solution[0].value]), Route(entity)
            else:
                indirect.append([node and node.value for node in solution])
        for row, (_, page, senses_page) in zip(
            self._catalog.rows([end for end, _, _ in indirect]), indirect, strict=True
        ):
            if row is not None and row < count:
                yield row_of[page], Route(row, bool(senses_page))

    def _select(self, entities: list[NamedNode], pages: list[NamedNode]) -> Any:
        settings = self._snapshot.settings
        constraints = Pattern("FILTER dn:isOfType(?entity)\n" * (self._under is not None) + self._patterns)
        paths = {role: settings.path(role) for role in ("redirect", "disambiguates")}
        query = bind("linking/candidates", entities=entities, pages=pages, constraints=constraints, **paths)
        return self._snapshot.store.query(query, prefixes=PREFIXES, custom_functions={DN.isOfType: self._is_of_type})

    def _is_of_type(self, node: Any) -> Literal:
        """A property path would climb the hierarchy again for each candidate."""
        (row,) = self._catalog.rows([node.value])
        return Literal(self._under is not None and self._catalog.is_entity(row) and bool(self._under[row]))
