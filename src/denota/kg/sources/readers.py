"""Sources as statements: an entity table, an RDF file, or a folder with a subfolder of pictures for each entity."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from denota.errors import InputError
from denota.io.pictures import files_below, is_picture
from denota.io.syntaxes import read_quads
from denota.io.tables import Row, read_table, whole_number
from denota.kg.iris import DN, FOAF, RDF, SKOS, as_iri, canonical, mint
from denota.kg.sources.ingest import Ingest, local_iri
from denota.text import split_names

COLUMNS = {
    "id": ["id", "iri", "uri", "identifier", "entity id", "entity"],
    "name": ["name", "label", "title", "pref label", "entity name"],
    "aliases": ["aliases", "alias", "synonyms", "synonym", "alt labels", "alt label"],
    "glosses": ["glosses", "gloss", "descriptions", "description", "definitions", "definition"],
    "pictures": ["pictures", "picture", "images", "image", "photos", "photo"],
    "broader": ["broader", "parents", "parent"],
}


def entity_iri(identifier: str) -> NamedNode:
    """An IRI stands for itself. Any other id gives the same IRI in every source, so that sources can meet."""
    iri = as_iri(identifier)
    return NamedNode(iri) if iri else mint("entity", identifier.strip().replace(" ", "_"))


class _Ids:
    """A column with gaps comes out of pandas as floats, so a row's parent may be `2.0` where that one's id is `2`."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._written = set(ids)

    def spelling(self, reference: str) -> str:
        number = None if reference in self._written or reference.isdigit() else whole_number(reference)
        return str(number) if number is not None and str(number) in self._written else reference


def read_entity_table(ingest: Ingest) -> Iterator[Quad]:
    table = read_table(ingest.path, [name for names in COLUMNS.values() for name in names])
    table.require([*COLUMNS["name"][:1], *COLUMNS["id"], *COLUMNS["name"]], "An entity table needs one of the two.")
    columns = {role: table.columns(names) for role, names in COLUMNS.items()}
    ids = _Ids(row.text(column).strip() for column in columns["id"][:1] for row in table.rows)
    for row in table.rows:
        try:
            yield from _statements(ingest, row, columns, ids)
        except ValueError as error:
            raise InputError(f"{ingest.path}, line {row.line}: {error}") from error


def _statements(ingest: Ingest, row: Row, columns: dict[str, list[str]], ids: _Ids) -> Iterator[Quad]:
    def values(role: str, separators: str = "") -> list[str]:
        return [value for column in columns[role] for value in _values(row.cells.get(column), separators)]

    identifiers = values("id") + values("name")
    if not identifiers:
        ingest.skip(f"line {row.line}", "neither an id nor a name")
        return
    entity = entity_iri(identifiers[0])
    yield Quad(entity, RDF.type, SKOS.Concept)
    texts = {
        SKOS.prefLabel: values("name")[:1],
        SKOS.altLabel: values("name")[1:] + values("aliases", "|;\n"),
        SKOS.definition: values("glosses", "|"),
    }
    for predicate, written in texts.items():
        yield from (Quad(entity, predicate, Literal(text)) for text in written)
    for parent in values("broader", "|\n"):
        yield Quad(entity, SKOS.broader, entity_iri(ids.spelling(parent)))
    for picture in values("pictures", "|;\n"):
        if "://" in picture:
            ingest.skip(f"line {row.line}", f"{picture} is not downloaded; give a file beside the table")
            yield Quad(entity, FOAF.depiction, Literal(picture))
        else:
            yield from ingest.picture(entity, Path(picture.replace("\\", "/")))


def _values(cell: object, separators: str = "") -> list[str]:
    if isinstance(cell, list):
        return [value for item in cell for value in _values(item)]
    if isinstance(cell, dict):
        raise ValueError("a value must be text or a list of texts, not an object")
    text = "" if cell is None else str(cell)
    if not separators:
        return [text.strip()] if text.strip() else []
    return [name for part in text.split("|") for name in split_names(part, separators)]


# Looking at a statement's text is much cheaper than looking at each of its terms, and few statements need work.
_NEEDS_WORK = re.compile(r"%|<file:|_:|<https://dbpedia")


def read_rdf(ingest: Ingest) -> Iterator[Quad]:
    path = ingest.path.parent.resolve() / ingest.path.name
    folder = path.parent.as_uri().rstrip("/") + "/"
    picture_predicates = set(ingest.settings.predicates("picture"))
    blank_nodes: dict[BlankNode, BlankNode] = {}

    def tidy(term: Any) -> Any:
        if isinstance(term, BlankNode):  # Numbered in order, so that the same file always gives the same statements.
            return blank_nodes.setdefault(term, BlankNode(f"b{len(blank_nodes)}"))
        if not isinstance(term, NamedNode):
            return term
        if term.value.startswith("file:"):
            inside = term.value.startswith(folder)
            return local_iri(term.value.removeprefix(folder) if inside else term.value.rpartition("/")[2])
        return NamedNode(canonical(term.value))

    for quad in read_quads(ingest.path, path.as_uri(), ingest.skip):
        if quad.predicate in picture_predicates and (file := _local_file(quad.object, path.parent)):
            if isinstance(quad.subject, NamedNode):
                yield from ingest.picture(tidy(quad.subject), file, quad.predicate)
        elif quad.predicate == DN.file:  # It would make any file on this machine pass for a picture.
            ingest.skip(str(quad.subject), "only denota says where it keeps a picture; use foaf:depiction")
        elif _NEEDS_WORK.search(str(quad)):
            yield Quad(tidy(quad.subject), tidy(quad.predicate), tidy(quad.object), tidy(quad.graph_name))
        else:
            yield quad


def _local_file(picture: object, folder: Path) -> Path | None:
    if isinstance(picture, NamedNode) and picture.value.startswith("file:"):
        file = Path(url2pathname(urlsplit(picture.value).path))
        return file.relative_to(folder) if file.is_relative_to(folder) else file
    if isinstance(picture, Literal) and "://" not in picture.value and is_picture(Path(picture.value)):
        return Path(picture.value)
    return None


def read_picture_folder(ingest: Ingest) -> Iterator[Quad]:
    for file in filter(is_picture, files_below(ingest.path)):
        relative = file.relative_to(ingest.path)
        if len(relative.parts) == 1:
            ingest.skip(f"picture {relative}", "not in a subfolder, so it belongs to no entity")
            continue
        # No label is stated: the id serves as one, unless a table with the same id gives a better one.
        entity = entity_iri(file.parent.name)
        yield Quad(entity, RDF.type, SKOS.Concept)
        yield from ingest.picture(entity, relative)
