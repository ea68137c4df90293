"""The wordings of a list's terms, and the entities that have a name near one of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, islice, zip_longest

import numpy as np
from scipy.sparse import csr_array

from denota.kg.indexes.spelling import Worded, unit_rows
from denota.kg.snapshot import Snapshot
from denota.linking.identity import lexicon
from denota.linking.terms.mentions import Analysis
from denota.records import Term
from denota.text import name_key, pieces

_MAX_WORDINGS = 6
_NAMES_FOR_AN_ENTITY = 5  # An entity's names are found together, so a search must go deeper than its count.
_ALTERNATIVES = re.compile(r" / ")
_ACRONYM = re.compile(r"[^\W\d]{2,7}")


class Wordings:
    """Each term whole, and then without its qualifier, respelt, and by its synonyms."""

    def __init__(self, snapshot: Snapshot, terms: Sequence[Term], analyses: Sequence[Analysis], foreign: bool) -> None:
        self._snapshot, self.name_vectors = snapshot, snapshot.name_vectors(foreign)
        of_each = list(map(_wordings, terms, analyses, strict=True))
        self.texts = [text for texts in of_each for text in texts]
        self.offsets = np.cumsum([0, *map(len, of_each)])
        self.heads = [analysis.head for analysis in analyses]
        self.is_cut = partial(_is_cut, language=terms[0].language if foreign else snapshot.settings.language)

    @cached_property
    def vectors(self) -> np.ndarray | None:
        return self.name_vectors.encode(self.texts) if self.name_vectors else None

    @cached_property
    def trigrams(self) -> csr_array:
        return unit_rows(Worded(self.texts).trigrams(), self._snapshot.name_search.trigram_weights)

    def nearest(self, count: int) -> list[list[int]]:
        """For each term, up to `count` entities from each kind of search, the best of each first."""
        search, depth, found = self._snapshot.name_search, count * _NAMES_FOR_AN_ENTITY, []
        if count and self.name_vectors and self.vectors is not None:
            found.append(self._entities(self.name_vectors.rows, self.name_vectors.nearest(self.vectors, depth), count))
        if count and search.is_whole:
            found.append(self._entities(search.rows, search.by_trigrams(self.trigrams, depth), count))
            found.append(self._entities(search.rows, search.by_words(self.texts, self.is_cut, depth), count))
            letters = (text.lower() if _ACRONYM.fullmatch(text) and self.is_cut(text) else "" for text in self.texts)
            found.append(self._entities(search.rows, search.by_initials(list(letters)), 2 * count))
        return list(map(_interleaved, zip(*found, strict=True))) if found else [[] for _ in self.heads]

    def _entities(
        self, rows: np.ndarray, of_wordings: Iterable[np.ndarray | list[int]], count: int
    ) -> Iterator[list[int]]:
        owners = (list(dict.fromkeys(self._snapshot.catalog.owners(rows[found].tolist()))) for found in of_wordings)
        for size in np.diff(self.offsets).tolist():
            yield _interleaved(list(islice(owners, size)))[: count + 2 * (size - 1)]


def _wordings(term: Term, analysis: Analysis) -> list[str]:
    phrase = analysis.phrase
    texts = [f"{phrase.name} {phrase.qualifier}".strip(), phrase.name]
    texts += [" ".join(analysis.tokens)] * (analysis.unknown > 0) + [term.text] * bool(phrase.synonyms)
    texts += [*_ALTERNATIVES.split(phrase.name), *phrase.synonyms, *term.synonyms]
    distinct: dict[str, str] = {}
    for text in texts:
        distinct.setdefault(" ".join(pieces(text)) or name_key(text), text)
    return [text for key, text in distinct.items() if key][:_MAX_WORDINGS] or [term.text]


def _is_cut(word: str, language: str) -> bool:
    """Whether it may be short for something. The dictionary has most runs of two or three letters as words."""
    return len(word) < 4 or word.isupper() or not lexicon.is_common_word(word, language)


def _interleaved(rankings: Sequence[Sequence[int]]) -> list[int]:
    return [entity for entity in dict.fromkeys(chain(*zip_longest(*rankings))) if entity is not None]
