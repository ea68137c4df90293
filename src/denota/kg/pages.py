"""From pages to entities: redirect chains and disambiguation pages, followed by batched SPARQL."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyoxigraph import QuerySolution

from denota.kg.indexes.catalog import MAX_REDIRECTS
from denota.kg.snapshot import Snapshot
from denota.queries import Pattern, Value, bind, select_for


class Route(NamedTuple):
    pages: tuple[str, ...]  # From the page that was asked for to the one that was reached.
    listed: bool = False  # Whether a disambiguation page lies on the way.


class Resolver:
    def __init__(self, snapshot: Snapshot, pages: Iterable[str], *, senses: bool = True) -> None:
        """Fetch all that can be reached from `pages`, one query for each step of the longest chain."""
        self._target: dict[str, str] = {}
        self._senses: dict[str, list[str]] = {}
        paths: dict[str, Value] = {role: snapshot.settings.path(role) for role in ("redirect", "disambiguates")}
        paths["replacement"] = Pattern(bind("replacement") if len(snapshot.catalog.replaced) else "FILTER (false)")
        seen = set(pages)
        frontier = sorted(seen)
        for _ in range(MAX_REDIRECTS):
            reached = set()
            for page, target, is_sense in _steps(select_for(snapshot.store, "next_pages", frontier, **paths)):
                if not is_sense:
                    self._target[page] = min(target, self._target.get(page, target))
                    reached.add(target)
                elif senses:
                    self._senses.setdefault(page, []).append(target)
                    reached.add(target)
            # The catalog knows the entities, where every chain ends, so they need no further query.
            new = sorted(reached - seen)
            rows = snapshot.catalog.rows(new)
            frontier = [
                iri
                for iri, row in zip(new, rows, strict=True)
                if row is not None and row >= snapshot.catalog.entity_count
            ]
            seen |= reached
            if not frontier:
                break

    def chain(self, page: str) -> tuple[str, ...] | None:
        """The page and each one that it redirects to in turn, or None if the redirects go round in a circle."""
        pages = [page]
        while (target := self._target.get(pages[-1])) is not None:
            if target in pages:
                return None
            pages.append(target)
        return tuple(pages)

    def routes(self, page: str, _before: tuple[str, ...] = (), _lists: int = 0) -> Iterator[Route]:
        """Every way from a page to one that leads no further. A list of senses may name one more such list."""
        chain = self.chain(page)
        if chain is None or chain[-1] in _before:
            return
        if chain[-1] not in self._senses:
            yield Route(_before + chain, _lists > 0)
        elif _lists < 2:
            for sense in sorted(self._senses[chain[-1]]):
                yield from self.routes(sense, _before + chain, _lists + 1)


def _steps(solutions: Iterable[QuerySolution]) -> Iterator[tuple[str, str, bool]]:
    """Each page with where it leads, and whether that is one sense of several, as when two things replace one."""
    successors: dict[str, set[str]] = {}
    for page, target, sense, successor in solutions:
        if successor:
            successors.setdefault(page.value, set()).add(successor.value)
        else:
            yield page.value, (target or sense).value, not target
    yield from ((page, successor, len(found) > 1) for page, found in successors.items() for successor in found)
