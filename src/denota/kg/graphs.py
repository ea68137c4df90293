"""A knowledge base in other libraries' types: rdflib's graph of all of it, and networkx's of a part."""

from collections.abc import Iterable

import networkx
import rdflib
from oxrdflib import OxigraphStore
from pyoxigraph import NamedNode
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

from denota.errors import InputError
from denota.kg.browse import short_name
from denota.kg.entities import cards
from denota.kg.iris import OURS, is_topic
from denota.kg.snapshot import Snapshot
from denota.queries import PREFIXES, select_for

MAX_NODES = 200_000


class _HeldStore(OxigraphStore):
    """Keeps its generation from being deleted for as long as the graph is in use."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(store=snapshot.store)
        self._snapshot = snapshot


def as_rdflib(snapshot: Snapshot) -> rdflib.Graph:
    graph = rdflib.Graph(_HeldStore(snapshot), DATASET_DEFAULT_GRAPH_ID, bind_namespaces="none")
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace, override=False)
    return graph


def neighbourhood(snapshot: Snapshot, iris: Iterable[str], distance: int) -> networkx.MultiDiGraph:
    """Some resources, and what their statements lead to in up to `distance` steps. An edge's key is its predicate."""
    graph, frontier = networkx.MultiDiGraph(), list(dict.fromkeys(iris))
    graph.add_nodes_from(frontier)
    pictures = set(snapshot.settings.predicates("picture"))
    for steps_left in range(distance, -1, -1):
        known = set(graph)
        for subject, predicate, value in select_for(snapshot.store, "browse/facts", frontier):
            is_edge = isinstance(value, NamedNode) and is_topic(value.value) and predicate not in pictures
            if is_edge and not predicate.value.startswith(OURS) and (steps_left or value.value in known):
                graph.add_edge(subject.value, value.value, predicate.value, label=short_name(predicate.value))
        if len(graph) > MAX_NODES:
            raise InputError(f"the neighbourhood has more than the limit of {MAX_NODES:,} nodes; lower the distance")
        frontier = [node for node in graph if node not in known]
    for card in cards(snapshot.catalog, list(graph)):
        graph.nodes[card.iri].update(label=card.label, gloss=card.gloss)
    return graph
