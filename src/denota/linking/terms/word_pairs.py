"""A term against names, word by word: what each has that the other lacks, and how rare that is in the knowledge base.

Words pair at four levels, each of which includes the last: one stem, spelt alike, abbreviated or joined, and alike in
meaning.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from denota.encoders.backend import unit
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

    def compare(
        self,
        asked: int,
        text: str,
        head: str,
        tokens: np.ndarray,
        starts: np.ndarray,
        firsts: np.ndarray,
        is_name: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A `text`, numbered `asked`, against others: `OF_A_NAME` for each, and `OF_AN_ENTITY` for each group.

        The texts' `tokens` begin at `starts`, and the groups at the texts `firsts`. What is no name is a parent's.
        """
        own = self._worded.tokens[slice(*self._worded.offsets[asked : asked + 2])]
        words, sizes = self._words[own].tolist(), np.diff(starts, append=len(tokens))
        fits = self._fits(own, words, tokens, starts)  # By level, word of the term and token.
        of_term, of_name = np.maximum.reduceat(fits, starts, 2), fits.max(1)
        weights, others = self._weights[own], self._weights[tokens]
        excluded = np.zeros(len(own), bool)
        if negates := self._negates[own].any():
            excluded = np.isin(stems(words, self._language), list(polarity(text, self._language).negated))
        weights = np.where(excluded, weights / 4, weights)
        shares = weights / weights.sum()
        term_paired = shares @ of_term
        name_paired = np.add.reduceat(of_name * others, starts, 1) / np.add.reduceat(others, starts)
        paired = (2 * term_paired * name_paired / (term_paired + name_paired + 1e-6))[_SPELLING:].mean(0)

        loose, is_number = of_term[_ABBREVIATION], self._is_number[own]
        left, numbers = 1 - of_name[_ABBREVIATION], self._is_number[tokens]
        extra, extra_numbers, negations = np.add.reduceat(
            np.stack([left * ~numbers, left * numbers, self._negates[tokens]]), starts, 1
        )
        running = np.zeros(len(tokens), np.float32)
        running[:-1] = (fits[_ABBREVIATION, :-1, :-1] * fits[_ABBREVIATION, 1:, 1:]).max(0, initial=0)
        running[starts[1:] - 1] = 0
        of_a_name = np.vstack(
            [
                *(paired, term_paired, name_paired),
                ((1 - of_term) * weights[:, None]).max(1),
                np.maximum.reduceat((1 - of_name) * others, starts, 1),
                of_term[:, words.index(head) if head in words else -1],
                of_name[:, starts + sizes - 1],
                np.log1p([~is_number @ (1 - loose), extra, is_number @ (1 - loose), extra_numbers]),
                (negations > 0) != negates,
                np.add.reduceat(running, starts) / np.maximum(np.minimum(sizes, len(own)) - 1, 1),
                self._has_swapped(own, tokens, starts),
                self._has_opposite(words, tokens, starts, of_term[_STEM]),
                of_term[_SPELLING, excluded].max(0, initial=0) * (negations == 0),
                shares @ (loose.max(1, keepdims=True) - loose),
                np.log(sizes),
            ],
            dtype=np.float32,
        )
        in_any = (shares @ np.maximum.reduceat(found, firsts, 2) for found in (of_term * is_name, of_term))
        return of_a_name, np.vstack(list(in_any))

    def _has_swapped(self, own: np.ndarray, tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Whether a name has two of the term's numbers side by side in the other order: `12 x 10` for `10 x 12`."""
        found = np.zeros(len(tokens), bool)
        for first, second in pairwise(own.tolist()):
            if first != second and self._is_number[first] and self._is_number[second]:
                found[1:] |= (tokens[:-1] == second) & (tokens[1:] == first)
        found[starts] = False
        return np.maximum.reduceat(found, starts)

    def _has_opposite(self, words: list[str], tokens: np.ndarray, starts: np.ndarray, paired: np.ndarray) -> np.ndarray:
        found, numbers = np.zeros(len(starts)), self._worded.numbers
        for word, has_word in zip(words, paired, strict=True):
            for other in (numbers[other] for other in opposites(word) if other in numbers and other not in words):
                found = np.maximum(found, np.maximum.reduceat(tokens == other, starts) * (1 - has_word))
        return found

    def _fits(self, own: np.ndarray, words: list[str], tokens: np.ndarray, starts: np.ndarray) -> np.ndarray:
        distinct, inverse = np.unique(tokens, return_inverse=True)
        lengths = self._lengths[distinct]
        spelt = spelt_alike(words, self._words[distinct].tolist(), lengths)
        are_words = ~self._is_number[own, None] & ~self._is_number[distinct]
        is_cut = np.array(list(map(self._is_cut, words)))[:, None]
        abbreviated = spelt.shortens * np.where(is_cut, _ABBREVIATED, 0.3)
        abbreviated += spelt.lengthens * np.where(self._lacks_vowels[distinct], _ABBREVIATED, 0.4 * (lengths < 5))
        meaning = (self._vectors[own] @ self._vectors[distinct].T - _UNRELATED) / (1 - _UNRELATED)
        levels = [self._stems[own, None] == self._stems[distinct], spelt.alike * are_words, abbreviated * are_words]
        fits = np.stack([*levels, meaning], dtype=np.float32)[:, :, inverse]
        for rows, columns in self._runs(words, is_cut[:, 0], tokens, starts):
            fits[_ABBREVIATION, rows, columns] = _ABBREVIATED
        for level in range(1, len(_LEVELS)):
            np.maximum(fits[level], fits[level - 1], out=fits[level])
        return fits

    def _runs(
        self, words: list[str], is_cut: np.ndarray, tokens: np.ndarray, starts: np.ndarray
    ) -> Iterator[tuple[slice, slice | np.ndarray]]:
        """Where one word on either side is several on the other: joined, or as their initials."""
        numbers, initials = self._worded.numbers, self._initials[tokens].tobytes().decode("utf-32-le")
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
            start = initials.find(word) if is_cut[at] and len(word) > 1 else -1
            while start >= 0:
                if starts.searchsorted(start, "right") == starts.searchsorted(start + len(word)):  # Within one name.
                    yield slice(at, at + 1), slice(start, start + len(word))
                start = initials.find(word, start + 1)
