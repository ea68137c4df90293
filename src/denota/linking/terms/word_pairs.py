"""A term against names, word by word: what each has that the other lacks, and how rare that is in the knowledge base.

Words pair at four levels, each of which includes the last: one stem, spelt alike, abbreviated or joined, and alike in
meaning.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from denota.encoders.backend import unit
from denota.kg.indexes.arrays import runs
from denota.kg.indexes.spelling import Worded, spelt_alike
from denota.kg.snapshot import Snapshot
from denota.linking.identity.negation import polarity
from denota.linking.identity.opposites import opposites
from denota.text import stems

_LEVELS = ("stem", "spelling", "abbreviation", "meaning")
_STEM, _SPELLING, _ABBREVIATION, _MEANING = range(len(_LEVELS))
_SIDES = ("term_paired", "name_paired", "rarest_of_term_lacking", "rarest_of_name_lacking", "head_paired", "end_paired")
OF_A_NAME = (
    "paired",
    *(f"{what}_by_{level}" for what in _SIDES for level in _LEVELS),
    *("words_lacking", "words_extra", "numbers_lacking", "numbers_extra", "negation_differs", "in_order"),
    *("numbers_swapped", "has_opposite", "has_what_term_excludes", "lacks_what_others_have", "name_length"),
)
OF_AN_ENTITY = tuple(f"{what}_by_{level}" for what in ("in_any_name", "in_names_or_parents") for level in _LEVELS)

_NEGATORS = frozenset({"no", "non", "not", "without", "except", "excluding", "free"})
_ABBREVIATED = 0.85
_UNRELATED = 0.25  # The cosine of two words that have nothing to do with each other.
_LONGEST_RUN = 5


class Asked(NamedTuple):
    """One wording of a term."""

    number: int  # Among the worded texts.
    text: str
    head: str


class Others(NamedTuple):
    """The texts that some wordings are compared with, by wording and then by entity."""

    texts: np.ndarray
    owners: np.ndarray  # The position of each one's wording.
    is_name: np.ndarray  # Or else a parent's label.
    firsts: np.ndarray  # Where each entity's begin.


class WordPairs:
    def __init__(self, snapshot: Snapshot, worded: Worded, is_cut: Callable[[str], bool]) -> None:
        self._worded, self._is_cut, words = worded, is_cut, worded.words
        self._language = snapshot.settings.language
        stemmed, index = stems(words, self._language), snapshot.names.by_word
        numbered: dict[str, int] = {}
        self._stems = np.array([numbered.setdefault(stem, len(numbered)) for stem in stemmed])
        self._words, self._lengths = np.array(words, object), np.array(list(map(len, words)), np.float32)
        self._initials = np.array([ord(word[:1] or " ") for word in words], np.uint32)
        self._is_number = (self._initials >= ord("0")) & (self._initials <= ord("9"))
        self._negates = np.array([word in _NEGATORS for word in words])
        self._lacks_vowels = np.array([not set(word[1:]) & set("aeiouy") for word in words])
        # On a scale that is alike for any size of knowledge base. A lone letter or a unit is seldom what matters most.
        rarity = (1 + index.idf(np.maximum(index.frequencies(stemmed), 1))) / (1 + index.idf(1))
        self._weights = np.where(self._is_number | (self._lengths > 2), rarity, rarity.clip(0, 0.5)).astype("f4")
        self.sums = snapshot.static_embeddings.encoder.sums(words)
        self._vectors = unit(self.sums) * ~self._is_number[:, None]

    def compare(self, asked: Sequence[Asked], others: Others) -> tuple[np.ndarray, np.ndarray]:
        """`OF_A_NAME` for each of the `others`, and `OF_AN_ENTITY` for each entity. The `asked` are equally long."""
        worded, owners = self._worded, others.owners
        positions, starts = runs(worded.offsets, others.texts)
        tokens, sizes = worded.tokens[positions], np.diff(starts, append=len(positions))
        own = worded.tokens[runs(worded.offsets, np.array([one.number for one in asked]))[0]].reshape(len(asked), -1).T
        words, first_texts = self._words[own.T].tolist(), owners.searchsorted(np.arange(len(asked)))
        bounds = list(pairwise([*starts[first_texts].tolist(), len(tokens)]))
        by_token = own[:, owners.repeat(sizes)]
        fits = self._fits(by_token, tokens)  # By level, word of the term and token.
        initials = self._initials[tokens].tobytes().decode("utf-32-le")
        for some, (start, end) in zip(words, bounds, strict=True):
            for rows, columns in self._runs(some, tokens[start:end], initials[start:end], starts, start):
                fits[_ABBREVIATION, rows, start:end][:, columns] = _ABBREVIATED
        for level in range(1, len(_LEVELS)):
            np.maximum(fits[level], fits[level - 1], out=fits[level])

        of_term, of_name = np.maximum.reduceat(fits, starts, 2), fits.max(1)
        excluded, negates = self._excluded(asked, own)[:, owners], self._negates[own].any(0)[owners]
        weights, of_tokens = self._weights[own[:, owners]] / (1 + 3 * excluded), self._weights[tokens]
        shares = (weights / weights.sum(0)).astype(np.float32)
        term_paired = (shares * of_term).sum(1)
        name_paired = np.add.reduceat(of_name * of_tokens, starts, 1) / np.add.reduceat(of_tokens, starts)
        paired = (2 * term_paired * name_paired / (term_paired + name_paired + 1e-6))[_SPELLING:].mean(0)

        loose, is_number = of_term[_ABBREVIATION], self._is_number[own[:, owners]]
        left, numbers = 1 - of_name[_ABBREVIATION], self._is_number[tokens]
        extra, extra_numbers, negations = np.add.reduceat(
            np.stack([left * ~numbers, left * numbers, self._negates[tokens]]), starts, 1
        )
        running, swapped = self._neighbours(fits[_ABBREVIATION], by_token, tokens, starts)
        heads = np.array(
            [some.index(one.head) if one.head in some else -1 for one, some in zip(asked, words, strict=True)]
        )
        of_a_name = np.vstack(
            [
                *(paired, term_paired, name_paired),
                ((1 - of_term) * weights).max(1),
                np.maximum.reduceat((1 - of_name) * of_tokens, starts, 1),
                of_term[:, heads[owners], np.arange(len(owners))],
                of_name[:, starts + sizes - 1],
                np.log1p([(~is_number * (1 - loose)).sum(0), extra, (is_number * (1 - loose)).sum(0), extra_numbers]),
                (negations > 0) != negates,
                running / np.maximum(np.minimum(sizes, len(own)) - 1, 1),
                swapped,
                (np.maximum.reduceat(self._opposed(words, tokens, bounds), starts, 1) * (1 - of_term[_STEM])).max(0),
                (of_term[_SPELLING] * excluded).max(0) * (negations == 0),
                (shares * (np.maximum.reduceat(loose, first_texts, 1)[:, owners] - loose)).sum(0),
                np.log(sizes),
            ],
            dtype=np.float32,
        )
        in_any = (np.maximum.reduceat(found, others.firsts, 2) for found in (of_term * others.is_name, of_term))
        return of_a_name, np.vstack([(shares[:, others.firsts] * found).sum(1) for found in in_any])

    def _fits(self, own: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        distinct, inverse = np.unique(own.astype(np.int64) * len(self._words) + tokens, return_inverse=True)
        first, second = np.divmod(distinct, len(self._words))
        lengths, are_words = self._lengths[second], ~self._is_number[first] & ~self._is_number[second]
        spelt = spelt_alike(self._words[first].tolist(), self._words[second].tolist(), self._lengths[first], lengths)
        asked, of_pair = np.unique(first, return_inverse=True)
        is_cut = np.array(list(map(self._is_cut, self._words[asked])))[of_pair]
        abbreviated = spelt.shortens * np.where(is_cut, _ABBREVIATED, 0.3)
        abbreviated += spelt.lengthens * np.where(self._lacks_vowels[second], _ABBREVIATED, 0.4 * (lengths < 5))
        cosines = np.vecdot(self._vectors[first], self._vectors[second])
        levels = [self._stems[first] == self._stems[second], spelt.alike * are_words, abbreviated * are_words]
        return np.stack([*levels, (cosines - _UNRELATED) / (1 - _UNRELATED)], dtype=np.float32)[
            :, inverse.reshape(own.shape)
        ]

    def _excluded(self, asked: Sequence[Asked], own: np.ndarray) -> np.ndarray:
        """The words that each term negates."""
        found = np.zeros(own.shape, bool)
        for at in np.flatnonzero(self._negates[own].any(0)).tolist():
            negated = polarity(asked[at].text, self._language).negated
            found[:, at] = [stem in negated for stem in stems(self._words[own[:, at]].tolist(), self._language)]
        return found

    def _neighbours(
        self, fits: np.ndarray, own: np.ndarray, tokens: np.ndarray, starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each name, how many neighbours the term has in that order, and whether it has `10 x 12` for `12 x 10`."""
        found, numbers = np.zeros((2, len(tokens)), np.float32), self._is_number[tokens]
        found[0, 1:] = (fits[:-1, :-1] * fits[1:, 1:]).max(0, initial=0)
        turned = ((own[:-1, 1:] == tokens[1:]) & (own[1:, :-1] == tokens[:-1])).any(0)
        found[1, 1:] = turned & numbers[1:] & numbers[:-1] & (tokens[1:] != tokens[:-1])
        found[:, starts] = 0
        return np.add.reduceat(found[0], starts), np.maximum.reduceat(found[1], starts)

    def _opposed(self, words: list[list[str]], tokens: np.ndarray, bounds: list[tuple[int, int]]) -> np.ndarray:
        found, numbers = np.zeros((len(words[0]), len(tokens)), bool), self._worded.numbers
        for some, (start, end) in zip(words, bounds, strict=True):
            for at, word in enumerate(some):
                for other in (other for other in opposites(word) if other in numbers and other not in some):
                    found[at, start:end] |= tokens[start:end] == numbers[other]
        return found

    def _runs(
        self, words: list[str], tokens: np.ndarray, initials: str, starts: np.ndarray, offset: int
    ) -> Iterator[tuple[slice, slice | np.ndarray]]:
        """Where one word on either side is several on the other: joined, or as their initials."""
        numbers = self._worded.numbers
        for at, word in enumerate(words):
            if not word.isalpha():
                continue
            for end in range(at + 2, min(len(words), at + _LONGEST_RUN) + 1):
                for short in ("".join(words[at:end]), "".join(other[:1] for other in words[at:end])):
                    if short in numbers:
                        yield slice(at, end), np.flatnonzero(tokens == numbers[short])
            for cut in range(2, len(word) - 1):
                if word[:cut] in numbers and word[cut:] in numbers:
                    (joins,) = ((tokens[:-1] == numbers[word[:cut]]) & (tokens[1:] == numbers[word[cut:]])).nonzero()
                    yield slice(at, at + 1), np.concatenate([joins, joins + 1])
            start = initials.find(word) if len(word) > 1 and self._is_cut(word) else -1
            while start >= 0:
                is_in_one_name = starts.searchsorted(offset + start, "right") == starts.searchsorted(
                    offset + start + len(word)
                )
                if is_in_one_name:
                    yield slice(at, at + 1), slice(start, start + len(word))
                start = initials.find(word, start + 1)
