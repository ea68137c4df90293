"""Named graphs for what users make: lists, links, tags and reviews.

The default graph holds every triple once, which gives queries a union with set semantics and leaves `FROM` alone. A
user's triples stand in their named graph too, which is how they are found again to be replaced.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeGuard

from pyoxigraph import DefaultGraph, NamedNode, Quad, Store, Triple

from denota.kg.iris import OURS, mint
from denota.kg.store.generations import clone_store, open_for_writing

# Triples that a source states as well as a user's graph. Being here too keeps them when that graph is replaced.
_ALSO_IN_SOURCES = mint("graph", "also-in-sources")
_MANY = 20_000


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
    (store.bulk_extend if len(added) > _MANY else store.extend)(added)


def is_from_sources(store: Store, triple: Triple) -> bool:
    """Whether a triple of the store is there even without what users have saved."""
    graphs = [graph for graph in _graphs_of(store, triple) if isinstance(graph, NamedNode)]
    return _ALSO_IN_SOURCES in graphs or not any(graph.value.startswith(OURS) for graph in graphs)


def graph_triples(store: Store, graph: NamedNode) -> list[Triple]:
    return [quad.triple for quad in store.quads_for_pattern(None, None, None, graph)]


def user_graphs(store: Store) -> list[NamedNode]:
    return sorted(filter(_is_users, store.named_graphs()), key=str)


def _is_users(graph: object) -> TypeGuard[NamedNode]:
    return isinstance(graph, NamedNode) and graph.value.startswith(OURS) and graph != _ALSO_IN_SOURCES


def source_triples(store: Store, subject: Any, value: Any) -> list[Triple]:
    """What the sources say of a node, or what they have that points at one."""
    stated, saved, also = [], set[Triple](), set[Triple]()
    for quad in store.quads_for_pattern(subject, None, value):
        if not isinstance(graph := quad.graph_name, NamedNode):
            stated.append(quad.triple)
        elif graph.value.startswith(OURS):
            (also if graph == _ALSO_IN_SOURCES else saved).add(quad.triple)
    return [triple for triple in stated if triple not in saved or triple in also] if saved else stated


def change_sources(store: Store, added: Iterable[Quad], removed: Iterable[Quad]) -> None:
    """What users have saved stays, also where a source said the same."""

    def is_saved(quad: Quad) -> bool:
        return quad.graph_name == DefaultGraph() and any(map(_is_users, _graphs_of(store, quad.triple)))

    named = set()
    for quad in removed:
        if quad.graph_name == DefaultGraph():
            store.remove(_in(_ALSO_IN_SOURCES, quad.triple))
        else:
            named.add(quad.graph_name)
        if not is_saved(quad):
            store.remove(quad)
    for graph in (graph for graph in named if not any(store.quads_for_pattern(None, None, None, graph))):
        store.remove_graph(graph)
    store.extend([_in(_ALSO_IN_SOURCES, quad.triple) if is_saved(quad) else quad for quad in added])


@contextmanager
def sources_only(store: Store, path: Path, scratch_in: Path) -> Iterator[Store]:
    """The store at `path` as its build saw it, before anything that users have saved."""
    if not user_graphs(store):
        yield store
        return
    with TemporaryDirectory(dir=scratch_in, ignore_cleanup_errors=True) as scratch:
        clone_store(path, Path(scratch) / "store")
        copy = open_for_writing(Path(scratch) / "store")
        for graph in user_graphs(copy):
            put_graph(copy, graph, [])
        yield copy


def _in(graph: NamedNode | DefaultGraph, triple: Triple) -> Quad:
    return Quad(triple.subject, triple.predicate, triple.object, graph)


def _graphs_of(store: Store, triple: Triple) -> list[object]:
    return [quad.graph_name for quad in store.quads_for_pattern(triple.subject, triple.predicate, triple.object)]
