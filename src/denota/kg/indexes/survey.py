"""Reading the whole store, by SPARQL, into the arrays of the catalog."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np
from pyoxigraph import Literal, Store

from denota.kg.indexes.arrays import Named, Postings, Strings, offsets_of
from denota.kg.indexes.catalog import NameKind, PageKind
from denota.kg.iris import is_topic, is_wikipedia_category, name_from_iri
from denota.kg.settings import Settings
from denota.kg.vocabulary import OURS, Namespace
from denota.progress import log, progress
from denota.queries import select

MAX_REDIRECTS = 32
_EXCLUDED = len(PageKind)
_SKOSXL = Namespace("skosxl")


class _Numbering(dict[str, int]):
    def __missing__(self, iri: str) -> int:
        self[iri] = number = len(self)
        return number


class _Texts:
    """Texts with the page that has each and a rank, in arrays that stay small at tens of millions."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.pages, self.ranks = array("i"), array("i")

    def add(self, found: Iterable[tuple[int, str]], rank: int) -> None:
        for page, text in found:
            self.texts.append(text)
            self.pages.append(page)
        self.ranks.extend([rank] * (len(self.pages) - len(self.ranks)))

    def ordered(self, owners: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Positions by owner, rank and length. Ties go by the text, as the store's own order is arbitrary."""
        lengths = np.fromiter(map(len, self.texts), np.int32, len(self.texts))
        by_text = np.array(sorted(range(len(self.texts)), key=self.texts.__getitem__), np.int64)
        return by_text[np.lexsort((lengths[by_text], ranks[by_text], owners[by_text]))]


def survey(store: Store, settings: Settings) -> Named:
    numbers = _Numbering()
    labels, names, glosses, pictures = _read_texts(store, settings, numbers)
    redirects, listings = (_edges(store, settings, role, numbers) for role in ("redirect", "disambiguates"))
    for (resource,) in select(store, "declared"):
        numbers[resource.value]
    iris = list(numbers)
    unnamed = np.setdiff1d(np.arange(len(iris)), labels.pages)
    if not labels.texts and any(
        next(store.quads_for_pattern(None, p, None), None) for p in settings.predicates("name")
    ):
        log.warning("No labels are in the language %r, so names come from IRIs; see --language", settings.language)
    labels.add(((page, name_from_iri(iris[page])) for page in unnamed.tolist()), rank=0)

    kinds = _page_kinds(store, iris, numbers, redirects, listings)
    by_iri = np.array(sorted(range(len(iris)), key=iris.__getitem__), np.int64)
    kept = by_iri[np.argsort(kinds[by_iri], kind="stable")][: np.count_nonzero(kinds != _EXCLUDED)]
    row_of = np.full(len(iris), len(iris))  # Past the end for what is no page.
    row_of[kept] = np.arange(len(kept))
    entity_count = int(np.count_nonzero(kinds == PageKind.ENTITY))

    yield from Strings.pack("iris", (iris[page] for page in kept.tolist()))
    yield from Postings.pack("by_iri", ([iris[page]] for page in kept.tolist()))
    yield "page_kinds", kinds[kept]
    topical = set()
    for name, role in (("inward_links", "related"), ("children", "broader")):
        counts = np.zeros(len(iris), np.int32)
        for predicate in settings.predicates(role):
            for resource, count in select(store, "all_inward_counts", path=predicate):
                if is_topic(resource.value):
                    topical.add(predicate.value)
                if resource.value in numbers:
                    counts[numbers[resource.value]] += int(count.value)
        yield name, counts[kept[:entity_count]]
    yield from Strings.pack("topical_predicates", sorted(topical))
    del numbers, iris

    order = labels.ordered(np.asarray(labels.pages), np.asarray(labels.ranks))
    first = order[np.asarray(labels.pages)[order].searchsorted(np.arange(len(kinds)))]
    yield from Strings.pack("labels", (labels.texts[at] for at in first[kept].tolist()))
    others = np.setdiff1d(order, first)
    names.add(((labels.pages[at], labels.texts[at]) for at in first.tolist()), NameKind.LABEL)
    names.add(((labels.pages[at], labels.texts[at]) for at in others.tolist()), NameKind.ALIAS)

    pages = np.asarray(names.pages)
    name_kinds = np.where(kinds[pages] == PageKind.REDIRECT, NameKind.REDIRECT, names.ranks).astype(np.int8)
    owners = row_of[_final_targets(redirects, len(kinds))[pages]]
    order = names.ordered(owners, name_kinds)
    order = order[kinds[pages[order]] != _EXCLUDED]
    yield from Strings.pack("names", (names.texts[at] for at in order.tolist()))
    yield "name_pages", row_of[pages[order]].astype(np.int32)
    yield "name_kinds", name_kinds[order]
    yield "name_offsets", offsets_of(owners[order], entity_count)

    yield from _by_entity("glosses", "gloss_offsets", glosses, row_of, entity_count)
    yield from _by_entity("pictures", "picture_offsets", pictures, row_of, entity_count)


def _read_texts(store: Store, settings: Settings, numbers: _Numbering) -> tuple[_Texts, _Texts, _Texts, _Texts]:
    def found(query: str, path: object) -> Iterator[tuple[int, str]]:
        rows = select(store, query, path=path, language=Literal(settings.language))  # type: ignore[arg-type]
        for resource, text in progress("Reading names and glosses", "texts", items=rows):
            if written := " ".join(text.value.split()):
                yield numbers[resource.value], written

    labels, aliases, glosses, pictures = _Texts(), _Texts(), _Texts(), _Texts()
    labels.add(found("all_xl_texts", _SKOSXL.prefLabel), 0)
    aliases.add(found("all_xl_texts", _SKOSXL.altLabel), NameKind.ALIAS)
    for texts, role in ((labels, "name"), (glosses, "gloss")):
        for rank, predicate in enumerate(settings.predicates(role)):
            texts.add(found("all_texts", predicate), rank)
    for role, kind in (("alias", NameKind.ALIAS), ("loose_alias", NameKind.LOOSE_ALIAS)):
        for predicate in settings.predicates(role):
            aliases.add(found("all_texts", predicate), kind)
    pictures.add(((numbers[row["entity"].value], row["file"].value) for row in select(store, "pictures")), 0)
    return labels, aliases, glosses, pictures


def _edges(store: Store, settings: Settings, role: str, numbers: _Numbering) -> np.ndarray:
    ends = array("i")
    for start, end in progress("Reading links", "links", items=select(store, "all_edges", path=settings.path(role))):
        ends.extend((numbers[start.value], numbers[end.value]))
    return np.asarray(ends).reshape(-1, 2)


def _page_kinds(
    store: Store, iris: list[str], numbers: _Numbering, redirects: np.ndarray, listings: np.ndarray
) -> np.ndarray:
    kinds = np.full(len(iris), PageKind.ENTITY, np.int8)
    kinds[listings[:, 0]] = PageKind.DISAMBIGUATION
    kinds[[page for page, iri in enumerate(iris) if iri.endswith("_(disambiguation)")]] = PageKind.DISAMBIGUATION
    kinds[redirects[:, 0]] = PageKind.REDIRECT
    excluded = [numbers[node.value] for (node,) in select(store, "not_entities") if node.value in numbers]
    ours = (f"{OURS}picture:", f"{OURS}term:", f"{OURS}list:", f"{OURS}vocabulary:")
    excluded += [page for page, iri in enumerate(iris) if is_wikipedia_category(iri) or iri.startswith(ours)]
    kinds[excluded] = _EXCLUDED
    return kinds


def _final_targets(redirects: np.ndarray, pages: int) -> np.ndarray:
    """Where each page's chain of redirects ends. In a cycle that is some redirect, and so no entity."""
    step = np.arange(pages)
    step[redirects[:, 0]] = redirects[:, 1]
    for _ in range(MAX_REDIRECTS.bit_length() - 1):
        step = step[step]
    return step


def _by_entity(name: str, offsets: str, texts: _Texts, row_of: np.ndarray, entity_count: int) -> Named:
    owners = row_of[np.asarray(texts.pages)]
    order = texts.ordered(owners, np.asarray(texts.ranks))
    kept, seen, current = [], set[str](), -1
    for at, owner in zip(order.tolist(), owners[order].tolist(), strict=True):
        if owner != current:
            seen, current = set(), owner
        if owner < entity_count and texts.texts[at] not in seen:
            seen.add(texts.texts[at])
            kept.append(at)
    yield from Strings.pack(name, (texts.texts[at] for at in kept))
    yield offsets, offsets_of(owners[kept], entity_count)
