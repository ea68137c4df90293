"""Which identities can be added to two ontologies without a cycle in the hierarchy, or a class that can't exist."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import networkx

from denota.kg.iris import name_from_iri
from denota.kg.outline import Outline


class MergedHierarchy:
    """Both hierarchies in one graph, with an edge each way for every identity that has been accepted."""

    def __init__(self, *outlines: Outline) -> None:
        self._outlines, self._up = outlines, networkx.DiGraph()
        for outline in outlines:
            self._up.add_nodes_from(outline.parents)
            self._up.add_edges_from((child, parent) for child, some in outline.parents.items() for parent in some)
        self._down = self._up.reverse(copy=False)
        self._distinctions = [distinction for outline in outlines for distinction in outline.distinctions]
        self._groups: dict[str, list[int]] = defaultdict(list)
        for group, distinction in enumerate(self._distinctions):
            for member in distinction.members:
                self._groups[member].append(group)

    def accept(self, source: str, target: str) -> None:
        self._up.add_edges_from([(source, target), (target, source)])

    def objection(self, source: str, target: str) -> str:
        """Why the two can't be the same, if there is a reason."""
        if source == target:
            return ""
        ours, theirs = self._above([source]), self._above([target])
        if (target in ours) != (source in theirs):
            return "that would make a cycle in the hierarchy"
        return self.contradiction(source, target)

    def contradiction(self, source: str, target: str, *, same: bool = True) -> str:
        """Why the source can't be the target or, without `same`, a kind of it."""
        if same and not set(self._groups.get(source, ())).isdisjoint(self._groups.get(target, ())):
            return "they are stated to be different"
        for lower, upper in [(source, target), (target, source)][: 1 + same]:
            gained = dict(self._disjoint(self._above([upper]) - self._above([lower])))
            # All that is under it gains them too.
            held = self._above(_reached(self._down, [lower])) if gained else set()
            clashes = ((iri, gained[group]) for group, iri in self._disjoint(held) if gained.get(group, iri) != iri)
            if clash := min(clashes, default=None):
                return "{} and {} are disjoint".format(*map(self._label, clash))
        return ""

    def _label(self, iri: str) -> str:
        return next(filter(None, (outline.label(iri) for outline in self._outlines)), name_from_iri(iri))

    def _disjoint(self, iris: set[str]) -> Iterator[tuple[int, str]]:
        groups = ((group, iri) for iri in sorted(iris & self._groups.keys()) for group in self._groups[iri])
        return (pair for pair in groups if self._distinctions[pair[0]].are_disjoint)

    def _above(self, iris: Iterable[str]) -> set[str]:
        return _reached(self._up, iris)


def _reached(graph: networkx.DiGraph, starts: Iterable[str]) -> set[str]:
    return {node for layer in networkx.bfs_layers(graph, list(starts)) for node in layer}
