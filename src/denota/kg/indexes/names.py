"""Indexes of words: names by key, stem and spelling, names by their start, and BM25 over names and glosses."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice

import numpy as np

from denota.io.progress import progress
from denota.kg.indexes.arrays import Bm25, Named, Postings, Strings, best
from denota.kg.indexes.cache import Arrays
from denota.kg.indexes.catalog import Catalog, NameKind
from denota.text import name_key, plain_notation, split_place, split_qualifier, stems, words

_SPELLING_LENGTHS = range(3, 25)
_NAMES_KEPT = 24
_DEFINING_VERB = re.compile(r" (?:is|are|refers to) ")
_BETWEEN_NAMES = re.compile(r"[,;:()\"“”]|\b(?:or|as|called|also|simply|just|sometimes|often)\b")
_ARTICLES = frozenset({"a", "an", "the"})


class NameIndex:
    def __init__(self, arrays: Arrays, catalog: Catalog) -> None:
        # The first two give rows of the catalog's names, and ignore a qualifier such as "(animal)".
        self.by_key = Postings(arrays, "by_key")
        self.by_stems = Postings(arrays, "by_stems")
        self.by_notation = Postings(arrays, "by_notation")  # As `by_stems`, of names that `plain_notation` changes.
        self.by_placeless = Postings(arrays, "by_placeless")  # As `by_key`, with `Paris, Texas` under `paris`.
        self.by_word = Bm25(arrays, "by_word", catalog.entity_count)  # Entities, by the stems of all their names.
        self.by_gloss_name = Postings(arrays, "by_gloss_name")  # Entities, by the stem keys of `names_in_gloss`.
        self._stems = Strings(arrays, "stems")
        self._by_spelling = Postings(arrays, "by_spelling")
        self._words = Strings(arrays, "words")
        self._word_counts = arrays["word_counts"]
        self._by_deletion = Postings(arrays, "by_deletion")

    def stems_of(self, entity: int) -> str:
        """The stems of an entity's first names, a name on each line."""
        return self._stems[entity]

    def counts(self, tokens: list[str]) -> list[int]:
        """How many names have each word."""
        return [int(self._word_counts[rows[0]]) if rows else 0 for rows in self._by_spelling.find(tokens)]

    def similar_words(self, word: str) -> dict[str, int]:
        """Known words at most one deletion away on each side, `word` included, with how many names have each."""
        if len(word) not in _SPELLING_LENGTHS:
            return {}
        rows = sorted({row for found in self._by_deletion.find(_deletions(word)) for row in found})
        return {self._words[row]: int(self._word_counts[row]) for row in rows}


def stem_key(tokens: list[str], language: str) -> str:
    return " ".join(sorted(stems(tokens, language)))


def names_in_gloss(gloss: str) -> list[list[str]]:
    """The names that an English gloss opens with: "A hamper, also called a laundry basket, is ..." has two."""
    verb = _DEFINING_VERB.search(gloss, 0, 200)
    parts = (words(part) for part in _BETWEEN_NAMES.split(gloss[: verb.start()] if verb else ""))
    names = (tokens[1:] if tokens[0] in _ARTICLES else tokens for tokens in parts if tokens)
    return [tokens for tokens in names if 0 < len(tokens) <= 4]


def index_names(catalog: Catalog, language: str, like: Arrays | None = None) -> Named:
    # Each name is cut into words once, and kept packed to spare memory.
    names = progress("Indexing names", "names", items=catalog.names)
    bare = Strings.of(" ".join(bare_words(name)) for name in names)
    yield from Postings.pack("by_key", ([name.replace(" ", "") or catalog.names[row]] for row, name in enumerate(bare)))
    yield from Postings.pack("by_notation", (_notation_keys(name, language) for name in catalog.names))
    yield from Postings.pack("by_placeless", map(_placeless_keys, catalog.names))
    counts = Counter(chain.from_iterable(map(str.split, bare)))
    yield from _index_stems(catalog, _stem_keys(bare, list(counts), language), like)

    opening = (names_in_gloss(catalog.gloss_of(entity)) for entity in range(catalog.entity_count))
    yield from Postings.pack("by_gloss_name", ({stem_key(name, language) for name in names} for names in opening))
    yield from index_spellings(counts)


