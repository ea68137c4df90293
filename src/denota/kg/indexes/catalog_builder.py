"""Making the arrays of the catalog from what the store states."""

from array import array
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from pyoxigraph import NamedNode, Store

from denota.io.progress import log
from denota.kg.indexes.arrays import Named, Postings, Strings, offsets_of
from denota.kg.indexes.catalog import MAX_REDIRECTS, NameKind, PageKind
from denota.kg.indexes.statements import (
    Column,
    Statements,
    Texts,
    column,
    each,
    lengths,
    order_by,
    packed,
    positions,
    read_statements,
    release_memory,
)
from denota.kg.iris import OURS, is_topic, is_wikipedia_category, name_from_iri, repeats_label
from denota.kg.settings import Settings
from denota.kg.texts import not_entities, texts_of
from denota.queries import select

_EXCLUDED = len(PageKind)
_FOREIGN = -1  # The rank of a name from an IRI that only repeats a label in another language.
_NAMESPACES = 100
_MADE_BY_US = (f"{OURS}picture:", f"{OURS}term:", f"{OURS}list:", f"{OURS}vocabulary:")


def build_catalog(store: Store, settings: Settings) -> Named:
    for named in _arrays(store, settings):
        yield named
        release_memory()
    release_memory()


def _arrays(store: Store, settings: Settings) -> Named:
    stated = read_statements(store, settings)
    kinds = _page_kinds(store, settings, stated)
    kept = order_by(kinds, stated.iris)[: np.count_nonzero(kinds != _EXCLUDED)]
    row_of = np.full(len(kinds), len(kinds), np.int32)  # Past the end for what is no page.
    row_of[kept] = np.arange(len(kept))
    entity_count = int(np.count_nonzero(kinds == PageKind.ENTITY))

    yield from _by_entity("glosses", "gloss_offsets", stated.texts.pop("glosses"), row_of, entity_count)
    yield from _by_entity("pictures", "picture_offsets", stated.texts.pop("pictures"), row_of, entity_count)
    yield from packed("iris", stated.iris, kept)
    yield from Postings.pack("by_iri", ([iri] for iri in each(stated.iris.take(kept))))
    yield "page_kinds", kinds[kept]
    yield from _link_counts(store, settings, stated.iris.take(kept[:entity_count]))

    yield from Strings.pack("namespaces", namespaces(stated.iris.take(kept[:entity_count])))
    next_pages = np.arange(len(kinds), dtype=np.int32)
    next_pages[stated.redirects[:, 0]] = stated.redirects[:, 1]
    yield "next_pages", row_of[next_pages[kept]]
    yield "successions", row_of[stated.successions]

    labels = _with_names_from_iris(store, settings, stated.texts.pop("labels"), stated.iris)
    order = _ordered(labels.texts, labels.pages, labels.ranks)
    is_first = np.diff(labels.pages[order], prepend=-1) != 0
    first, others = order[is_first], np.sort(order[~is_first])
    yield from packed("labels", labels.texts, first[kept])
    is_foreign = labels.ranks[first] == _FOREIGN
    names = Texts.join(
        [
            stated.texts.pop("aliases"),
            labels.ranked(first[~is_foreign], NameKind.LABEL),
            labels.ranked(first[is_foreign], NameKind.LOOSE_ALIAS),
            labels.ranked(others, NameKind.ALIAS),
        ]
    )
    names, name_kinds = _with_kinds(names, kinds, stated.successions[:, 0])
    owners = row_of[final_targets(next_pages)[names.pages]]
    order = _ordered(names.texts, owners, name_kinds)
    order = order[kinds[names.pages[order]] != _EXCLUDED]
    yield from packed("names", names.texts, order)
    yield "name_pages", row_of[names.pages[order]]
    yield "name_kinds", name_kinds[order]
    yield "name_offsets", offsets_of(owners[order], entity_count)


def _with_kinds(names: Texts, kinds: np.ndarray, replaced: np.ndarray) -> tuple[Texts, np.ndarray]:
    """The names of redirects and of replaced resources get kinds of their own. OBO's mark of the latter goes."""
    is_former = np.isin(names.pages, replaced)
    name_kinds = np.where((kinds[names.pages] == PageKind.REDIRECT) & ~is_former, NameKind.REDIRECT, names.ranks)
    name_kinds[is_former & (name_kinds <= NameKind.ALIAS)] = NameKind.FORMER
    if len(replaced):
        unmarked = pc.replace_substring_regex(names.texts, r"(?i)^obsolete[ _:]+(\S)| \(obsolete\)$", r"\1")
        names = replace(names, texts=pc.if_else(is_former, unmarked, names.texts))
    return names, name_kinds.astype(np.int8)


