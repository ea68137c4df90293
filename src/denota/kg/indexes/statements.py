"""Reading the whole store by SPARQL: every resource that may be a page gets a number, with its texts and edges."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from pyoxigraph import NamedNode, Store

from denota.kg.indexes.catalog import NameKind
from denota.kg.indexes.columns import BATCH, Column, column, joined, release_memory
from denota.kg.settings import Settings
from denota.kg.vocabulary import Namespace
from denota.progress import batches, progress
from denota.queries import Pattern, bind, language_filter, select

_SKOSXL = Namespace("skosxl")


@dataclass(frozen=True)
class Texts:
    """Texts, each with the page that has it and a rank."""

    texts: Column
    pages: np.ndarray
    ranks: np.ndarray

    @classmethod
    def of(cls, texts: Column, pages: np.ndarray, rank: int) -> Self:
        return cls(texts, pages, np.full(len(pages), rank, np.int16))

    @classmethod
    def join(cls, parts: list["Texts"]) -> Self:
        pages = np.concatenate([np.empty(0, np.int32), *(part.pages for part in parts)])
        ranks = np.concatenate([np.empty(0, np.int16), *(part.ranks for part in parts)])
        return cls(joined([part.texts for part in parts]), pages, ranks)

    def ranked(self, rows: np.ndarray, rank: int) -> "Texts":
        return Texts.of(self.texts.take(rows), self.pages[rows], rank)


@dataclass
class Statements:
    iris: Column  # By number.
    texts: dict[str, Texts]  # Labels, aliases, glosses and pictures.
    redirects: np.ndarray  # Pairs of numbers.
    listings: np.ndarray
    replaced: np.ndarray  # The numbers of the redirects and lists that are deprecated resources.


def read_statements(store: Store, settings: Settings) -> Statements:
    mentions = _Mentions()
    found: dict[str, list[tuple[Column, slice, np.ndarray]]] = {
        "labels": [],
        "aliases": [],
        "glosses": [],
        "pictures": [],
    }
    for kind, rows in _text_queries(store, settings):
        for batch in batches(rows, BATCH):
            owners, written, ranks = zip(*batch, strict=True)
            found[kind].append((column(written), mentions.add(owners), np.array(ranks, np.int16)))
    redirects, listings = (mentions.add(_edge_ends(store, settings, role)) for role in ("redirect", "disambiguates"))
    successions = mentions.add(
        node.value
        for pair in select(store, "all_replacements", replacement=Pattern(bind("replacement")))
        for node in pair
    )
    mentions.add(resource.value for (resource,) in select(store, "declared"))
    iris, numbers = mentions.numbered()
    texts = {
        kind: Texts.join([Texts(written, numbers[span], ranks) for written, span, ranks in found.pop(kind)])
        for kind in list(found)
    }
    release_memory()
    moved, listed, replaced = (numbers[span].reshape(-1, 2) for span in (redirects, listings, successions))
    was_split = np.bincount(replaced[:, 0])[replaced[:, 0]] > 1
    moved, listed = np.concatenate([moved, replaced[~was_split]]), np.concatenate([listed, replaced[was_split]])
    return Statements(iris, texts, moved, listed, np.unique(replaced[:, 0]))


class _Mentions:
    """IRIs as they come up. Numbering them all at the end needs no dictionary of Python strings."""

    def __init__(self) -> None:
        self._parts, self._count = [column([])], 0

    def add(self, iris: Iterable[str]) -> slice:
        start = self._count
        for batch in batches(iris, BATCH):
            self._parts.append(column(batch))
            self._count += len(batch)
        return slice(start, self._count)

    def numbered(self) -> tuple[Column, np.ndarray]:
        """The distinct IRIs, in the order in which they came, and the number of each mention."""
        parts, self._parts = self._parts, []
        encoded = pa.chunked_array(parts).dictionary_encode().combine_chunks()
        return encoded.dictionary, encoded.indices.to_numpy()


def _text_queries(store: Store, settings: Settings) -> Iterator[tuple[str, Iterable[tuple[str, str, int]]]]:
    """Each kind of text, as rows of a resource, a text and its rank."""
    doubted = {(resource.value, text.value) for resource, text in select(store, "doubted_synonyms")}
    # Under one predicate, the very language that was asked for comes before its other forms and `mul`.
    own_tags = (None, settings.language)

    def found(query: str, path: NamedNode) -> Iterator[tuple[str, str, str | None]]:
        rows = select(store, query, path=path, in_language=language_filter(settings.language))
        for resource, text in progress("Reading names and glosses", "texts", items=rows):
            if written := " ".join(text.value.split()):
                yield resource.value, written, text.language

    def ranked(query: str, path: NamedNode, rank: int) -> Iterator[tuple[str, str, int]]:
        return ((iri, text, 2 * rank + (tag not in own_tags)) for iri, text, tag in found(query, path))

    def aliases(query: str, path: NamedNode, kind: NameKind) -> Iterator[tuple[str, str, int]]:
        for iri, text, _ in found(query, path):
            yield iri, text, NameKind.LOOSE_ALIAS if (iri, text) in doubted else kind

    yield "labels", ranked("all_xl_texts", _SKOSXL.prefLabel, 0)
    yield "aliases", aliases("all_xl_texts", _SKOSXL.altLabel, NameKind.ALIAS)
    for texts, role in (("labels", "name"), ("glosses", "gloss")):
        for rank, predicate in enumerate(settings.predicates(role)):
            yield texts, ranked("all_texts", predicate, rank)
    for role in ("alias", "loose_alias", "narrow_alias"):
        for predicate in settings.predicates(role):
            yield "aliases", aliases("all_texts", predicate, NameKind[role.upper()])
    yield "pictures", ((row["entity"].value, row["file"].value, 0) for row in select(store, "pictures"))


def _edge_ends(store: Store, settings: Settings, role: str) -> Iterator[str]:
    for start, end in progress("Reading links", "links", items=select(store, "all_edges", path=settings.path(role))):
        yield start.value
        yield end.value
