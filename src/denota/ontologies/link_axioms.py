"""Links as statements that OWL tools accept, to be added to an ontology."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from pyoxigraph import Literal, NamedNode, Triple

from denota.io.progress import counted, log
from denota.kg.entities import facts_about
from denota.kg.iris import DN, FOAF, OWL, RDF, RDFS, RELATIONS, SKOS, XSD, Namespace, canonical, mint
from denota.kg.saved.links import identity_holders, term_iri
from denota.kg.snapshot import Snapshot
from denota.ontologies.ontology import Ontology, annotated, annotated_pairs, declared, external
from denota.ontologies.sssom import BUILT_IN, justification
from denota.ontologies.terms import CLASS_TYPES, PROPERTY_TYPES
from denota.queries import PREFIXES
from denota.records import Link

_IDENTITIES = (OWL.sameAs, SKOS.exactMatch, OWL.equivalentClass)
# What each makes of its object. These two are logical: they equate any two subjects that share an object.
_EQUATING = {OWL.sameAs: OWL.NamedIndividual, OWL.equivalentClass: OWL.Class}
_MAPPINGS = (*_IDENTITIES, SKOS.closeMatch, SKOS.broadMatch, SKOS.relatedMatch, SKOS.narrowMatch)
_BUILT_IN = tuple(PREFIXES[prefix] for prefix in ("owl", "rdf", "rdfs"))
_SUBJECT = Namespace("dct").subject


@dataclass(frozen=True)
class Stated:
    link: Link
    triple: Triple


def as_classes(name: str, links: Iterable[Link], namespace: str) -> tuple[list[Link], list[Triple]]:
    """The links with a source each, and the statements that make a class of each term that had none."""
    sourced, triples, start = [], [], len(mint("term", name).value) + 1
    for link in links:
        if link.source:
            sourced.append(link)
        elif link.term.strip():
            node = NamedNode(namespace + term_iri(name, link.input).value[start:])
            sourced.append(replace(link, input=replace(link.input, source=node.value)))
            triples += [Triple(node, RDF.type, OWL.Class), Triple(node, RDFS.label, Literal(link.term))]
            if link.input.description:
                triples.append(Triple(node, RDFS.comment, Literal(link.input.description)))
    return sourced, triples


def state(links: Iterable[Link], identity: NamedNode, ontology: Ontology, snapshot: Snapshot | None) -> list[Stated]:
    """One triple for each linked source. Links that the ontology has already come first, and are never contradicted."""
    existing: dict[tuple[Any, Any], Triple] = {
        (subject, canonical(target.value)): Triple(subject, predicate, target)
        for predicate in reversed(_MAPPINGS)
        for subject, targets in ontology.objects(predicate).items()
        for target in targets
        if isinstance(target, NamedNode)
    }
    claims = [pair for pair, triple in existing.items() if triple.predicate in _IDENTITIES]
    rows = snapshot.catalog.rows([iri for _, iri in claims]) if snapshot else [None] * len(claims)
    settled = {subject for (subject, _), row in zip(claims, rows, strict=True) if row is not None}
    taken = {iri for (_, iri), triple in existing.items() if triple.predicate in _EQUATING}

    by_source = {NamedNode(link.source): link for link in links if link.source and link.iri not in (None, link.source)}
    stated = [
        Stated(link, existing[node, link.iri]) for node, link in by_source.items() if (node, link.iri) in existing
    ]
    new = {node: link for node, link in by_source.items() if (node, link.iri) not in existing}
    if kept := [link.term for node, link in new.items() if node in settled]:
        log.warning("Left as they are, since the ontology links them to other entities: %s", ", ".join(kept[:10]))
    new = {node: link for node, link in new.items() if node not in settled}
    holders, properties = identity_holders(new.values()), ontology.instances(*PROPERTY_TYPES)
    no_classes = ontology.objects(RDF.type).keys() - ontology.instances(*CLASS_TYPES)
    for node, link in new.items():
        predicate = identity if link.relation == "same" else RELATIONS[str(link.relation)]
        if predicate == OWL.equivalentClass and (node in no_classes or node in properties):
            predicate = SKOS.exactMatch
        if predicate in _EQUATING and (link.iri in taken or holders[str(link.iri)] is not link):
            predicate = SKOS.closeMatch
        stated.append(Stated(link, Triple(node, predicate, NamedNode(str(link.iri)))))
    if shared := sum(item.triple.predicate == SKOS.closeMatch for item in stated):
        log.info("skos:closeMatch is used for %s whose entity another class has", counted(shared, "link"))
    return stated


def provenance_of(stated: Iterable[Stated], ontology: Ontology) -> Iterator[Triple]:
    """Annotations on each link, under the names that SSSOM gives them in OWL."""
    done, tool = annotated_pairs(ontology), f"denota {version('denota')}"
    for link, triple in ((item.link, item.triple) for item in stated):
        notes: dict[str, NamedNode | Literal] = {
            "confidence": Literal(str(round(link.confidence, 4)), datatype=XSD.double),
            "mapping_justification": NamedNode(BUILT_IN["semapv"] + justification(link)),
            "mapping_tool": Literal(f"{tool}, method {link.method}"),
        }
        if (triple.subject, triple.object) not in done:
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
