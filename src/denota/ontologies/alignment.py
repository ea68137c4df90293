"""The Alignment format of the Ontology Alignment Evaluation Initiative."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from pyoxigraph import NamedNode

from denota.errors import InputError
from denota.io.owl import parse_xml, xml_bytes
from denota.io.progress import counted, log
from denota.io.rdf_xml import RDF_TAG
from denota.io.syntaxes import read_head, read_whole, syntax_suffix
from denota.kg.iris import XSD
from denota.ontologies.mappings import Mapping, confidence_in
from denota.queries import PREFIXES
from denota.records import Link, Term

# The format's page ends this with `#`, but MELT, AML and OntoAligner do not. Both are read.
_NAMESPACE = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment"
_SIGNS = {"same": "=", "broader": "<"}
_RELATIONS = {
    "=": "same",
    "<": "broader",
    "InstanceOf": "broader",
    ">": "narrower",
    "HasInstance": "narrower",
    "%": "same",
}


def write_alignment(links: Iterable[Link], source: str, target: str) -> bytes:
    """The links must have sources. The format has no sign for related, so those links are left out."""
    from lxml.builder import ElementMaker

    make = ElementMaker(namespace=_NAMESPACE, nsmap={None: _NAMESPACE, "rdf": PREFIXES["rdf"]})
    linked = {link.source: link for link in links if link.iri}.values()
    cells = [
        make.Cell(
            make.entity1({f"{RDF_TAG}resource": link.source}),
            make.entity2({f"{RDF_TAG}resource": link.iri}),
            make.relation(_SIGNS[link.relation]),
            make.measure(str(round(link.confidence, 4)), {f"{RDF_TAG}datatype": XSD.float.value}),
        )
        for link in linked
        if link.relation in _SIGNS
    ]
    if len(cells) < len(linked):
        log.warning("Left out %s, which this format cannot state", counted(len(linked) - len(cells), "related link"))
    sides = [
        make(f"onto{side}", make.Ontology({f"{RDF_TAG}about": iri})) for side, iri in enumerate((source, target), 1)
    ]
    alignment = make.Alignment(make.xml("yes"), make.level("0"), make.type("**"), *sides, *map(make.map, cells))
    return xml_bytes(make(f"{RDF_TAG}RDF", alignment), indent=True)


def is_alignment(path: Path) -> bool:
    return syntax_suffix(path) in (".rdf", ".xml", ".owl") and _NAMESPACE.encode() in read_head(path)


def read_alignment(path: Path) -> list[Mapping]:
    mappings, unknown = [], []
    for cell in parse_xml(read_whole(path), path).iter("{*}Cell"):
        sign = re.sub(r"\s", "", cell.findtext("{*}relation") or "=")
        try:
            source, target = (_entity(cell.find(f"{{*}}entity{side}")) for side in (1, 2))
            confidence = confidence_in(cell.findtext("{*}measure"))
        except ValueError as error:
            raise InputError(f"{path}, line {cell.sourceline}: {error}") from error
        if sign in _RELATIONS:
            # A reference alignment has a measure of 1, and a matcher's mostly has less.
            mappings.append(
                Mapping(Term("", source), target, _RELATIONS[sign], confidence, sign == "%", is_guess=confidence < 1)
            )
        else:
            unknown.append(sign)
    if unknown:
        log.warning("Left out %s with the relation %s", counted(len(unknown), "cell"), " ".join(sorted(set(unknown))))
    return mappings


def _entity(element: Any) -> str:
    if element is None or not (iri := element.get(f"{RDF_TAG}resource")):
        raise ValueError("a Cell needs entity1 and entity2, each with rdf:resource")
    return NamedNode(iri if ":" in iri else urljoin(element.base or "", iri)).value
