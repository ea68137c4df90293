"""Two resources' names against each other, in every language that they share.

The two ontologies also teach which words may differ: those in which one resource's names differ, and not those that
tell two resources apart.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from denota.kg.outline import Outline, Standing
from denota.text import name_key, pieces, stems

NAME_FEATURES = (
    *("labels_equal", "names_equal", "label_overlap", "rarest_differing", "says_more", "says_less"),
    *("known_rewording", "known_contrast", "equal_elsewhere", "overlap_elsewhere", "differs_elsewhere"),
)
_AUXILIARY = re.compile(r"^(?:[Hh]as|[Hh]ave|[Ii]s|[Ww]as)(?:[ _-]+(?=\w)|(?=[A-Z]))")
_NAMES_COMBINED = 12

Words = frozenset[str]
Difference = frozenset[Words]  # What each of two names has that the other lacks.


class _Wording(NamedTuple):
    key: str
    words: Words
    standing: Standing


Wordings = dict[str, list[_Wording]]  # By language, the labels first.


class NameComparison:
    def __init__(self, source: Outline, target: Outline) -> None:
        self._language, self._sides = target.language, (_worded(source), _worded(target))
        everything = [names for side in self._sides for wordings in side.values() for names in wordings.values()]
        counts = Counter(word for names in everything for word in Words().union(*(name.words for name in names)))
        scale = math.log(len(everything) + 200)
        self._weights = {word: math.log((len(everything) + 200) / count) / scale for word, count in counts.items()}
        self._rewordings = Counter(difference for names in everything for difference in _differences(names))
        self._numbers: dict[tuple[Words, Words], int] = {}
        self._contrasts = Counter[tuple[str, ...]]()
        self._neighbours = [self._index(side) for side in self._sides]

    def columns(self, pairs: Iterable[tuple[str, str]]) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The `NAME_FEATURES`, and a number for each pair that it shares with those whose names differ likewise."""
        rows = [self._compare(self._sides[0][source], self._sides[1][target]) for source, target in pairs]
        *features, differences = np.array(rows, np.float32).T
        return dict(zip(NAME_FEATURES, features, strict=True)), differences.astype(int)

    def _compare(self, ours: Wordings, theirs: Wordings) -> list[float]:
        shared = sorted(ours.keys() & theirs.keys(), key=lambda language: (language != self._language, language))
        if not shared:
            return [0.0] * (len(NAME_FEATURES) + 1)
        pairs = list(product(ours[shared[0]], theirs[shared[0]]))
        overlaps = [self._overlap(a.words, b.words) - 0.01 * max(a.standing, b.standing) for a, b in pairs]
        first, second = (name.words for name in pairs[overlaps.index(max(overlaps))])
        equal = min((max(a.standing, b.standing) for a, b in pairs if a.key == b.key), default=None)
        near = (pair for pair, overlap in zip(pairs, overlaps, strict=True) if overlap > 0.2 or pair is pairs[0])
        reworded = max(self._rewordings[_difference(a.words, b.words)] for a, b in near) if first != second else 0
        elsewhere = [
            max(1.0 if a.key == b.key else self._overlap(a.words, b.words) for a, b in product(ours[tag], theirs[tag]))
            for tag in shared[1:]
        ]
        return [
            *(equal == Standing.OWN, equal == Standing.EXACT, overlaps[0]),
            max(map(self._weights.__getitem__, first ^ second), default=0.0),
            *(first > second, first < second, math.log1p(reworded), math.log1p(self._contrast(first, second))),
            *(1.0 in elsewhere, max(elsewhere, default=0.0)),
            bool(elsewhere) and 1.0 not in elsewhere,
            self._numbers.setdefault((first - second, second - first), len(self._numbers) + 1)
            if first != second
            else 0,
        ]

    def _overlap(self, first: Words, second: Words) -> float:
        weight = self._weights.__getitem__
        return 0.0 if first.isdisjoint(second) else sum(map(weight, first & second)) / sum(map(weight, first | second))

    def _index(self, side: dict[str, Wordings]) -> dict[str, set[Words]]:
        """For each word, the rest of every label that has it. Under no word stand the whole labels."""
        rests = defaultdict(set)
        for label in (names[0].words for wordings in side.values() for names in wordings.values()):
            for word in ("", *label):
                rests[word].add(label - {word})
        return rests

    def _contrast(self, first: Words, second: Words) -> int:
        """How many pairs of labels in one ontology differ just as these two do, by one word on either side."""
        own, other = first - second, second - first
        if len(own) > 1 or len(other) > 1 or first == second:
            return 0
        key = tuple(sorted(min(words, default="") for words in (own, other)))
        if key not in self._contrasts:
            self._contrasts[key] = sum(len(rests[key[0]] & rests[key[1]] - {Words()}) for rests in self._neighbours)
        return self._contrasts[key]


def without_auxiliary(name: str) -> str:
    """A property may be called `hasAuthor` or `author`."""
    return _AUXILIARY.sub("", name)


def _worded(outline: Outline) -> dict[str, Wordings]:
    found: dict[str, Wordings] = {iri: {} for iri in outline.iris}
    for iri, names in outline.names.items():
        for text, language, standing in names:
            words = pieces(without_auxiliary(text))
            found[iri].setdefault(language, []).append(
                _Wording(name_key(text), Words(stems(words, language)), standing)
            )
    return found


def _difference(first: Words, second: Words) -> Difference:
    return frozenset([first - second, second - first])


def _differences(names: Sequence[_Wording]) -> set[Difference]:
    exact = [name.words for name in names if name.standing < Standing.LOOSE][:_NAMES_COMBINED]
    return {_difference(a, b) for a, b in combinations(exact, 2) if 0 < len(a ^ b) <= 4}
