"""The indexes of a build that changes little, made from those of the last one. Only what changed is indexed afresh."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from denota.kg.indexes import names as word_indexes
from denota.kg.indexes.affected import Affected
from denota.kg.indexes.arrays import Named, Postings, Strings, offsets_of
from denota.kg.indexes.cache import Arrays, IndexCache
from denota.kg.indexes.catalog import Catalog, PageKind
from denota.kg.indexes.catalog_builder import final_targets, namespaces
from denota.kg.indexes.name_search import MAX_NAMES
from denota.kg.indexes.renumbering import Renumbering, as_column
from denota.kg.indexes.vectors import patch_static_embeddings
from denota.kg.settings import Settings

# Where so few entities stay, or so many change, the words' statistics shift, and indexing them again is quick.
MIN_ENTITIES, MAX_SHARE = 5000, 0.1


class Patch:
    def __init__(self, old: Arrays, affected: Affected, settings: Settings) -> None:
        self._sides, self._settings = (old, affected.arrays), settings
        self._old, self._extra = catalogs = Catalog(old), Catalog(affected.arrays)
        leaves, joins = (_marked(catalog, affected.iris) for catalog in catalogs)
        self._pages = pages = Renumbering.inserting(~leaves, joins, *(partial(_sort_key, c) for c in catalogs))
        self._kinds = pages.merged(*(side["page_kinds"] for side in self._sides))
        order, counts = pages.order[self._kinds == PageKind.ENTITY], [catalog.entity_count for catalog in catalogs]
        self.entities = Renumbering.of(np.where(order < len(leaves), order, order - len(leaves) + counts[0]), *counts)
        self._next_pages = pages.merged(*self._as_new_pages("next_pages"))
        owners, ends = [], final_targets(np.r_[self._next_pages, len(pages.order)])
        for side, numbers in zip(self._sides, (pages.old, pages.extra), strict=True):
            owners.append(np.r_[ends, -1][numbers[side["name_pages"]]])
        self._names, self._name_owners = Renumbering.by_owner(*owners), owners
        self._glosses = Renumbering.by_owner(*self._owners("gloss_offsets"))

    def apply(self, before: IndexCache, after: IndexCache) -> None:
        after.get("catalog", self._catalog)
        changes = len(self.entities.added) + np.count_nonzero(self.entities.old < 0)
        if len(self.entities.order) < MIN_ENTITIES or changes > MAX_SHARE * len(self.entities.order):
            return
        patches: dict[str, Callable[[Arrays], Named]] = {
            "names": self._name_index,
            "static-embeddings": self._static_embeddings,
            "completions": self._completions,
            "entity-words": partial(self._words, word_indexes.index_entity_words, self.entities),
            "gloss-words": partial(self._words, word_indexes.index_gloss_words, self._glosses),
        }
        if min(self._old.entity_count, len(self.entities.order)) > MAX_NAMES:  # It then has only a sample's weights.
            patches["name-search"] = lambda old: iter(old.items())
        for name, patch in patches.items():
            if old := before.existing(name):
                after.get(name, partial(patch, old))

    def _catalog(self) -> Named:
        (old, extra), pages, count = self._sides, self._pages, len(self.entities.order)
        yield from (iris := dict(pages.strings("iris", old, extra))).items()
        yield from pages.strings("labels", old, extra)
        yield from pages.postings("by_iri", old, extra)
        yield "page_kinds", self._kinds
        yield "next_pages", self._next_pages
        successions = np.concatenate(self._as_new_pages("successions"))
        yield "successions", successions[successions[:, 0] < len(pages.order)]
        yield from self._names.strings("names", old, extra)
        yield "name_pages", self._names.merged(*self._as_new_pages("name_pages"))
        yield "name_kinds", self._names.merged(old["name_kinds"], extra["name_kinds"])
        yield "name_offsets", offsets_of(self._names.merged(*self._name_owners), count)
        for name, offsets in (("glosses", "gloss_offsets"), ("pictures", "picture_offsets")):
            items = Renumbering.by_owner(*(owners := self._owners(offsets)))
            yield from items.strings(name, old, extra)
            yield offsets, offsets_of(items.merged(*owners), count)
        yield from ((name, self.entities.merged(old[name], extra[name])) for name in ("inward_links", "children"))
        yield from Strings.pack("topical_predicates", Strings(extra, "topical_predicates"))
        yield from Strings.pack("namespaces", namespaces(as_column(iris, "iris").slice(0, count)))

    def _as_new_pages(self, name: str) -> list[np.ndarray]:
        """On each side, an array of pages by their new numbers. What is no page is past the end."""
        end, numbered = len(self._pages.order), zip(self._sides, (self._pages.old, self._pages.extra), strict=True)
        found = (np.r_[numbers, -1][side[name].clip(max=len(numbers))] for side, numbers in numbered)
        return [np.where(pages < 0, end, pages).astype(np.int32) for pages in found]

    def _owners(self, offsets: str) -> list[np.ndarray]:
        numbered = zip(self._sides, (self.entities.old, self.entities.extra), strict=True)
        return [numbers.repeat(np.diff(side[offsets])) for side, numbers in numbered]

    def _name_index(self, old: Arrays) -> Named:
        extra = dict(word_indexes.index_names(self._extra, self._settings.language, old))
        for name in ("by_key", "by_notation", "by_placeless", "by_stems"):
            yield from self._names.postings(name, old, extra)
        for name in ("by_word", "by_gloss_name"):
            yield from self.entities.postings(name, old, extra)
        yield from self.entities.strings("stems", old, extra)
        yield from self._spellings(old)

    def _spellings(self, old: Arrays) -> Named:
        changes, counts = Counter[str](), old["word_counts"].copy()
        for row in np.flatnonzero(self._names.extra >= 0).tolist():
            changes.update(word_indexes.bare_words(self._extra.names[row]))
        for row in np.flatnonzero(self._names.old < 0).tolist():
            changes.subtract(word_indexes.bare_words(self._old.names[row]))
        for word, rows in zip(list(changes), Postings(old, "by_spelling").find(changes), strict=True):
            if rows:
                counts[rows[0]] += changes.pop(word)
        extra = dict(word_indexes.index_spellings(+changes))
        keys = (Strings(side, "words").__getitem__ for side in (old, extra))
        words = Renumbering.inserting(counts > 0, extra["word_counts"] > 0, *keys)
        yield from words.strings("words", old, extra)
        yield "word_counts", words.merged(counts, extra["word_counts"])
        for name in ("by_spelling", "by_deletion"):
            yield from words.postings(name, old, extra)

    def _static_embeddings(self, old: Arrays) -> Named:
        from denota.encoders.static import static_encoder

        return patch_static_embeddings(old, self._extra, self.entities, static_encoder(self._settings.text_model))

    def _completions(self, old: Arrays) -> Named:
        extra = dict(word_indexes.index_completions(self._extra))
        owners = self.entities.old[old["entities"]], self.entities.extra[extra["entities"]]
        keys = (Strings(side, "keys").__getitem__ for side in (old, extra))
        rows = Renumbering.inserting(owners[0] >= 0, owners[1] >= 0, *keys)
        yield from rows.strings("keys", old, extra)
        yield "entities", rows.merged(*owners)
        yield "merits", rows.merged(old["merits"], extra["merits"])

    def _words(self, index: Callable[[Catalog, str, Arrays], Named], rows: Renumbering, old: Arrays) -> Named:
        return rows.postings("words", old, dict(index(self._extra, self._settings.language, old)))


def _marked(catalog: Catalog, iris: list[str]) -> np.ndarray:
    marks = np.zeros(len(catalog.iris), bool)
    marks[[row for row in catalog.rows(iris) if row is not None]] = True
    return marks


def _sort_key(catalog: Catalog, page: int) -> tuple[int, str]:
    return int(catalog.page_kinds[page]), catalog.iris[page]
