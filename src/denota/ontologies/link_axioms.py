"""Links as statements that OWL tools accept, to be added to an ontology."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from pyoxigraph import Literal, NamedNode, Triple

from denota.io.progress import counted, log
from denota.kg.entities import facts_about
from denota.kg.indexes.catalog import Catalog
from denota.kg.iris import DN, FOAF, OURS, OWL, RDF, RDFS, SKOS, XSD, Namespace, mint
from denota.kg.saved.identities import one_identity_each
from denota.kg.saved.statements import predicate_of, term_iris
from denota.kg.snapshot import Snapshot
from denota.ontologies.documents import Document
from denota.ontologies.ontology import SPELT_OUT_STRING, Ontology, annotated, annotations_on, declared, external
from denota.ontologies.sssom import BUILT_IN, justification
from denota.ontologies.stated import StatedLinks, without
from denota.ontologies.terms import CLASS_TYPES, PROPERTY_TYPES
from denota.queries import PREFIXES
from denota.records import STATED, Link

# What each makes of its object. These two are logical: they equate any two subjects that share an object.
_EQUATING = {OWL.sameAs: OWL.NamedIndividual, OWL.equivalentClass: OWL.Class}
_EXPORTED = (DN.locatedIn, DN.count)
_BUILT_IN = tuple(PREFIXES[prefix] for prefix in ("owl", "rdf", "rdfs"))
_SUBJECT = Namespace("dct").subject


@dataclass(frozen=True)
class Stated:
    link: Link
    triple: Triple


def as_classes(name: str, links: Sequence[Link], namespace: str) -> tuple[list[Link], list[Triple]]:
    """The links with a source each, and the statements that make a class of each term that had none."""
    sourced, triples, start = [], [], len(mint("term", name).value) + 1
    for link, term in zip(links, term_iris(name, links), strict=True):
        if link.source:
            sourced.append(link)
        elif link.term.strip():
            node = NamedNode(namespace + term.value[start:])
            sourced.append(replace(link, input=replace(link.input, source=node.value)))
            triples += [Triple(node, RDF.type, OWL.Class), Triple(node, RDFS.label, Literal(link.term))]
            if link.input.description:
                triples.append(Triple(node, RDFS.comment, Literal(link.input.description)))
    return one_identity_each(sourced), triples


def state(links: Iterable[Link], identity: NamedNode, ontology: Ontology, existing: StatedLinks) -> list[Stated]:
    """One triple for each linked source: the ontology's own, if it has one that says the same."""
    properties = ontology.instances(*PROPERTY_TYPES)
    no_classes = ontology.objects(RDF.type).keys() - ontology.instances(*CLASS_TYPES)
    stated = []
    for node, link in {NamedNode(link.source): link for link in links if link.source and link.iri}.items():
        predicate = predicate_of(link, identity)
        if predicate == OWL.equivalentClass and (node in no_classes or node in properties):
            predicate = SKOS.exactMatch
        own = (found.triple for found in existing.of.get(node.value, ()) if found.is_shown_by(link))
        stated += [Stated(link, next(own, Triple(node, predicate, NamedNode(str(link.iri)))))] * (
            link.iri != link.source
        )
    if shared := sum(item.link.close for item in stated):
        log.info("skos:closeMatch is used for %s whose entity another class has", counted(shared, "link"))
    return stated


def own_axioms(document: Document, catalog: Catalog) -> Iterator[Triple]:
    """What an ontology says of its own resources, to be saved beside its links.

    Its links are left to the saved list, where decisions change them, and entities stay as their sources have them.
    """
    links = {link.triple for some in StatedLinks(document.whole, catalog).of.values() for link in some}
    quads = without(document.whole, links).quads
    subjects = [node.value for node in {quad.subject for quad in quads} if isinstance(node, NamedNode)]
    known = {iri for iri, row in zip(subjects, catalog.rows(subjects), strict=True) if row is not None}

    def stored(term: Any) -> Any:
        return Literal(term.value) if isinstance(term, Literal) and term.datatype.value == SPELT_OUT_STRING else term

    for subject, predicate, value, _ in quads:
        # Our other words describe what a knowledge base keeps, and a file must not pass anything off as that.
        words = (predicate, value) if predicate == RDF.type else (predicate,)
        is_ours = any(str(word).startswith(f"<{OURS}vocabulary:") and word not in _EXPORTED for word in words)
        if not (is_ours or (isinstance(subject, NamedNode) and subject.value in known)):
            yield Triple(subject, predicate, stored(value))


