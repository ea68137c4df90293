"""A document as a saved list: its name, the decisions that apply to its links, and saving it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from denota.errors import InputError
from denota.io.files import relative_to
from denota.io.progress import log
from denota.io.syntaxes import is_rdf_file
from denota.kg.saved import collections
from denota.kg.saved.collections import Collection, Kind, Row
from denota.kg.saved.database import reading
from denota.kg.saved.identities import one_identity_each
from denota.kg.saved.items import Item, term_items, with_its_row
from denota.kg.saved.outcomes import Standing, look_up
from denota.kg.saved.privacy import has_other_columns, public
from denota.kg.saved.reviews import NO_REVIEW
from denota.kg.saved.saving import name_for, save
from denota.kg.snapshot import Snapshot
from denota.linking.options import LinkOptions
from denota.linking.precedents import Precedents
from denota.linking.terms.methods import Decided
from denota.ontologies.documents import Document, read_document
from denota.ontologies.options import ReadOptions
from denota.options import set_in
from denota.records import Link

# With one of these, a precedent's entity might not be allowed.
_CONSTRAINTS = ("method", "kind", "type", "where", "injective", "candidates_only", "match")


def open_document(snapshot: Snapshot, source: Any, options: Any, base: str | None = None) -> Document:
    """As `read_document`, under the name that its file was saved as, or under one that no other file has."""
    document = read_document(source, snapshot.settings, options, options.get("name"), base)
    path = Path(source) if isinstance(source, str | PathLike) and str(source) != "-" else None
    if path and not options.get("name"):
        items = [Item("", "", term.text, source=term.source) for term in document.terms]
        if (name := name_for(snapshot, "list", path, items)) != document.name:
            log.info("%s is the list %s", path, name)
            is_made_up = document.ontology and not is_rdf_file(path)  # Then its classes' IRIs have the name.
            document = (
                read_document(source, snapshot.settings, options, name, base)
                if is_made_up
                else replace(document, name=name)
            )
    document.saved_as = Collection(
        "list",
        document.name,
        source=relative_to(path, snapshot.folder) if path else None,
        is_named_after_source=bool(path) and not options.get("name"),
        options=remembered(ReadOptions, options),
    )
    return document


def remembered(group: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are set, as JSON. A user's own method can't be kept."""

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return fspath(value) if isinstance(value, PathLike) else value

    return {
        name: plain(options[name])
        for name in set_in(group, options)
        if name != "method" or isinstance(options[name], str)
    }


def models(snapshot: Snapshot, kind: Kind, like: Sequence[Any]) -> list[str]:
    """The names of the collections that `like` gives by name or by file."""
    return [name_for(snapshot, kind, Path(other)) if Path(other).exists() else str(other) for other in like]


@contextmanager
def saved_document(snapshot: Snapshot, name: str, *, private: bool = True) -> Iterator[Document]:
    """From its uploaded file, or else from its rows. Unless it is `private`, it has none of a table's other columns."""
    with reading(snapshot.state_folder) as database:
        collection = collections.require(database, "list", name)
        stored = collections.fetch_rows(database, collection)
        attachments = collections.attachments(database, collection)
    rows = list(map(collections.decoded, stored))
    links: list[Any] = [row.result if private else public(row.result) for row in rows]
    document = Document(name, [[link.input for link in links]])
    with TemporaryDirectory() as scratch:
        if collection.upload and "upload" in attachments and (private or not has_other_columns(collection, rows)):
            (file := Path(scratch) / Path(collection.upload).name).write_bytes(attachments["upload"])
            # Format 1 did not record a table's column, and kept files that were out of date.
            with suppress(InputError):
                whole = read_document(file, snapshot.settings, {"column": collection.options.get("column")}, name)
                if [item.address for item in term_items(name, whole.terms)] == [row.item.address for row in rows]:
                    document = whole
        document.saved_as, document.attachments = collection, attachments
        yield document


