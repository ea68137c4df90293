"""From pages to the entities that may be answers, by one query that applies redirects, senses and constraints."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pyoxigraph import Literal, NamedNode

from denota.errors import InputError
from denota.io.progress import batches
from denota.kg.iris import DN, require_iri
from denota.kg.snapshot import Snapshot
from denota.queries import BATCH, PREFIXES, Pattern, bind

Route = tuple[int, bool]  # The entity that a page leads to, and whether a list of senses lies on the way.


class Filters:
    def __init__(
        self,
        snapshot: Snapshot,
        kind: str | None = None,
        type: str | None = None,
        where: str | None = None,
        among: np.ndarray | None = None,
    ) -> None:
        """`among` says for each entity whether it may be an answer at all."""
        self._snapshot, self._catalog = snapshot, snapshot.catalog
        self._under = among
        patterns = []
        if kind:
            kinds = {name: Pattern(bind(f"linking/{name}")) for name in ("is_class", "is_property")}
            patterns.append(bind(f"linking/is_{kind}", **kinds))
        if type:
            node = NamedNode(require_iri(type))
            if next(snapshot.store.quads_for_pattern(None, None, node), None) is None:
                raise InputError(f"nothing in the knowledge base is of the type {node}")
            self._under = snapshot.hierarchy.under(node.value) & (True if among is None else among)
        if where:
            if "?entity" not in where:
                raise InputError("the pattern must say something of ?entity, as in: ?entity a dbo:Animal")
            patterns.append(where)
        self._patterns = "".join(f"FILTER EXISTS {{\n{pattern}\n}}\n" for pattern in patterns)
        self.are_set = bool(patterns) or self._under is not None
        self.are_narrow = bool(type or patterns) or (among is not None and 2 * among.sum() < len(among))
        try:
            _ = where and self._select([], [])
        except SyntaxError as error:
            raise InputError(f"not a valid SPARQL pattern: {where}") from error

    def routes(self, pages: Iterable[int]) -> dict[int, list[Route]]:
        """For each page that leads to any, the entities within the constraints. An entity leads to itself."""
        asked, found = set(pages), dict[int, list[Route]]()
        replaced = {page: self._catalog.successors[page] for page in asked & self._catalog.successors.keys()}
        for batch in batches((asked - replaced.keys()).union(*replaced.values()), BATCH):
            found |= self._routes(batch)
        for page, successors in replaced.items():  # What was split in two is like a list of senses.
            ends = (route for successor in successors for route in found.get(successor, ()))
            found[page] = [(entity, listed or len(successors) > 1) for entity, listed in ends]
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

    def _routes(self, rows: list[int]) -> dict[int, list[Route]]:
        count, iris, indirect = self._catalog.entity_count, self._catalog.iris, []
        found = {} if self.are_set else {row: [(row, False)] for row in rows if row < count}
        row_of = {NamedNode(iris[row]): row for row in rows if row not in found}
        entities = [node for node, row in row_of.items() if row < count]
        pages = [node for node, row in row_of.items() if row >= count]
        for entity, page, is_listed in self._select(entities, pages):
            if page is None:
                found[row_of[entity]] = [(row_of[entity], False)]
            else:
                indirect.append((entity.value, row_of[page], is_listed.value == "true"))
        indirect.sort()
        for end, (_, start, listed) in zip(self._catalog.rows([iri for iri, _, _ in indirect]), indirect, strict=True):
            if end is not None and end < count:
                found.setdefault(start, []).append((end, listed))
        return found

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
