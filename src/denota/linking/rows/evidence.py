"""How much likelier a row makes each candidate, as in record linkage: a rare value that agrees says most."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import islice

from denota.linking.rows.columns import Cells, ColumnType, Meaning, mentioned
from denota.linking.rows.profiles import Profile
from denota.linking.rows.values import Cell, Fit

_POOL, _IMAGINED = 400, 40
_CHANCE_OF_A_DAY, _CHANCE_OF_A_NUMBER = 0.003, 0.04
_MOST_FOR_A_MENTION, _MOST_FOR_A_COMMON_WORD = 20.0, 2.0
_LEAST_FOR_A_CONFLICT = 0.02
_USUAL, _ENOUGH_ROWS = 0.6, 4
_FURTHER = 0.6  # Columns depend on each other, so each counts for less than the one before.


@dataclass
class Evidence:
    ratio_for: float = 1.0  # Of likelihoods, from the cells that agree.
    ratio_against: float = 1.0
    is_of_type: bool | None = None  # None where the column or the candidate has no type.
    type_penalty: float = 0.0  # In log-odds.
    agreeing: list[str] = field(default_factory=list)  # Columns.
    conflicting: list[str] = field(default_factory=list)
    is_forbidden: bool = False  # A column whose meaning was stated conflicts.
    is_unconfirmed: bool = False  # Nothing agrees, though the name is shared and something usually does.

    @property
    def ratio(self) -> float:
        return self.ratio_for * self.ratio_against


class Weigher:
    """`pool` has the candidates of many rows, among which a value's rarity is counted."""

    def __init__(self, meanings: Mapping[str, Meaning], type: ColumnType | None, pool: Iterable[Profile]) -> None:
        self._meanings, self._type = meanings, type
        said = [profile.said for profile in islice(pool, _POOL)]

        @cache
        def chance(phrase: str) -> float:
            return max(sum(f" {phrase} " in text for text in said), 1) / (len(said) + _IMAGINED)

        self._chance = chance

    def weigh(self, cells: Cells, profile: Profile, has_namesakes: bool) -> Evidence:
        found, ratios, is_expected = Evidence(), [], False
        for column, values in cells.items():
            if (meaning := self._meanings.get(column)) is None:
                continue
            fit, phrases = meaning.fit(values, profile), mentioned(values, profile)
            is_expected |= meaning.mention_rate >= _USUAL and meaning.rows >= _ENOUGH_ROWS
            if fit == Fit.AGREE:
                ratios.append(max(meaning.reliability / self._chance_of(values, phrases), 1.5))
                found.agreeing.append(column)
            elif fit == Fit.CONFLICT and (meaning.is_stated or not phrases):
                ratios.append(max(1 - meaning.reliability, _LEAST_FOR_A_CONFLICT))
                found.conflicting.append(column)
                found.is_forbidden |= meaning.is_stated
            elif phrases and (ratio := max(self._of_mention(phrase, meaning, profile) for phrase in phrases)) > 1.5:
                ratios.append(ratio)
                found.agreeing.append(column)
        found.ratio_for = _combined(sorted((ratio for ratio in ratios if ratio > 1), reverse=True))
        found.ratio_against = _combined(sorted(ratio for ratio in ratios if ratio < 1))
        found.is_unconfirmed = has_namesakes and is_expected and not found.agreeing
        if self._type and profile.types:
            found.is_of_type = self._type.iri in profile.types
            found.type_penalty = 0.0 if found.is_of_type else math.log(1 - self._type.share)
        return found

    def _chance_of(self, values: Iterable[Cell], phrases: list[str]) -> float:
        """That a wrong candidate would agree too."""
        cell = next(iter(values))
        if cell.dates or cell.numbers:
            return _CHANCE_OF_A_DAY if any(len(date) == 3 for date in cell.dates) else _CHANCE_OF_A_NUMBER
        return min(map(self._chance, phrases), default=_CHANCE_OF_A_NUMBER)

    def _of_mention(self, phrase: str, meaning: Meaning, profile: Profile) -> float:
        is_telling = not profile.telling_words.isdisjoint(phrase.split())
        chance = max(self._chance(phrase), _CHANCE_OF_A_NUMBER * phrase.isdigit())
        return min(meaning.mention_rate / chance, _MOST_FOR_A_MENTION if is_telling else _MOST_FOR_A_COMMON_WORD)


def _combined(ratios: Iterable[float]) -> float:
    return math.prod(ratio ** (_FURTHER**place) for place, ratio in enumerate(ratios))
