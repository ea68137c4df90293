"""A table of entities, as statements."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pyoxigraph import Literal, NamedNode, Quad

from denota.errors import InputError
from denota.io.progress import counted, log
from denota.io.rows import cell_text
from denota.io.tables import Row, Table, read_table, whole_number
from denota.kg.iris import DN, FOAF, OURS, RDF, SKOS, XSD, as_iri, mint
from denota.kg.sources.ingest import Ingest
from denota.text import split_names

COLUMNS = {
    "id": ["id", "iri", "uri", "identifier", "entity id", "entity"],
    "name": ["name", "label", "title", "pref label", "entity name"],
    "aliases": ["aliases", "alias", "synonyms", "synonym", "alt labels", "alt label"],
    "glosses": ["glosses", "gloss", "descriptions", "description", "definitions", "definition"],
    "pictures": ["pictures", "picture", "images", "image", "photos", "photo"],
    "broader": ["broader", "parents", "parent"],
}
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d{1,18})?")
_OF_PICTURES = (DN.picture, FOAF.depiction)


def entity_iri(identifier: str, *scope: str) -> NamedNode:
    """An IRI stands for itself. Any other id gives the same IRI in every source of one `scope`."""
    iri = as_iri(identifier)
    return NamedNode(iri) if iri else mint("entity", *scope, identifier.strip().replace(" ", "_"))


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
    facts, namesakes = _Facts(table, {column for found in columns.values() for column in found}), _Namesakes()
    for row in table.rows:
        try:
            statements = list(_statements(ingest, row, columns, ids))
            statements += [Quad(quad.subject, *fact) for quad in statements[:1] for fact in facts.of(row)]
            yield from (
                statements if any(row.text(column).strip() for column in columns["id"]) else namesakes.apart(statements)
            )
        except ValueError as error:
            raise InputError(f"{ingest.path}, line {row.line}: {error}") from error
    if namesakes.count:
        log.warning(
            "%s has %s of an earlier row, each a further entity. Ids would say which rows are one",
            ingest.path,
            counted(namesakes.count, "row with the name", "rows with the name"),
        )


class _Facts:
    """A table's other columns. A header that is an IRI or a prefixed name is that predicate."""

    def __init__(self, table: Table, used: set[str]) -> None:
        self._columns = {}
        for column in (column for column in table.header if column not in used):
            texts = [row.text(column).strip() for row in table.rows]
            is_numeric = all(_NUMBER.fullmatch(text) for text in texts if text)
            named = None if column.startswith(("dn:", OURS)) else _as_node(column)
            self._columns[column] = named or mint("column", column), is_numeric

    def of(self, row: Row) -> Iterator[tuple[NamedNode, NamedNode | Literal]]:
        for column, (predicate, is_numeric) in self._columns.items():
            cell = row.cells.get(column)
            for text in filter(
                None, (cell_text(value).strip() for value in (cell if isinstance(cell, list) else [cell]))
            ):
                datatype = XSD.decimal if "." in text else XSD.integer
                yield predicate, Literal(text, datatype=datatype) if is_numeric else _as_node(text) or Literal(text)


class _Namesakes:
    """Rows with one name and no id are different things, unless they differ only in their pictures."""

    def __init__(self) -> None:
        self._senses: dict[object, dict[int, int]] = {}
        self.count = 0

    def apart(self, statements: list[Quad]) -> list[Quad]:
        if not statements:
            return []
        entity = statements[0].subject
        said = [quad for quad in statements[2:] if quad.subject == entity and quad.predicate not in _OF_PICTURES]
        senses = self._senses.setdefault(entity, {})
        is_new = bool(said) and hash(frozenset(said)) not in senses
        number = senses.setdefault(hash(frozenset(said)), len(senses) + 1) if said else 1
        if number == 1:
            return statements
        self.count += is_new
        other = NamedNode(f"{entity.value}_({number})")  # type: ignore[union-attr]
        return [Quad(other, quad.predicate, quad.object) if quad.subject == entity else quad for quad in statements]


def _as_node(text: str) -> NamedNode | None:
    with suppress(ValueError):
        return NamedNode(iri) if (iri := as_iri(text)) else None
    return None


def _statements(ingest: Ingest, row: Row, columns: dict[str, list[str]], ids: _Ids) -> Iterator[Quad]:
    def values(role: str, separators: str = "") -> list[str]:
        return [value for column in columns[role] for value in _values(row.cells.get(column), separators)]

    identifiers = values("id") + values("name")
    if not identifiers:
        ingest.skip(f"line {row.line}", "neither an id nor a name")
        return
    scope = [ingest.id_scope] if ingest.id_scope else []
    entity = entity_iri(identifiers[0], *scope)
    yield Quad(entity, RDF.type, SKOS.Concept)
    texts = {
        SKOS.prefLabel: values("name")[:1],
        SKOS.altLabel: values("name")[1:] + values("aliases", "|;\n"),
        SKOS.definition: values("glosses", "|"),
    }
    for predicate, written in texts.items():
        yield from (Quad(entity, predicate, Literal(text)) for text in written)
    for parent in values("broader", "|\n"):
        yield Quad(entity, SKOS.broader, entity_iri(ids.spelling(parent), *scope))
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