class Reviewer:
    """Gives a document's new links the decisions on its rows, and the evidence of those on similar rows."""

    def __init__(
        self,
        snapshot: Snapshot,
        document: Document,
        options: Mapping[str, Any],
        target: Snapshot | None,
        items: Sequence[Item] | None = None,
    ) -> None:
        """`target` has the entities. `items` say what the terms are in the saved list, where that is not plain."""
        self._snapshot, self._document, self._options, self._target = snapshot, document, options, target
        self._terms, self._items = document.terms, items
        is_free = not (document.outline or set(_CONSTRAINTS) & {*set_in(LinkOptions, options)}) and target is snapshot
        self._precedents = Precedents(snapshot, "list") if is_free and options.get("precedents") is not False else None
        # Most lists have no decisions and no rows to tell apart, and the quick methods would feel the cost of looking.
        has_history = self._precedents or options.get("like") or look_up(snapshot, "list", document.name)
        hints = (
            term.columns or term.synonyms or term.neighbours or term.language for term in self._terms if not term.source
        )
        self._is_plain = not (has_history or any(hints))
        if not self._is_plain:
            self._note_versions()
            self._standing.report_lapses()

    def _note_versions(self) -> None:
        self._document.version, self._document.last_decision = self._standing.version, self._standing.history.version()

    @cached_property
    def _standing(self) -> Standing:
        name, like = self._document.name, models(self._snapshot, "list", self._options.get("like") or ())
        return Standing(self._snapshot, "list", name, self._items or term_items(name, self._terms), like, self._target)

    @property
    def decided(self) -> Decided:
        """The linker takes rows that differ only in their cells as one term, so it is told only what holds for all."""
        if self._is_plain or not self._standing.history.standing:
            return {}
        whole = (item._replace(variant="") if item.has_twins and term.columns else item for term, item in self._pairs())
        reviews = zip(self._terms, map(self._standing.review, whole), strict=True)
        return {term: review for term, review in reviews if review != NO_REVIEW}

    def rows(self, links: Sequence[Link], start: int = 0) -> list[Row]:
        """For the terms from `start` on."""
        items, target = self._standing.items[start : start + len(links)], self._target
        pages = target.catalog.rows([link.iri or "" for link in links]) if target else [None] * len(links)
        entities = [
            link.iri if target and target.catalog.is_entity(page) else None
            for link, page in zip(links, pages, strict=True)
        ]
        numbered = enumerate(zip(items, links, entities, strict=True), start + 1)
        rows = [Row(position, item, with_its_row(link, item), entity) for position, (item, link, entity) in numbered]
        if not (precedents := self._precedents):
            return rows
        history, least = self._standing.history, self._options.get("min_confidence")
        return [row if history.standing_on(row.item) else precedents.for_link(row, least) for row in rows]

    def reviewed(self, links: Sequence[Link], start: int = 0) -> list[Link]:
        return one_identity_each(links) if self._is_plain else self.results(self.rows(links, start))

    def results(self, rows: Sequence[Row]) -> list[Link]:
        return one_identity_each([self._standing.outcome(row).result for row in rows])

    def reviewed_part(self, links: Sequence[Link]) -> list[Link]:
        """For the links of only some terms."""
        items = dict(self._pairs())
        return self.results([Row(0, items[link.input], link) for link in links if link.input in items])

    def save(self, rows: Sequence[Row], attachments: Mapping[str, bytes]) -> None:
        document = self._document
        collection = replace(document.saved_as or Collection("list", ""), name=document.name)
        options = remembered(ReadOptions, collection.options) | remembered(LinkOptions, self._options)
        attachments, items = {**document.attachments, **attachments}, self._standing.items
        save(self._snapshot, replace(collection, options=options), rows, attachments, self._standing.carried)
        self._standing = Standing(self._snapshot, "list", document.name, items, (), self._target)
        self._note_versions()

    def _pairs(self) -> Iterator[tuple[Any, Item]]:
        return zip(self._terms, self._standing.items, strict=True)
