"""Every SPARQL query that denota runs, as a `.rq` file, and the binding of values into them.

`$name` in a file is a slot. Only RDF terms can fill one, and they write themselves out escaped, so no value can
change the query around it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import cast

from pyoxigraph import Literal, NamedNode, QuerySolution, QuerySolutions, Store

from denota.io.progress import batches
from denota.text import primary_language

PREFIXES = {
    "dn": "urn:denota:vocabulary:",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "dbr": "http://dbpedia.org/resource/",
    "dbc": "http://dbpedia.org/resource/Category:",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dct": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "obo": "http://purl.obolibrary.org/obo/",
    "oboInOwl": "http://www.geneontology.org/formats/oboInOwl#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "schema": "http://schema.org/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "skosxl": "http://www.w3.org/2008/05/skos-xl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}
BATCH = 5000


@dataclass(frozen=True)
class AnyOf:
    """A property path that matches any of these predicates."""

    predicates: tuple[NamedNode, ...]

    def __str__(self) -> str:
        return "(" + ("|".join(map(str, self.predicates)) or "dn:nothing") + ")"


@dataclass(frozen=True)
class Pattern:
    """SPARQL that is meant to be SPARQL: one of our files, or a pattern that the user wrote as such."""

    text: str

    def __str__(self) -> str:
        return self.text


Value = NamedNode | Literal | AnyOf | Pattern | Sequence[NamedNode | Literal]


def bind(query: str, /, **values: Value) -> str:
    """The text of the query called `query`, with its slots filled."""
    return _template(query).substitute({slot: _written(value) for slot, value in values.items()})


def select(store: Store, query: str, /, **values: Value) -> QuerySolutions:
    return cast(QuerySolutions, store.query(bind(query, **values), prefixes=PREFIXES))


def select_for(store: Store, query: str, iris: Iterable[str], /, **values: Value) -> Iterator[QuerySolution]:
    """Run a query over many resources, which fill its `$iris` slot a batch at a time."""
    for batch in batches(iris, BATCH):
        yield from select(store, query, iris=list(map(NamedNode, batch)), **values)


def language_filter(language: str, variable: str = "text") -> Pattern:
    """A FILTER that keeps a variable's value where `text.in_language` would."""
    return Pattern(
        bind("build/in_language", text=Pattern(f"?{variable}"), language=Literal(primary_language(language)))
    )


def carried() -> Pattern:
    """From a ?node to the ?text that it carries."""
    return Pattern(bind("build/carried"))


def _written(value: Value) -> str:
    if isinstance(value, list):
        return " ".join(map(_written, value))
    if not isinstance(value, NamedNode | Literal | AnyOf | Pattern):
        raise TypeError(f"only RDF terms can be bound into a query, not {type(value).__name__}")
    return str(value)


@cache
def _template(query: str) -> Template:
    return Template(Path(__file__).parent.joinpath(f"{query}.rq").read_text(encoding="utf-8"))
