"""The RDF terms that denota writes. `ontologies/vocabulary.ttl` defines them."""

import re
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode

from denota.queries import PREFIXES

OURS = "urn:denota:"
KEPT_PICTURE = re.compile(r"(pictures|tagged)/[0-9a-f]{2}/[0-9a-f]{32}\.[a-z]{3,4}")  # Every `dn:file` that we write.


class Namespace:
    def __init__(self, prefix: str) -> None:
        self._base = PREFIXES[prefix]

    def __getattr__(self, name: str) -> NamedNode:
        node = vars(self)[name] = NamedNode(self._base + name)
        return node


DN = Namespace("dn")
FOAF = Namespace("foaf")
OWL = Namespace("owl")
RDF = Namespace("rdf")
RDFS = Namespace("rdfs")
SKOS = Namespace("skos")
XSD = Namespace("xsd")

RELATIONS = {"same": OWL.sameAs, "broader": SKOS.broadMatch, "related": SKOS.relatedMatch}


def mint(kind: str, *parts: str) -> NamedNode:
    """The IRI of something that denota made, such as `urn:denota:term:objects.txt:chair`."""
    return NamedNode(OURS + ":".join([kind, *(quote(part, safe="") for part in parts)]))


def decimal(number: float) -> Literal:
    return Literal(f"{number:.4f}", datatype=XSD.decimal)