def namespaces(iris: Column) -> list[str]:
    starts = pc.replace_substring_regex(iris, "[^/#:]*$", "").value_counts()
    return starts.field(0).take(order_by(-starts.field(1).to_numpy())[:_NAMESPACES]).to_pylist()


def _ordered(texts: Column, owners: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Positions by owner, rank and length. Ties go by the text, as the store's own order is arbitrary."""
    return order_by(owners, ranks, lengths(texts), texts)


def _page_kinds(store: Store, settings: Settings, stated: Statements) -> np.ndarray:
    def by_iri(iri: str) -> int:
        if is_wikipedia_category(iri) or iri.startswith(_MADE_BY_US):
            return _EXCLUDED
        return PageKind.DISAMBIGUATION if iri.endswith("_(disambiguation)") else PageKind.ENTITY

    kinds = np.fromiter(map(by_iri, each(stated.iris)), np.int8, len(stated.iris))
    no_entities = column(not_entities(store, settings))
    excluded = (kinds == _EXCLUDED) | (positions(stated.iris, no_entities) >= 0)
    excluded[stated.successions[:, 0]] = False
    kinds[stated.listings[:, 0]] = PageKind.DISAMBIGUATION
    kinds[stated.redirects[:, 0]] = PageKind.REDIRECT
    kinds[excluded] = _EXCLUDED
    return kinds


def _with_names_from_iris(store: Store, settings: Settings, labels: Texts, iris: Column) -> Texts:
    stated = (next(store.quads_for_pattern(None, predicate, None), None) for predicate in settings.predicates("name"))
    if not len(labels.texts) and any(stated):
        log.warning("No labels are in the language %r, so names come from IRIs; see --language", settings.language)
    unnamed = np.flatnonzero(np.bincount(labels.pages, minlength=len(iris)) == 0).astype(np.int32)
    foreign = texts_of(store, settings, each(iris.take(unnamed)), "name")
    repeating = column(iri for iri, label in foreign if repeats_label(iri, label.value))
    ranks = np.where(positions(iris.take(unnamed), repeating) >= 0, _FOREIGN, 0).astype(np.int16)
    return Texts.join([labels, Texts(column(map(name_from_iri, each(iris.take(unnamed)))), unnamed, ranks)])


def _link_counts(store: Store, settings: Settings, entities: Column) -> Named:
    topical = set()
    for name, role in (("inward_links", "related"), ("children", "broader")):
        totals = np.zeros(len(entities), np.int32)
        for predicate in settings.predicates(role):
            resources, counts = _inward_counts(store, predicate)
            if any(map(is_topic, each(resources))):
                topical.add(predicate.value)
            if len(resources):
                found = positions(entities, resources)
                totals[found >= 0] += counts[found[found >= 0]]
        yield name, totals
    yield from Strings.pack("topical_predicates", sorted(topical))


def _inward_counts(store: Store, predicate: NamedNode) -> tuple[Column, np.ndarray]:
    counts = array("i")

    def resources() -> Iterator[str]:
        for resource, count in select(store, "build/all_inward_counts", path=predicate):
            counts.append(int(count.value))
            yield resource.value

    return column(resources()), np.asarray(counts)


def final_targets(step: np.ndarray) -> np.ndarray:
    """Where each page's chain of redirects ends. In a cycle that is some redirect, and so no entity."""
    for _ in range(MAX_REDIRECTS.bit_length() - 1):
        step = step[step]
    return step


def _by_entity(name: str, offsets: str, texts: Texts, row_of: np.ndarray, entity_count: int) -> Named:
    owners = row_of[texts.pages]
    order = _ordered(texts.texts, owners, texts.ranks)
    order = order[(owners[order] < entity_count) & ~_repeated(texts, owners)[order]]
    yield from packed(name, texts.texts, order)
    yield offsets, offsets_of(owners[order], entity_count)


def _repeated(texts: Texts, owners: np.ndarray) -> np.ndarray:
    """Which texts their owner already has, at a better rank or the same."""
    order = order_by(owners, texts.texts, texts.ranks)
    later = np.flatnonzero(np.diff(owners[order]) == 0) + 1
    same = pc.equal(texts.texts.take(order[later]), texts.texts.take(order[later - 1]))
    repeated = np.zeros(len(order), bool)
    repeated[order[later]] = same.to_numpy(zero_copy_only=False)
    return repeated
