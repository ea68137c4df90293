"""What a table's columns mean to a knowledge base, worked out from the rows' likely entities."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from denota.kg.iris import local_name
from denota.kg.snapshot import Snapshot
from denota.linking.rows.profiles import Profile
from denota.linking.rows.values import SCALES, Cell, Fit, fit
from denota.text import pieces, split_camel_case

_IDENTIFYING = re.compile(r"\b(id|identifier|code|number|no|sku|isbn|ean|gtin|zip)\b(?! of)")
_IMAGINED_ROWS = 2  # Of the rate that is expected before any row has been seen.
_IF_STATED, _IF_NAMED_ALIKE, _IF_UNNAMED, _IF_MENTIONED = 0.98, 0.9, 0.1, 0.5
_MEANINGFUL, _BEYOND_CHANCE = 0.4, 0.15
_TYPED_ROWS, _TYPICAL = 2.5, 0.6

Cells = Mapping[str, Sequence[Cell]]  # By column. A cell of JSON may have several values.


class Sample(NamedTuple):
    """A row beside one of its candidates."""

    cells: Cells
    profile: Profile
    probability: float


class Reading(NamedTuple):
    """A property that a column states."""

    property: str
    scale: float = 1.0
    exactly: bool = False

    def fit(self, cells: Sequence[Cell], profile: Profile) -> Fit:
        facts = profile.facts.get(self.property, ())
        fits = (
            fit(cell, fact, 1 if cell.has_unit else self.scale, exactly=self.exactly)
            for cell in cells
            for fact in facts
        )
        return max(fits, default=Fit.UNKNOWN)


@dataclass
class Meaning:
    readings: list[Reading] = field(default_factory=list)  # Several, as a year is a birth's or a release's.
    is_stated: bool = False
    reliability: float = 0.0  # How often the right entity's facts agree, where it has some.
    mention_rate: float = _IF_MENTIONED  # How often what is said of the right entity has the cell.
    rows: float = 0.0  # How many rows that rests on.

    def fit(self, cells: Sequence[Cell], profile: Profile) -> Fit:
        return max((reading.fit(cells, profile) for reading in self.readings), default=Fit.UNKNOWN)


class ColumnType(NamedTuple):
    iri: str
    share: float  # Of the rows' entities.


def mentioned(cells: Iterable[Cell], profile: Profile) -> list[str]:
    """The values of a cell that are said of an entity. A short one would be there by chance."""
    phrases = (phrase for cell in cells for phrase in cell.phrases if len(phrase) > 2 + phrase.isdigit())
    return [phrase for phrase in phrases if f" {phrase} " in profile.said]


def meaning_of(column: str, samples: Sequence[Sample], stated: str | None) -> Meaning:
    samples = [sample for sample in samples if sample.cells.get(column)]
    tallies = _tallies(column, samples, stated)
    meaning, expected = Meaning(is_stated=bool(stated)), {}
    for reading, (agreeing, compared) in sorted(tallies.items(), key=lambda item: (-item[1][0], item[0])):
        is_alike = _are_named_alike(column, reading.property) and reading.scale == 1
        rate = _IF_STATED if stated and reading.scale == 1 else _IF_NAMED_ALIKE if is_alike else _IF_UNNAMED
        is_new = all(reading.property != other.property for other in meaning.readings)
        if is_new and (stated or (compared and _smoothed(agreeing, compared, rate) >= _MEANINGFUL)):
            meaning.readings.append(reading)
            expected[reading] = rate
    if stated and not meaning.readings:
        meaning.readings.append(reading := Reading(stated, 1.0, _identifies(column, stated)))
        expected[reading] = _IF_STATED
    fits = [(meaning.fit(sample.cells[column], sample.profile), sample.probability) for sample in samples]
    agreeing, conflicting = (
        sum(weight for found, weight in fits if found == kind) for kind in (Fit.AGREE, Fit.CONFLICT)
    )
    meaning.reliability = _smoothed(agreeing, agreeing + conflicting, max([0.7, *expected.values()]))
    meaning.rows = sum(sample.probability for sample in samples)
    said = sum(sample.probability for sample in samples if mentioned(sample.cells[column], sample.profile))
    rate = _smoothed(said, meaning.rows, _IF_MENTIONED)
    meaning.mention_rate = rate if rate >= _BEYOND_CHANCE else 0.0
    return meaning


def type_of(snapshot: Snapshot, samples: Sequence[Sample]) -> ColumnType | None:
    """The narrowest type that nearly as many of the entities have as any other."""
    counts, total = Counter[str](), sum(sample.probability for sample in samples)
    for sample in samples:
        counts.update(dict.fromkeys(sample.profile.types, sample.probability))
    most = max(counts.values(), default=0)
    if most < max(_TYPED_ROWS, _TYPICAL * total):
        return None
    common = sorted(iri for iri, count in counts.items() if count >= 0.9 * most)[:30]
    iri = min(common, key=lambda iri: snapshot.hierarchy.under(iri).sum()) if len(common) > 1 else common[0]
    return ColumnType(iri, counts[iri] / (total + 1))


def _tallies(column: str, samples: Sequence[Sample], stated: str | None) -> dict[Reading, list[float]]:
    """For each way to read the column, in how many rows it agrees, and in how many it agrees or conflicts."""
    tallies: dict[Reading, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for cells, profile, probability in samples:
        is_bare_number = any(cell.numbers and not cell.has_unit for cell in cells[column])
        for property, facts in profile.facts.items():
            if facts and stated in (None, property):
                exactly = _identifies(column, property)
                is_measure = is_bare_number and facts[0].number is not None and not exactly
                for reading in (Reading(property, scale, exactly) for scale in SCALES[: None if is_measure else 1]):
                    found = reading.fit(cells[column], profile)
                    tallies[reading][0] += probability * (
                        (found == Fit.AGREE) + 0.5 * (found == Fit.NEAR and reading.scale == 1)
                    )
                    tallies[reading][1] += probability * (found != Fit.UNKNOWN)
    if stated:  # Another scale must have more than a chance fit.
        return {reading: tally for reading, tally in tallies.items() if reading.scale == 1 or tally[0] >= _TYPED_ROWS}
    return tallies


def _smoothed(count: float, total: float, expected: float) -> float:
    return (count + _IMAGINED_ROWS * expected) / (total + _IMAGINED_ROWS)


@lru_cache(10_000)
def _identifies(column: str, property: str) -> bool:
    return any(
        _IDENTIFYING.search(split_camel_case(local_name(name)).replace("_", " ").lower()) for name in (column, property)
    )


def _are_named_alike(column: str, property: str) -> bool:
    """As `population` and `populationTotal` are."""
    ours, theirs = (set(pieces(name)) for name in (column, local_name(property)))
    return bool(ours) and ours <= theirs and len(theirs - ours) <= 1
