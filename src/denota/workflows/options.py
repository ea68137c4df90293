"""How links and tags are to be exported."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from denota.errors import InputError

T = TypeVar("T")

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
    "jsonl": (".jsonl", ".ndjson"),
}
TABLE_FORMATS = ("csv", "tsv", "jsonl")
PREDICATES = ("owl:sameAs", "skos:exactMatch", "owl:equivalentClass")


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    predicate: str | None = None  # For identity. By default owl:sameAs, and in SSSOM skos:exactMatch.
    links_only: bool = False  # A module that imports the ontology, in place of the ontology itself.
    provenance: bool = False
    enrich: bool = False
    base: str | None = None  # The namespace of the classes that are made for a list.
    license: str | None = None  # Of an SSSOM file.

    def __post_init__(self) -> None:
        if self.predicate not in (None, *PREDICATES):
            raise InputError(f"the predicate must be one of {', '.join(PREDICATES)}")


def take(kind: type[T], options: dict[str, Any]) -> T:
    """Remove from `options` those that belong to the dataclass `kind`, and make one of them."""
    return kind(**{field.name: options.pop(field.name) for field in fields(kind) if field.name in options})  # type: ignore[arg-type]
