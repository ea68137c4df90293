"""OBO Graphs JSON, translated back to OWL. A part that is not understood costs only itself."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from pyoxigraph import Literal, NamedNode

from denota.io.axioms import Axioms, Notes

_KINDS = {"CLASS": "owl:Class", "INDIVIDUAL": "owl:NamedIndividual", "PROPERTY": "owl:ObjectProperty"}
_PROPERTY_KINDS = {"ANNOTATION": "owl:AnnotationProperty", "DATA": "owl:DatatypeProperty"}
_EDGES = {
    "is_a": "rdfs:subClassOf",
    "subPropertyOf": "rdfs:subPropertyOf",
    "inverseOf": "owl:inverseOf",
    "type": "rdf:type",
}

Part = dict[str, Any]


def read_obo_graphs(content: bytes, skip: Callable[[str, str], None]) -> Axioms:
    axioms, graphs = Axioms(), json.loads(content)["graphs"]
    if not isinstance(graphs, list) or not all(isinstance(graph, dict) for graph in graphs):
        raise ValueError("in OBO Graphs JSON, `graphs` is a list of objects")
    for graph in graphs:
        header = {key: graph.pop(key) for key in ("id", "lbl", "meta") if key in graph}
        # Nodes come first, since they say what kind of thing each edge joins.
        for key, parts in ({"header": [header], "nodes": []} | graph).items():
            for position, part in enumerate(parts if isinstance(parts, list) else [parts], 1):
                before = len(axioms.triples)
                try:
                    _READERS[key](axioms, part)
                except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
                    del axioms.triples[before:]
                    cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
                    skip(f"item {position} of {key}", cause if key in _READERS else "this part is not known")
    return axioms


def _header(axioms: Axioms, header: Part) -> None:
    if "id" in header:
        axioms.state(ontology := axioms.named(header["id"]), "rdf:type", "owl:Ontology")
        if version := (header.get("meta") or {}).pop("version", None):
            is_iri = "://" in version
            axioms.state(ontology, *(("owl:versionIRI", version) if is_iri else ("owl:versionInfo", Literal(version))))
        _describe(axioms, ontology, header)


def _node(axioms: Axioms, node: Part) -> None:
    kind = _PROPERTY_KINDS.get(node.get("propertyType", "")) or _KINDS.get(node.get("type", ""))
    _describe(axioms, axioms.used_as(kind, node["id"]) if kind else axioms.named(node["id"]), node)


def _describe(axioms: Axioms, subject: NamedNode, part: Part) -> None:
    if part.get("lbl"):
        axioms.annotate(subject, "rdfs:label", Literal(part["lbl"]))
    for annotation in _annotations(axioms, part):
        axioms.annotate(subject, *annotation)


def _annotations(axioms: Axioms, part: Part) -> Iterator[tuple[str, NamedNode | Literal, Notes]]:
    for key, found in (part.get("meta") or {}).items():
        for item in found if isinstance(found, list) else [found]:
            match key:
                case "definition":
                    yield "IAO:0000115", Literal(item["val"]), _notes(axioms, item)
                case "synonyms":
                    scope = item.get("pred", "hasRelatedSynonym")
                    yield scope if ":" in scope else f"oboInOwl:{scope}", Literal(item["val"]), _notes(axioms, item)
                case "xrefs":
                    yield "oboInOwl:hasDbXref", Literal(item["val"]), _notes(axioms, item)
                case "basicPropertyValues":
                    is_iri = str(item["val"]).startswith(("http://", "https://")) and " " not in item["val"]
                    yield item["pred"], (axioms.named if is_iri else Literal)(item["val"]), _notes(axioms, item)
                case "subsets":
                    yield "oboInOwl:inSubset", axioms.named(item), ()
                case _:
                    predicate = {"comments": "rdfs:comment", "deprecated": "owl:deprecated"}.get(key, f"oboInOwl:{key}")
                    yield predicate, Literal(item), ()


def _notes(axioms: Axioms, item: Part) -> Notes:
    notes: list[tuple[str, NamedNode | Literal]] = [("oboInOwl:hasDbXref", Literal(x)) for x in item.get("xrefs") or ()]
    if item.get("synonymType"):
        notes.append(("oboInOwl:hasSynonymType", axioms.named(item["synonymType"])))
    if item.get("lbl"):
        notes.append(("rdfs:label", Literal(item["lbl"])))
    return notes + [(predicate, value) for predicate, value, _ in _annotations(axioms, item)]


def _edge(axioms: Axioms, edge: Part) -> None:
    subject, relation, other, notes = edge["sub"], edge["pred"], edge["obj"], _notes(axioms, edge)
    if relation == "is_a":
        axioms.state(axioms.used_as("owl:Class", subject), _EDGES[relation], axioms.used_as("owl:Class", other), notes)
    elif relation in _EDGES or axioms.kind_of(subject) == "owl:NamedIndividual":
        axioms.state(axioms.named(subject), _EDGES.get(relation) or relation, other, notes)
    else:
        axioms.state(axioms.used_as("owl:Class", subject), _EDGES["is_a"], axioms.restriction(relation, other), notes)


def _only_edge(axioms: Axioms, edge: Part) -> None:
    only = axioms.restriction(edge["pred"], edge["obj"], "owl:allValuesFrom")
    axioms.state(axioms.used_as("owl:Class", edge["sub"]), "rdfs:subClassOf", only, _notes(axioms, edge))


def _equivalents(axioms: Axioms, group: Part) -> None:
    first, *others = (axioms.used_as("owl:Class", identifier) for identifier in group["nodeIds"])
    for other in others:
        axioms.state(first, "owl:equivalentClass", other, _notes(axioms, group))


def _definition(axioms: Axioms, axiom: Part) -> None:
    genera = [axioms.used_as("owl:Class", genus) for genus in axiom.get("genusIds", ())]
    differentiae = [axioms.restriction(part["propertyId"], part["fillerId"]) for part in axiom.get("restrictions", ())]
    whole = axioms.combined("owl:intersectionOf", [*genera, *differentiae])
    axioms.state(
        axioms.used_as("owl:Class", axiom["definedClassId"]), "owl:equivalentClass", whole, _notes(axioms, axiom)
    )


def _domain_and_range(axioms: Axioms, axiom: Part) -> None:
    relation = axioms.used_as("owl:ObjectProperty", axiom["predicateId"])
    for side in ("domain", "range"):
        for identifier in axiom.get(f"{side}ClassIds", ()):
            axioms.state(relation, f"rdfs:{side}", axioms.used_as("owl:Class", identifier), _notes(axioms, axiom))
    for edge in axiom.get("allValuesFromEdges", ()):
        _only_edge(axioms, edge)


def _chain(axioms: Axioms, axiom: Part) -> None:
    relation = axioms.used_as("owl:ObjectProperty", axiom["predicateId"])
    axioms.chain(relation, axiom["chainPredicateIds"], _notes(axioms, axiom))


_READERS: dict[str, Callable[[Axioms, Part], None]] = {
    "header": _header,
    "nodes": _node,
    "edges": _edge,
    "allValuesFromEdges": _only_edge,
    "equivalentNodesSets": _equivalents,
    "logicalDefinitionAxioms": _definition,
    "domainRangeAxioms": _domain_and_range,
    "propertyChainAxioms": _chain,
}
