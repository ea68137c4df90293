"""The few shapes of OWL that denota writes, as triples."""

from collections.abc import Iterable, Iterator, Mapping

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Triple
from xxhash import xxh3_64_hexdigest

from denota.kg.vocabulary import DN, OWL, RDF
from denota.ontologies.ontology import Ontology


def declared(kind: NamedNode, *nodes: NamedNode) -> Iterator[Triple]:
    return (Triple(node, RDF.type, kind) for node in nodes)


def external(kind: NamedNode, node: NamedNode) -> Iterator[Triple]:
    """Declares something that is not the ontology's own, so that it is not linked when the export is read again."""
    yield from declared(kind, node)
    yield Triple(node, DN.external, Literal(True))
    yield from declared(OWL.AnnotationProperty, DN.external)


def annotated(statement: Triple, notes: Mapping[NamedNode, NamedNode | Literal]) -> Iterator[Triple]:
    axiom = BlankNode(f"axiom{xxh3_64_hexdigest(str(statement).encode())}")
    yield Triple(axiom, RDF.type, OWL.Axiom)
    yield Triple(axiom, OWL.annotatedSource, statement.subject)
    yield Triple(axiom, OWL.annotatedProperty, statement.predicate)
    yield Triple(axiom, OWL.annotatedTarget, statement.object)
    yield from (Triple(axiom, predicate, value) for predicate, value in notes.items())


def annotated_pairs(ontology: Ontology) -> set[tuple[object, object]]:
    """The subject and object of each statement that has annotations."""
    targets = ontology.objects(OWL.annotatedTarget)
    sources = ontology.objects(OWL.annotatedSource).items()
    return {(source, target) for axiom, (source, *_) in sources for target in targets.get(axiom, ())}


def as_quads(triples: Iterable[Triple]) -> list[Quad]:
    """Each once, in a stable order."""
    return [Quad(triple.subject, triple.predicate, triple.object) for triple in sorted(set(triples), key=str)]
