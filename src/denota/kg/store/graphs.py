"""Named graphs for what users make: lists, links, tags and reviews.

The default graph holds every triple once, which gives queries a union with set semantics and leaves `FROM` alone. A
user's triples stand in their named graph too, which is how they are found again to be replaced.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pyoxigraph import DefaultGraph, NamedNode, Quad, Store, Triple

from denota.kg.iris import OURS, mint

# Triples that a source states as well as a user's graph. Being here too keeps them when that graph is replaced.
_ALSO_IN_SOURCES = mint("graph", "also-in-sources")


def put_graph(store: Store, graph: NamedNode, triples: Iterable[Triple]) -> None:
    """Make `triples` the whole content of `graph`."""
    old = {quad.triple for quad in store.quads_for_pattern(None, None, None, graph)}
    new = set(triples)
    change_graph(store, graph, old, new)
    if not new:
        store.remove_graph(graph)


def change_graph(store: Store, graph: NamedNode, old: set[Triple], new: set[Triple]) -> None:
    """Replace some of a graph's triples, at a cost that does not grow with the rest."""
    for triple in old - new:
        store.remove(_in(graph, triple))
        if _graphs_of(store, triple) == [DefaultGraph()]:
            store.remove(_in(DefaultGraph(), triple))
    added = []
    for triple in new - old:
        added += [_in(graph, triple), _in(DefaultGraph(), triple)]
        if _graphs_of(store, triple) == [DefaultGraph()]:
            added.append(_in(_ALSO_IN_SOURCES, triple))
    store.extend(added)


def is_from_sources(store: Store, triple: Triple) -> bool:
    """Whether a triple of the store is there even without what users have saved."""
    graphs = [graph for graph in _graphs_of(store, triple) if isinstance(graph, NamedNode)]
    return _ALSO_IN_SOURCES in graphs or not any(graph.value.startswith(OURS) for graph in graphs)


def graph_triples(store: Store, graph: NamedNode) -> list[Triple]:
    return [quad.triple for quad in store.quads_for_pattern(None, None, None, graph)]


def user_graphs(store: Store) -> list[NamedNode]:
    named = (graph for graph in store.named_graphs() if isinstance(graph, NamedNode))
    return sorted((g for g in named if g.value.startswith(OURS) and g != _ALSO_IN_SOURCES), key=str)


@contextmanager
def sources_only(store: Store, scratch_in: Path) -> Iterator[Store]:
    """The store as its build saw it, before anything that users have saved."""
    if not user_graphs(store):
        yield store
        return
    with TemporaryDirectory(dir=scratch_in, ignore_cleanup_errors=True) as scratch:
        store.backup(Path(scratch) / "store")
        copy = Store(Path(scratch) / "store")
        for graph in user_graphs(copy):
            put_graph(copy, graph, [])
        yield copy


def copy_user_graphs(source: Store, target: Store) -> None:
    for graph in user_graphs(source):
        put_graph(target, graph, graph_triples(source, graph))


def _in(graph: NamedNode | DefaultGraph, triple: Triple) -> Quad:
    return Quad(triple.subject, triple.predicate, triple.object, graph)


def _graphs_of(store: Store, triple: Triple) -> list[object]:
    return [quad.graph_name for quad in store.quads_for_pattern(triple.subject, triple.predicate, triple.object)]
