"""Reading the whole store by SPARQL into Arrow columns, which take a third of the memory of Python's strings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import NamedNode, Store

from denota.io.progress import batches, progress
from denota.kg.indexes.arrays import Named
from denota.kg.indexes.catalog import NameKind
from denota.kg.settings import Settings
from denota.queries import carried, language_filter, select

type Column = pa.LargeStringArray
BATCH = 50_000


def column(strings: Iterable[str]) -> Column:
    return joined([pa.array(batch, pa.large_string()) for batch in batches(strings, BATCH)])


def joined(columns: list[Column]) -> Column:
    return pa.concat_arrays(columns) if columns else pa.array([], pa.large_string())


def each(strings: Column) -> Iterator[str]:
    for start in range(0, len(strings), BATCH):
        yield from strings.slice(start, BATCH).to_pylist()


def lengths(strings: Column) -> np.ndarray:
    return pc.utf8_length(strings).to_numpy()


def order_by(*keys: np.ndarray | Column) -> np.ndarray:
    """Positions sorted by the first key, then the next. Equal rows keep their order, and strings go by code point."""
    names = list(map(str, range(len(keys))))
    order = pc.sort_indices(pa.record_batch(list(keys), names), [(name, "ascending") for name in names])
    return order.to_numpy().view(np.int64)


def positions(strings: Column, among: Column) -> np.ndarray:
    """Where each string is in `among`, or -1."""
    return pc.index_in(strings, among).fill_null(-1).to_numpy()


def packed(name: str, strings: Column, rows: np.ndarray) -> Named:
    """Some of the strings, as the arrays that `Strings` reads."""
    _, offsets, content = strings.take(rows).buffers()
    ends = np.frombuffer(offsets, np.int64, len(rows) + 1)
    yield f"{name}.bytes", np.frombuffer(content, np.uint8, ends[-1])
    yield f"{name}.offsets", ends


def release_memory() -> None:
    """Arrow keeps what it has freed for its own later use, unless told."""
    pa.default_memory_pool().release_unused()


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
    def join(cls, parts: list[Texts]) -> Self:
        pages = np.concatenate([np.empty(0, np.int32), *(part.pages for part in parts)])
        ranks = np.concatenate([np.empty(0, np.int16), *(part.ranks for part in parts)])
        return cls(joined([part.texts for part in parts]), pages, ranks)

    def ranked(self, rows: np.ndarray, rank: int) -> Texts:
        return Texts.of(self.texts.take(rows), self.pages[rows], rank)


@dataclass
class Statements:
    iris: Column  # By number.
    texts: dict[str, Texts]  # Labels, aliases, glosses and pictures.
    redirects: np.ndarray  # Pairs of numbers.
    listings: np.ndarray
    successions: np.ndarray  # Those of the redirects and listings that lead from a deprecated resource.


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
    successions = mentions.add(node.value for pair in select(store, "build/replacements") for node in pair)
    mentions.add(resource.value for (resource,) in select(store, "build/declared"))
    iris, numbers = mentions.numbered()
    texts = {
        kind: Texts.join([Texts(written, numbers[span], ranks) for written, span, ranks in found.pop(kind)])
        for kind in list(found)
    }
    release_memory()
    moved, listed, replaced = (numbers[span].reshape(-1, 2) for span in (redirects, listings, successions))
    was_split = np.bincount(replaced[:, 0])[replaced[:, 0]] > 1
    moved, listed = np.concatenate([moved, replaced[~was_split]]), np.concatenate([listed, replaced[was_split]])
    return Statements(iris, texts, moved, listed, replaced)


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
    doubted = {(resource.value, text.value) for resource, text in select(store, "build/doubted_synonyms")}
    # Under one predicate, the very language that was asked for comes before its other forms and `mul`.
    own_tags = (None, settings.language)
    slots = {"in_language": language_filter(settings.language), "carried": carried()}

    def found(path: NamedNode) -> Iterator[tuple[str, str, str | None]]:
        for query in ("build/all_texts", "build/all_carried_texts"):
            rows = select(store, query, path=path, **slots)
            for resource, text in progress("Reading names and glosses", "texts", items=rows):
                if written := " ".join(text.value.split()):
                    yield resource.value, written, text.language

    def ranked(path: NamedNode, rank: int) -> Iterator[tuple[str, str, int]]:
        return ((iri, text, 2 * rank + (tag not in own_tags)) for iri, text, tag in found(path))

    def aliases(path: NamedNode, kind: NameKind) -> Iterator[tuple[str, str, int]]:
        for iri, text, _ in found(path):
            yield iri, text, NameKind.LOOSE_ALIAS if (iri, text) in doubted else kind

    for texts, role in (("labels", "name"), ("glosses", "gloss")):
        for rank, predicate in enumerate(settings.predicates(role)):
            yield texts, ranked(predicate, rank)
    for role in ("alias", "loose_alias", "narrow_alias"):
        for predicate in settings.predicates(role):
            yield "aliases", aliases(predicate, NameKind[role.upper()])
    yield "pictures", ((row["entity"].value, row["file"].value, 0) for row in select(store, "build/pictures"))


def _edge_ends(store: Store, settings: Settings, role: str) -> Iterator[str]:
    for start, end in progress(
        "Reading links", "links", items=select(store, "build/all_edges", path=settings.path(role))
    ):
        yield start.value
        yield end.value
