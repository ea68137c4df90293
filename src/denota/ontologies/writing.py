"""Writing an ontology with further statements. Where the syntax allows, they are added to the original text."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pyoxigraph import BlankNode, Literal, Quad, RdfFormat, parse, serialize

from denota.errors import InputError
from denota.io.owl import OwlSyntax, from_rdf_xml, parse_xml, to_rdf_xml, xml_bytes
from denota.io.progress import counted
from denota.io.rdf_xml import RDF_TAG, XML_LANG
from denota.kg.iris import RDF, XSD
from denota.ontologies.ontology import SPELT_OUT_STRING, Ontology
from denota.ontologies.sssom import BUILT_IN
from denota.queries import PREFIXES

RDF_FORMATS: dict[str, RdfFormat | OwlSyntax] = {
    "rdfxml": RdfFormat.RDF_XML,
    "turtle": RdfFormat.TURTLE,
    "ntriples": RdfFormat.N_TRIPLES,
    "jsonld": RdfFormat.JSON_LD,
    "nquads": RdfFormat.N_QUADS,
    "trig": RdfFormat.TRIG,
    "ofn": "ofn",
    "owx": "owx",
}
_APPENDABLE = (RdfFormat.TURTLE, RdfFormat.N_TRIPLES, RdfFormat.N_QUADS, RdfFormat.TRIG)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_ontology(ontology: Ontology, added: Sequence[Quad], syntax: RdfFormat | OwlSyntax) -> bytes:
    if ontology.text and ontology.text[1] == syntax:
        original = ontology.text[0]
        if not added:
            return original
        if isinstance(syntax, RdfFormat) and syntax in _APPENDABLE:
            # Prefixes may be declared again anywhere, so the two parts do not depend on each other.
            return original + b"\n" + _serialised(added, syntax, ontology.prefixes)
        if syntax == RdfFormat.RDF_XML and (merged := _merged_xml(original, added, ontology.prefixes)):
            return merged
    quads = [*ontology.quads, *added]
    if isinstance(syntax, RdfFormat):
        return _serialised(quads, syntax, ontology.prefixes)
    rdf = _serialised(quads, RdfFormat.RDF_XML, {})
    written = from_rdf_xml(rdf, syntax, _used(quads, ontology.prefixes))
    _check_whole(rdf, written, syntax)
    return written


def _serialised(quads: Sequence[Quad], syntax: RdfFormat, prefixes: dict[str, str]) -> bytes:
    if not syntax.supports_datasets:
        quads = [Quad(quad.subject, quad.predicate, quad.object) for quad in quads]
    # Grouped by subject, with its types first, as people and tools expect. The sort keeps the order otherwise.
    first = {subject: at for at, subject in enumerate(dict.fromkeys(quad.subject for quad in quads))}
    ordered = sorted(dict.fromkeys(quads), key=lambda quad: (first[quad.subject], quad.predicate != RDF.type))
    prefixes = _used(ordered, prefixes)
    if syntax == RdfFormat.RDF_XML:
        prefixes.pop("", None)  # The writer declares namespaces without a prefix as it goes.
        for quad in ordered:
            if isinstance(quad.object, Literal) and _NOT_XML.search(quad.object.value):
                raise InputError(f"XML cannot hold the control character in {quad.object}; write Turtle instead")
    written = (serialize(ordered, format=syntax, prefixes=prefixes) or b"").rstrip() + b"\n"
    if syntax == RdfFormat.RDF_XML:
        written = written.replace(b"\r", b"&#13;")  # An XML parser would read a bare one as a line feed.
    return written.replace(SPELT_OUT_STRING.encode(), XSD.string.value.encode())


def _used(quads: Sequence[Quad], own: dict[str, str]) -> dict[str, str]:
    text = "".join(map(str, quads))
    by_iri = {iri: prefix for prefix, iri in reversed((PREFIXES | BUILT_IN).items()) if prefix not in own}
    by_iri |= {iri: prefix for prefix, iri in sorted(own.items())}
    return {prefix: iri for iri, prefix in sorted(by_iri.items()) if f"<{iri}" in text and prefix != "xml"}


def _merged_xml(original: bytes, added: Sequence[Quad], prefixes: dict[str, str]) -> bytes | None:
    from lxml import etree

    root = parse_xml(original, Path("the ontology"))
    if root.tag != f"{RDF_TAG}RDF":
        return None  # A document that is one description has no place for others.
    more = parse_xml(_serialised(added, RdfFormat.RDF_XML, prefixes), Path("the links"))
    for element in list(more):
        if root.get(XML_LANG):
            element.set(XML_LANG, "")
        root.append(element)
    new = {prefix: iri for prefix, iri in more.nsmap.items() if prefix not in root.nsmap}
    etree.cleanup_namespaces(root, top_nsmap=new, keep_ns_prefixes=[prefix for prefix in root.nsmap if prefix])
    return xml_bytes(root)


def _check_whole(rdf: bytes, written: bytes, syntax: OwlSyntax) -> None:
    """OWL's own syntaxes hold only axioms, and RDF that is no axiom would vanish without a word."""

    def shapes(content: bytes) -> Counter[frozenset[object]]:
        # As sets, since the two sides of a symmetric axiom may change places. Saying that a list is one adds nothing.
        triples = {quad.triple for quad in parse(content, RdfFormat.RDF_XML) if quad.object != RDF.List}
        return Counter(frozenset(term for term in triple if not isinstance(term, BlankNode)) for triple in triples)

    advice = "this syntax cannot hold all of the ontology, so write RDF/XML or Turtle"
    try:
        after = to_rdf_xml(written, syntax, Path("the export"), PREFIXES["dn"])[0]
    except InputError as error:
        raise InputError(f"{advice}. It would not be readable: {error}") from error
    if lost := shapes(rdf) - shapes(after):
        example = min(" ".join(sorted(map(str, shape))) for shape in lost)
        raise InputError(f"{advice}. It would lose {counted(lost.total(), 'statement')}, such as one with {example}")