def provenance_of(stated: Iterable[Stated], ontology: Ontology) -> Iterator[Triple]:
    """Annotations on each link, under the names that SSSOM gives them in OWL."""
    done, tool = annotations_on(ontology), f"denota {version('denota')}"
    for link, triple in ((item.link, item.triple) for item in stated):
        notes: dict[str, NamedNode | Literal] = {
            "confidence": Literal(str(round(link.confidence, 4)), datatype=XSD.double),
            "mapping_justification": NamedNode(BUILT_IN["semapv"] + justification(link)),
            "mapping_tool": Literal(f"{tool}, method {link.method}"),
        }
        if triple not in done and link.method != STATED:
            named = {NamedNode(BUILT_IN["sssom"] + name): value for name, value in notes.items()}
            yield from annotated(triple, named | {RDFS.comment: Literal(link.evidence)})


def enrichment(stated: Iterable[Stated], snapshot: Snapshot) -> Iterator[Triple]:
    """Each target's label, gloss, pictures, types and categories."""
    catalog, language = snapshot.catalog, snapshot.settings.language
    iris = sorted({str(item.link.iri) for item in stated})
    for iri, row in zip(iris, catalog.rows(iris), strict=True):
        if row is not None:
            texts = {RDFS.label: catalog.labels[row], RDFS.comment: catalog.gloss_of(row)}
            yield from (Triple(NamedNode(iri), p, Literal(t, language=language)) for p, t in texts.items() if t)
    written_as = dict.fromkeys(snapshot.settings.predicates("picture"), FOAF.depiction)
    written_as |= dict.fromkeys(snapshot.settings.predicates("broader"), _SUBJECT) | {RDF.type: RDF.type}
    for entity, predicate, value in facts_about(snapshot, iris):
        vacuous = value == SKOS.Concept or (isinstance(value, NamedNode) and value.value.startswith(_BUILT_IN))
        if predicate in written_as and not vacuous and (predicate != RDF.type or isinstance(value, NamedNode)):
            yield Triple(entity, written_as[predicate], value)


def declarations(added: Sequence[Triple], ontology: Ontology) -> Iterator[Triple]:
    """OWL 2 DL wants every property and class declared, and none as two kinds of property."""
    skos = PREFIXES["skos"].rstrip("#")
    imports = [node for nodes in ontology.objects(OWL.imports).values() for node in nodes]
    imports_skos = any(isinstance(node, NamedNode) and node.value.startswith(skos) for node in imports)

    def is_new(node: Any) -> bool:
        elsewhere = node.value.startswith(_BUILT_IN) or (imports_skos and node.value.startswith(skos))
        return not elsewhere and node not in ontology.objects(RDF.type)

    yield from declared(OWL.AnnotationProperty, *filter(is_new, {triple.predicate for triple in added}))
    for subject, predicate, value in added:
        if predicate in _EQUATING and is_new(value):
            yield from external(_EQUATING[predicate], value)
        elif predicate == RDF.type and is_new(value):
            yield from external(OWL.Class, value)
            yield from external(OWL.NamedIndividual, subject) if is_new(subject) else ()


def origin(name: str, ontology: Ontology) -> Triple:
    """Names the saved list, so that its reviews still hold when the export, under another name, is exported again."""
    return Triple(ontology.iri or mint("ontology", name), DN.linksFrom, Literal(name))