def bare_words(name: str) -> list[str]:
    return words(split_qualifier(name)[0])


def index_spellings(counts: Mapping[str, int]) -> Named:
    known = sorted(word for word in counts if len(word) in _SPELLING_LENGTHS and word.isalpha())
    yield from Strings.pack("words", known)
    yield "word_counts", np.array([counts[word] for word in known], np.int32)
    yield from Postings.pack("by_spelling", ([word] for word in known))
    yield from Postings.pack("by_deletion", map(_deletions, progress("Indexing spellings", "words", items=known)))


def _notation_keys(name: str, language: str) -> list[str]:
    plain = plain_notation(name)
    return [] if plain == name else [stem_key(words(split_qualifier(plain)[0]), language)]


def _placeless_keys(name: str) -> list[str]:
    bare, place = split_place(name)
    return ["".join(words(bare))] if place else []


def _stem_keys(bare: Strings, vocabulary: list[str], language: str) -> Strings:
    stem_of = dict(zip(vocabulary, stems(vocabulary, language), strict=True))
    return Strings.of(" ".join(sorted([stem_of[word] for word in name.split()])) for name in bare)


def _index_stems(catalog: Catalog, keys: Strings, like: Arrays | None) -> Named:
    def by_entity() -> Iterator[list[str]]:
        remaining = iter(keys)
        return (list(islice(remaining, count)) for count in np.diff(catalog.name_offsets).tolist())

    yield from Postings.pack("by_stems", ([key] if key else [] for key in keys))
    yield from Strings.pack("stems", ("\n".join(own[:_NAMES_KEPT]) for own in by_entity()))
    # Many names with a word are evidence for an entity, not padding, so length counts for little.
    yield from Bm25.pack_documents("by_word", (" ".join(own).split() for own in by_entity()), k1=3, b=0.4, like=like)


def _deletions(word: str) -> set[str]:
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


class Completions:
    def __init__(self, arrays: Arrays) -> None:
        self._keys, self._entities, self._merits = Strings(arrays, "keys"), arrays["entities"], arrays["merits"]

    def complete(self, prefix: str, count: int) -> list[int]:
        """The entities of the `count` likeliest names that begin with `prefix`."""
        key = name_key(prefix)
        start, end = bisect_left(self._keys, key), bisect_left(self._keys, key + "\U0010ffff")
        return self._entities[start + best(self._merits[start:end], count)].tolist()


def index_completions(catalog: Catalog) -> Named:
    from denota.kg.indexes.statements import column, lengths, order_by, packed

    names_of_each = np.diff(catalog.name_offsets)
    entities = np.repeat(np.arange(catalog.entity_count, dtype=np.int32), names_of_each)
    keys = column(
        name_key(catalog.names[row]) for row in progress("Sorting names", "names", items=range(len(entities)))
    )
    order = order_by(keys)
    # Short labels of well-known entities come first.
    prior = np.log(names_of_each + catalog.inward_links + catalog.children)
    is_label = catalog.name_kinds[: len(keys)] == NameKind.LABEL
    merits = prior[entities] + 3 * is_label - 0.2 * lengths(keys)
    yield from packed("keys", keys, order)
    yield "entities", entities[order]
    yield "merits", merits[order].astype(np.float32)


_NAMES_IN_A_DOCUMENT = 12


def index_entity_words(catalog: Catalog, language: str, like: Arrays | None = None) -> Named:
    entities = progress("Indexing glosses", "entities", items=range(catalog.entity_count))
    texts = (" ".join(catalog.names_of(e, _NAMES_IN_A_DOCUMENT) + catalog.glosses_of(e)) for e in entities)
    return Bm25.pack_documents("words", (stems(words(text), language) for text in texts), like=like)


def index_gloss_words(catalog: Catalog, language: str, like: Arrays | None = None) -> Named:
    glosses = progress("Indexing glosses", "glosses", items=catalog.glosses)
    return Bm25.pack_documents("words", (stems(words(gloss), language) for gloss in glosses), like=like)
