"""A table of entities as a source: one row for each entity, or several rows with the same id."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Quad

from denota.errors import InputError
from denota.kg.iris import as_iri
from denota.kg.sources.intake import Intake
from denota.kg.vocabulary import FOAF, RDF, SKOS, mint
from denota.tables import Row, read_table, whole_number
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


def read_entity_table(intake: Intake) -> Iterator[Quad]:
    table = read_table(intake.path, [name for names in COLUMNS.values() for name in names])
    table.require([*COLUMNS["name"][:1], *COLUMNS["id"], *COLUMNS["name"]], "An entity table needs one of the two.")
    columns = {role: table.columns(names) for role, names in COLUMNS.items()}
    ids = _Ids(row.text(column).strip() for column in columns["id"][:1] for row in table.rows)
    for row in table.rows:
        try:
            yield from _statements(intake, row, columns, ids)
        except ValueError as error:
            raise InputError(f"{intake.path}, line {row.line}: {error}") from error


def _statements(intake: Intake, row: Row, columns: dict[str, list[str]], ids: _Ids) -> Iterator[Quad]:
    def values(role: str, separators: str = "") -> list[str]:
        return [value for column in columns[role] for value in _values(row.cells.get(column), separators)]

    identifiers = values("id") + values("name")
    if not identifiers:
        intake.skip(f"line {row.line}", "neither an id nor a name")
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
            intake.skip(f"line {row.line}", f"{picture} is not downloaded; give a file beside the table")
            yield Quad(entity, FOAF.depiction, Literal(picture))
        else:
            yield from intake.picture(entity, Path(picture.replace("\\", "/")))


def _values(cell: object, separators: str = "") -> list[str]:
    if isinstance(cell, list):
        return [value for item in cell for value in _values(item)]
    if isinstance(cell, dict):
        raise ValueError("a value must be text or a list of texts, not an object")
    text = "" if cell is None else str(cell)
    if not separators:
        return [text.strip()] if text.strip() else []
    return [name for part in text.split("|") for name in split_names(part, separators)]
