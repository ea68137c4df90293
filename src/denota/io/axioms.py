"""OWL axioms as RDF statements, for the readers of OBO's two formats."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, serialize

OBO = "http://purl.obolibrary.org/obo/"
_BUILT_IN = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
_USUAL = {
    "obo": OBO,
    "oboInOwl": "http://www.geneontology.org/formats/oboInOwl#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
}
_NOT_IN_AN_IRI = re.compile(r'[\s<>"{}|\\^`\[\]]|%(?![0-9A-Fa-f]{2})')

Node = NamedNode | BlankNode
Notes = Sequence[tuple[str, NamedNode | Literal]]  # Annotations on an axiom: each one's property and value.


class Axioms:
    """Collects statements. A text that stands for a resource is an OBO identifier, a prefixed name or an IRI."""

    def __init__(self) -> None:
        self.prefixes, self.unprefixed = _USUAL | _BUILT_IN, OBO
        self.triples: list[Triple] = []
        self._nodes: dict[str, NamedNode] = {}
        self._kinds: dict[NamedNode, str] = {}

    def node(self, identifier: str | Node) -> Node:
        return self.named(identifier) if isinstance(identifier, str) else identifier

    def named(self, identifier: str) -> NamedNode:
        if identifier not in self._nodes:
            prefix, colon, local = identifier.partition(":")
            if not identifier:
                raise ValueError("an identifier is missing")
            if local.startswith("//") or prefix == "urn":
                iri = identifier
            elif colon:
                iri = self.prefixes.get(prefix, f"{OBO}{prefix}_") + local
            else:
                iri = self.unprefixed + identifier
            self._nodes[identifier] = NamedNode(_NOT_IN_AN_IRI.sub(lambda found: quote(found[0]), iri))
        return self._nodes[identifier]

    def abbreviate(self, shorthand: str, identifier: str) -> None:
        self._nodes[shorthand] = self.named(identifier)

    def used_as(self, kind: str, identifier: str) -> NamedNode:
        """OWL wants all that is used declared. It will be, as what it was first used as."""
        self._kinds.setdefault(node := self.named(identifier), kind)
        return node

    def kind_of(self, identifier: str) -> str | None:
        return self._kinds.get(self.named(identifier))

    def state(self, subject: Node, predicate: str, value: str | Node | Literal, notes: Notes = ()) -> None:
        triple = Triple(subject, self.named(predicate), self.named(value) if isinstance(value, str) else value)
        self.triples.append(triple)
        if notes:
            parts = zip(("owl:annotatedSource", "owl:annotatedProperty", "owl:annotatedTarget"), triple, strict=True)
            axiom = self.blank("owl:Axiom", *parts)
            for note in notes:
                self.annotate(axiom, *note)

    def annotate(self, subject: Node, predicate: str, value: NamedNode | Literal, notes: Notes = ()) -> None:
        self.used_as("owl:AnnotationProperty", predicate)
        self.state(subject, predicate, value, notes)

    def blank(self, kind: str, *statements: tuple[str, str | Node | Literal]) -> BlankNode:
        self.state(node := BlankNode(), "rdf:type", kind)
        for predicate, value in statements:
            self.state(node, predicate, value)
        return node

    def listed(self, members: Iterable[Node]) -> Node:
        rest: Node = self.named("rdf:nil")
        for member in reversed(list(members)):
            self.state(cell := BlankNode(), "rdf:first", member)
            self.state(cell, "rdf:rest", rest)
            rest = cell
        return rest

    def combined(self, operator: str, classes: Sequence[Node]) -> Node:
        return classes[0] if len(classes) == 1 else self.blank("owl:Class", (operator, self.listed(classes)))

    def restriction(self, relation: str, filler: str, quantifier: str = "owl:someValuesFrom") -> BlankNode:
        return self.on(relation, (quantifier, self.used_as("owl:Class", filler)))

    def on(self, relation: str, *statements: tuple[str, Node | Literal]) -> BlankNode:
        property = self.used_as("owl:ObjectProperty", relation)
        return self.blank("owl:Restriction", ("owl:onProperty", property), *statements)

    def chain(self, relation: Node, steps: Iterable[str], notes: Notes = ()) -> None:
        listed = self.listed(self.used_as("owl:ObjectProperty", step) for step in steps)
        self.state(relation, "owl:propertyChainAxiom", listed, notes)

    def n_triples(self) -> bytes:
        own = (item for item in self._kinds.items() if not item[0].value.startswith(tuple(_BUILT_IN.values())))
        declarations = [Triple(node, self.named("rdf:type"), self.named(kind)) for node, kind in own]
        return serialize(declarations + self.triples, format=RdfFormat.N_TRIPLES) or b""
