"""Whatever a user brings to be linked, as terms: a list, a table, an ontology, sightings or a knowledge base."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, NamedNode, Triple

from denota.errors import InputError
from denota.io.inputs import DESCRIPTION_COLUMNS, TERM_COLUMNS, read_terms, terms_in
from denota.io.tables import TABLES, Table, read_table
from denota.kg.entities import entity_terms
from denota.kg.iris import DN, OWL, RDF, mint
from denota.kg.saved.links import list_name
from denota.kg.settings import Settings
from denota.kg.snapshot import Snapshot
from denota.kg.store.manifest import FILE_NAME
from denota.ontologies import scenes
from denota.ontologies.imports import read_imports
from denota.ontologies.ontology import Ontology, as_quads, from_graph, is_graph, is_ontology_file, read_ontology
from denota.ontologies.options import OntologyOptions, ReadOptions, SightingOptions, TableOptions
from denota.ontologies.terms import ontology_terms
from denota.options import completed, declared, refuse
from denota.records import Term


@dataclass
class Document:
    name: str
    groups: list[list[Term]]  # Each is linked as one list.
    ontology: Ontology | None = None
    imported: Sequence[Ontology] = ()
    table: Table | None = None  # With one row for each term.

    @property
    def terms(self) -> list[Term]:
        return [term for group in self.groups for term in group]

    @property
    def exported_from(self) -> str | None:
        """The saved list that an earlier export took its links from."""
        values = (
            (value for found in self.ontology.objects(DN.linksFrom).values() for value in found)
            if self.ontology
            else ()
        )
        return min((value.value for value in values if isinstance(value, Literal)), default=None)


def read_document(
    source: Any, settings: Settings, options: ReadOptions, name: str | None = None, base: str | None = None
) -> Document:
    """`source` is a path, `-` for standard input, a graph, or None where `options` name objects and scenes."""
    options = completed(ReadOptions, options)
    if base and (is_graph(source) or (source and is_ontology_file(Path(source)))):
        raise InputError("the option base does not apply to an ontology, whose classes keep their IRIs")
    if is_graph(source):
        return _of_ontology(from_graph(source), name, settings, options)
    path = None if source is None else Path(source)
    if options["objects"] or options["scenes"] or path is None:
        table = read_table(path, [name for names in scenes.COLUMNS for name in names]) if path else None
        return _of_sightings(table, name, settings, options, base)
    name = name or (None if str(path) == "-" else path.resolve().name if path.is_dir() else path.name)
    if (path / FILE_NAME).exists():
        refuse(ReadOptions, options, "a knowledge base")
        return Document(str(name), [entity_terms(Snapshot.open(path), settings.language)])
    if is_ontology_file(path):
        return _of_ontology(read_ontology(path), name, settings, options)
    refuse(ReadOptions, options, "a list or table", but=declared(TableOptions))
    if path.suffix.lower() not in TABLES:
        terms = read_terms(path, options["column"], options["description_column"])
        return Document(list_name(name, terms), [terms])
    known = [options["column"]] if options["column"] else [*TERM_COLUMNS, *scenes.SCENE_COLUMNS, *scenes.COUNT_COLUMNS]
    table = read_table(path, [*known, *DESCRIPTION_COLUMNS])
    if not options["column"] and scenes.is_count_table(table):
        return _of_sightings(table, name, settings, options, base)
    terms = terms_in(table, options["column"], options["description_column"])
    return Document(str(name), [terms], table=table if len(table.rows) == len(terms) else None)


def namespace_of(name: str, base: str | None) -> str:
    """Where the classes of an ontology that denota makes are named."""
    if base is None:
        return f"{mint('term', name).value}:"
    try:
        return NamedNode(base).value + ("" if base.endswith(("#", "/", ":", "_")) else "#")
    except ValueError as error:
        raise InputError(f"the base {base!r} is not an IRI such as http://example.org/things#: {error}") from error


def header(name: str, base: str | None) -> Iterator[Triple]:
    yield Triple(NamedNode(base.rstrip("#")) if base else mint("ontology", name), RDF.type, OWL.Ontology)


def _of_ontology(ontology: Ontology, name: str | None, settings: Settings, options: ReadOptions) -> Document:
    refuse(ReadOptions, options, "an ontology", but=declared(OntologyOptions))
    imported = read_imports(ontology, options["imports"], options["fetch_imports"])
    whole = ontology.with_imports(imported)
    terms = ontology_terms(whole, settings, individuals=options["individuals"], properties=options["properties"])
    if not terms:
        advice = "" if options["individuals"] and options["properties"] else "; try --individuals or --properties"
        raise InputError(f"{ontology.path or 'the graph'}: it has no classes or concepts to link{advice}")
    name = name or (ontology.iri.value if ontology.iri else list_name(None, terms))
    return Document(name, scenes.with_company(whole, terms), ontology, imported)


def _of_sightings(
    table: Table | None, name: str | None, settings: Settings, options: ReadOptions, base: str | None
) -> Document:
    refuse(ReadOptions, options, "objects and scenes", but=declared(SightingOptions))
    first = table.path if table else options["objects"] or options["scenes"]
    if first is None:
        raise InputError("give a file, or the name of a saved list")
    sightings, name = scenes.sightings_in(table) if table else scenes.Sightings(), name or Path(first).name
    for names, listed in ((sightings.objects, options["objects"]), (sightings.scenes, options["scenes"])):
        names += [
            sightings.spelling(term.text) for term in (read_terms(Path(listed)) if listed else ()) if term.text.strip()
        ]
    namespace = namespace_of(name, base)
    statements = [*header(name, base), *scenes.scene_statements(sightings, namespace)]
    return _of_ontology(Ontology(as_quads(statements), path=Path(first)), name, settings, completed(ReadOptions, {}))
