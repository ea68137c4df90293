"""Whatever a user brings to be linked, as terms: a list, a table, an ontology, sightings or a knowledge base."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, NamedNode, Triple

from denota.errors import InputError
from denota.io.syntaxes import is_rdf_file
from denota.io.tables import Table, read_table
from denota.io.term_tables import read_list_or_table, read_terms, terms_in
from denota.kg.entities import entity_terms
from denota.kg.iris import DN, OWL, RDF, mint
from denota.kg.outline import Outline
from denota.kg.saved.collections import Collection
from denota.kg.saved.items import name_by_content
from denota.kg.settings import Settings
from denota.kg.snapshot import Snapshot
from denota.kg.store.manifest import FILE_NAME
from denota.ontologies import scenes
from denota.ontologies.imports import read_imports
from denota.ontologies.ontology import Ontology, as_quads, from_graph, is_graph, read_ontology
from denota.ontologies.options import OntologyOptions, ReadOptions, SightingOptions, TableOptions
from denota.ontologies.terms import linkable, ontology_terms
from denota.options import Place, completed, declared, refuse
from denota.records import Term


@dataclass
class Document:
    name: str
    groups: list[list[Term]]  # Each is linked as one list.
    ontology: Ontology | None = None
    imported: Sequence[Ontology] = ()
    table: Table | None = None  # With one row for each term.
    outline: Outline | None = None  # Of the terms' resources, where there is an ontology or knowledge base to match.
    saved_as: Collection | None = None  # What is to be recorded of its origin.
    attachments: dict[str, bytes] = field(default_factory=dict)
    # Once it is linked: the times of the last change to its list, and of the last decision, that its links show.
    version: str = ""
    last_decision: str = ""

    @cached_property
    def whole(self) -> Ontology:
        """The ontology with its imports. It is empty for any other document."""
        return (self.ontology or Ontology()).with_imports(self.imported)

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
    if isinstance(source := as_read(source), Ontology) and base:
        raise InputError("the option base does not apply to an ontology, whose classes keep their IRIs")
    if isinstance(source, Ontology):
        return _of_ontology(source, name or (source.path.name if source.path else None), settings, options)
    path = None if source is None else Path(source)
    if options["objects"] or options["scenes"] or path is None:
        table = read_table(path, [name for names in scenes.COLUMNS for name in names]) if path else None
        return _of_sightings(table, name, settings, options, base)
    name = name or (None if str(path) == "-" else path.resolve().name if path.is_dir() else path.name)
    if (path / FILE_NAME).exists():
        refuse(ReadOptions, options, "a knowledge base")
        return knowledge_base_document(Snapshot.open(path), str(name), settings.language)
    refuse(ReadOptions, options, "a list or table", but=declared(TableOptions))
    column, described = options["column"], options["description_column"]
    found = read_list_or_table(path, column, described, [*scenes.SCENE_COLUMNS, *scenes.COUNT_COLUMNS])
    if not isinstance(found, Table):
        return Document(list_name(name, found), [found])
    if not column and scenes.is_count_table(found):
        return _of_sightings(found, name, settings, options, base)
    terms = terms_in(found, column, described)
    # A lone column with no header is a list.
    return Document(list_name(name, terms), [terms], table=found if found.has_header or found.header[1:] else None)


def list_name(given: str | None, terms: Sequence[Term]) -> str:
    return given or name_by_content("terms", [term.text for term in terms])


def as_read(source: Any) -> Any:
    """An `Ontology` for a graph or a file that has one. Anything else stays as it is."""
    if is_graph(source):
        return from_graph(source)
    return read_ontology(Path(source)) if isinstance(source, str | PathLike) and is_rdf_file(Path(source)) else source


def knowledge_base_document(snapshot: Snapshot, name: str, language: str) -> Document:
    terms = entity_terms(snapshot, language)
    return Document(name, [terms], outline=Outline(snapshot.store, snapshot.settings, _sources(terms), snapshot))


def read_background(path: Place, settings: Settings) -> Outline:
    if (Path(path) / FILE_NAME).exists():
        snapshot = Snapshot.open(Path(path))
        iris = [snapshot.catalog.iris[entity] for entity in range(snapshot.catalog.entity_count)]
        return Outline(snapshot.store, snapshot.settings, iris, snapshot)
    ontology = read_ontology(Path(path))
    return Outline(ontology.store, settings, [node.value for node in linkable(ontology, settings, properties=True)])


def _sources(terms: Sequence[Term]) -> list[str]:
    return [str(term.source) for term in terms]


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
    nodes = linkable(whole, settings, individuals=options["individuals"], properties=options["properties"])
    terms = ontology_terms(whole, settings, nodes)
    if not terms:
        advice = "" if options["individuals"] and options["properties"] else "; try --individuals or --properties"
        raise InputError(f"{ontology.path or 'the graph'}: it has no classes or concepts to link{advice}")
    name = name or (ontology.iri.value if ontology.iri else list_name(None, terms))
    if whole.has(DN.Object, RDF.type, OWL.Class) or whole.has(DN.Scene, RDF.type, OWL.Class):
        return Document(name, scenes.with_company(whole, terms), ontology, imported)  # Lists, with nothing to match.
    return Document(name, [terms], ontology, imported, outline=Outline(whole.store, settings, _sources(terms)))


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
