"""A document with its links, in any format."""

from collections.abc import Sequence

from pyoxigraph import NamedNode, Triple

from denota.errors import InputError
from denota.io.output import entity_columns, table_bytes
from denota.io.progress import counted, log
from denota.kg.iris import OWL, RDF, SKOS, mint, require_iri
from denota.kg.saved.outcomes import look_up
from denota.kg.saved.statements import predicate_of
from denota.kg.snapshot import Snapshot
from denota.ontologies import link_axioms
from denota.ontologies.alignment import write_alignment
from denota.ontologies.documents import Document, header, namespace_of
from denota.ontologies.ontology import Ontology, as_quads
from denota.ontologies.options import TABLE_FORMATS, AxiomOptions
from denota.ontologies.sssom import NO_LICENSE, write_sssom
from denota.ontologies.stated import StatedLinks, without
from denota.ontologies.writing import RDF_FORMATS, write_ontology
from denota.options import declared, refuse
from denota.records import Link


def check_options(options: AxiomOptions, format: str) -> None:
    applies = {"sssom": ("predicate", "license"), "alignment": ("base",)}
    others = declared(AxiomOptions).keys() - {"license"} if format in RDF_FORMATS else ()
    refuse(AxiomOptions, options, f"the format {format}", but=applies.get(format, others))


def links_bytes(
    snapshot: Snapshot, document: Document, links: Sequence[Link], format: str, options: AxiomOptions
) -> bytes:
    if format in TABLE_FORMATS:
        given = [{"term": link.term} | _source_column(link) | link.input.columns for link in links]
        results = [entity_columns(link, "relation", "confidence") | _evidence_column(link) for link in links]
        for result, link in zip(results, links, strict=True):
            result |= {name if ":" in name else f"entity_{name}": text for name, text in link.facts.items()}
        return table_bytes(document.table, given, results, format)
    ontology, target = document.ontology or Ontology(), mint("knowledge-base", snapshot.folder.name).value
    existing = StatedLinks(document.whole, snapshot.catalog)
    if format == "sssom":
        license = require_iri(options["license"] or NO_LICENSE)
        return write_sssom(
            document.name,
            _with_predicates(links, options, existing),
            ontology.prefixes,
            target,
            license,
            document.last_decision,
        )
    sourced, classes = link_axioms.as_classes(document.name, links, namespace_of(document.name, options["base"]))
    if format == "alignment":
        return write_alignment(sourced, (ontology.iri or mint("ontology", document.name)).value, target)
    if document.ontology is None:
        ontology = Ontology(as_quads([*header(document.name, options["base"]), *classes]))
    elif ontology.skipped and not options["links_only"]:
        raise InputError(
            f"{ontology.path}: the export would not be whole, since {counted(len(ontology.skipped), 'line')} "
            f"could not be read ({ontology.skipped[0]}). Mend the file, or write the links alone with --links-only"
        )
    overruled = existing.overruled(links)
    if overruled and options["links_only"]:
        log.warning("%s still states %s that a decision overrules", document.name, counted(len(overruled), "link"))
    ontology = without(ontology, overruled)
    added = _additions(snapshot, document, ontology, sourced, options, existing)
    if options["links_only"] and document.ontology and ontology.iri:
        module = NamedNode(ontology.iri.value.rstrip("/#") + "-links")
        head = [Triple(module, RDF.type, OWL.Ontology), Triple(module, OWL.imports, ontology.iri)]
        ontology = Ontology(as_quads(head), ontology.prefixes)
    elif options["links_only"]:
        if document.ontology:
            log.warning("%s declares no ontology IRI, so the module imports nothing", document.name)
        ontology = Ontology(as_quads(header(document.name, options["base"])), ontology.prefixes)
    return write_ontology(ontology, as_quads(added), RDF_FORMATS[format])


def _additions(
    snapshot: Snapshot,
    document: Document,
    ontology: Ontology,
    links: Sequence[Link],
    options: AxiomOptions,
    existing: StatedLinks,
) -> list[Triple]:
    whole = ontology.with_imports(document.imported)
    stated = link_axioms.state(links, NamedNode(require_iri(options["predicate"] or "owl:sameAs")), whole, existing)
    triples = [item.triple for item in stated]
    if options["provenance"]:
        triples += link_axioms.provenance_of(stated, whole)
    if options["enrich"]:
        triples += link_axioms.enrichment(stated, snapshot)
    if look_up(snapshot, "list", document.name) and not document.exported_from:
        triples.append(link_axioms.origin(document.name, ontology))
    there = {quad.triple for quad in whole.quads}
    triples = [triple for triple in triples if triple not in there]
    return [*triples, *(triple for triple in link_axioms.declarations(triples, whole) if triple not in there)]


def _with_predicates(
    links: Sequence[Link], options: AxiomOptions, existing: StatedLinks
) -> list[tuple[Link, NamedNode]]:
    identity = NamedNode(require_iri(options["predicate"])) if options["predicate"] else SKOS.exactMatch
    stated = link_axioms.state(links, identity, Ontology(), existing)
    weaker = {item.link.source: item.triple.predicate for item in stated if item.link.relation != "same"}
    return [(link, weaker.get(link.source) or predicate_of(link, identity)) for link in links if link.term.strip()]


def _evidence_column(link: Link) -> dict[str, str]:
    """A class's row says why, since its relation may depend on the other classes."""
    return {"entity_evidence": link.evidence} if link.source else {}


def _source_column(link: Link) -> dict[str, str]:
    return {"source": link.source} if link.source else {}
