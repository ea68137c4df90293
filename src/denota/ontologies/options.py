"""How a document is to be read, and how its links are to be exported."""

from collections.abc import Mapping
from typing import Annotated, TypedDict

from denota.options import Option, Place

# Each format, with the endings of a file's name that choose it. The first ending that fits wins.
FORMATS = {
    "rdfxml": (".owl", ".rdf", ".rdfs", ".xml"),
    "turtle": (".ttl", ".n3"),
    "ntriples": (".nt",),
    "jsonld": (".jsonld",),
    "nquads": (".nq",),
    "trig": (".trig",),
    "ofn": (".ofn",),
    "owx": (".owx",),
    "sssom": (".sssom.tsv",),
    "alignment": (".alignment.rdf", ".alignment.xml"),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx",),
    "jsonl": (".jsonl", ".ndjson"),
}
TABLE_FORMATS = ("csv", "tsv", "xlsx", "jsonl")
_PREDICATES = ("owl:sameAs", "skos:exactMatch", "owl:equivalentClass")
_IMPORT = "read an import from a file, or all that begin so from a folder"


class TableOptions(TypedDict, total=False):
    """for a table"""

    column: Annotated[str | None, Option(None, "the column that has the terms, by name or number")]
    description_column: Annotated[str | None, Option(None, "the column that describes each term", "COLUMN")]


class OntologyOptions(TypedDict, total=False):
    """for an ontology"""

    individuals: Annotated[bool, Option(False, "link its individuals too")]
    properties: Annotated[bool, Option(False, "link its properties too")]
    imports: Annotated[Mapping[str, Place], Option({}, _IMPORT, "IRI=PATH", flag="--import")]
    fetch_imports: Annotated[bool, Option(False, "download the other imports")]


class SightingOptions(TypedDict, total=False):
    """for objects in scenes, where FILE is a table of object, scene and count"""

    objects: Annotated[Place | None, Option(None, "further objects", "LIST")]
    scenes: Annotated[Place | None, Option(None, "further scenes", "LIST")]


class ReadOptions(TableOptions, OntologyOptions, SightingOptions, total=False):
    pass


class AxiomOptions(TypedDict, total=False):
    predicate: Annotated[str | None, Option(None, "for identity (default: owl:sameAs)", choices=_PREDICATES)]
    links_only: Annotated[bool, Option(False, "write a module that imports the ontology")]
    provenance: Annotated[bool, Option(False, "annotate each link with its confidence and method")]
    enrich: Annotated[bool, Option(False, "add each target's gloss, picture, types and categories")]
    base: Annotated[str | None, Option(None, "the namespace of the classes that are made for a list", "IRI")]
    license: Annotated[str | None, Option(None, "the licence of an SSSOM file", "IRI")]


class ReplaceOptions(TypedDict, total=False):
    force: Annotated[bool, Option(False, "replace the output even if it is not an earlier export")]


class FormatOptions(TypedDict, total=False):
    format: Annotated[str | None, Option(None, "default: by the output's ending, else turtle", choices=tuple(FORMATS))]


class OutputOptions(ReplaceOptions, FormatOptions, total=False):
    tags: Annotated[bool, Option(False, "the input is a batch to tag, even if it looks like a list")]
