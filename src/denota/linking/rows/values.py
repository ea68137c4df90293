"""A cell beside a fact, as people write them: names, years and dates, and numbers with separators and units."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from pyoxigraph import Literal
from rapidfuzz import fuzz

from denota.kg.iris import XSD, as_iri
from denota.text import split_place, split_qualifier, words

# By kind, each unit as a multiple of that kind's base.
_METRIC_LENGTHS = {"mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3}
_UNITS = (
    _METRIC_LENGTHS | {"in": 0.0254, "ft": 0.3048, "feet": 0.3048, "mi": 1609.34, "miles": 1609.34},
    {"m2": 1, "ha": 1e4, "km2": 1e6, "sqkm": 1e6, "acres": 4046.86, "sqmi": 2.59e6},
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.35, "lb": 453.6, "lbs": 453.6},
    {"s": 1, "min": 60, "mins": 60, "minutes": 60, "h": 3600, "hours": 3600},
    {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
)
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "mn": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
# What a column's bare numbers may have to be multiplied by.
SCALES = (1.0, 1e3, 1e6, 1e-2, 1e-3, 60.0, 0.3048, 1609.34, 2.59e6, 453.6)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATES = {getattr(XSD, name) for name in ("date", "dateTime", "gYear", "gYearMonth")}

_NUMBER = re.compile(
    r"\W*?([-−]?)(\d+(?:[ '\xa0\u202f]\d{3}\b|[.,]\d+)*)([eE][+-]?\d{1,2}\b)?\s*+([^\d(\[]{0,12}[2²]?)(?:[(\[].*)?"
)
_TYPED_NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d*|\.\d+)([eE][+-]?\d\d?)?")
_FEET_AND_INCHES = re.compile(r"""(\d)\s*(?:'|ft)\s*(\d{1,2})\s*(?:"|''|in)?""")
_ISO_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?:[T ]\d\d:.*|Z|[+-]\d\d:\d\d)?")
_SHORT_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d\d)")
_YEAR = re.compile(r"(?<![\d.,]\d)(?<!\d)(?:1\d|20)\d\d(?![.,]?\d)")
_SEPARATOR = re.compile(r"[,;/|()\[\]\n]| - | and | & ")
_NAME_WITHIN = re.compile(r"(?<!\S)[a-z]+ ([A-Z]\w{3,}(?: [A-Z]\w+)*)")
_CLOSE, _NEAR = 0.03, 0.25
_LONGEST = 300

Date = tuple[int, ...]  # A year, and its month and day as far as they are known.


class Fit(IntEnum):
    UNKNOWN = 0  # They can't be compared.
    CONFLICT = 1
    NEAR = 2  # As a population of another year is.
    AGREE = 3


class Cell(NamedTuple):
    phrases: tuple[str, ...]  # The words of the whole, and of each of several values.
    keys: frozenset[str]
    iris: frozenset[str]
    numbers: tuple[float, ...]  # Each way to read it, as `1.200` has two.
    has_unit: bool
    dates: tuple[Date, ...]


class Fact(NamedTuple):
    """A text, a resource with its label, a number or a date."""

    keys: frozenset[str] = frozenset()
    iri: str = ""
    number: float | None = None
    date: Date = ()


@lru_cache(20_000)
def read_cell(text: str) -> Cell:
    text = text.strip()[:_LONGEST]
    iris = frozenset(filter(None, map(as_iri, text.split("|"))))
    parts = [] if iris else [text, *map(str.strip, _SEPARATOR.split(text))]
    readings, unit = _amount(text)
    # With a unit, it is given in every unit of that kind, since the knowledge base's is not known.
    factors = [units[unit] / other for units in _UNITS if unit in units for other in units.values()]
    factors += [_MULTIPLES[unit]] if unit in _MULTIPLES else []
    numbers = tuple(reading * factor for reading in readings for factor in factors or [1])
    phrases = _phrases(parts[: 1 if numbers else None])
    initials = [part.replace(".", "") for part in parts if part.isupper() and len(part) < 7]
    # A number goes by its value, so that 1.5 is not 15, and the zeros that a spreadsheet drops do not matter.
    keys = [f"{reading:.17g}{unit}" for reading in readings] or _keys(phrases)
    keys += [f"^{letters[:size]}" for letters in initials for size in (2, 3)]
    # Of a sentence such as `a city in Texas`, the names can be looked for.
    phrases += _phrases([] if iris or numbers else _NAME_WITHIN.findall(text))
    return Cell(phrases, frozenset(keys), iris, numbers, bool(factors), _dates(text))


@lru_cache(100_000)
def resource_fact(iri: str, label: str) -> Fact:
    """It goes by its label, by each side of a comma or bracket in that, and without a generic ending or by initials."""
    name, qualifier = split_qualifier(label)
    proper = re.sub(r"(?<=\w)(?: [a-z]+)+$", "", name) if name[:1].isupper() else name
    phrases = _phrases([label, name, qualifier, *split_place(name), proper])
    initials = "".join(word[0] for word in name.split() if word[0].isupper())
    return Fact(frozenset([*_keys(phrases), *[f"^{initials}"] * (len(initials) > 1)]), iri)


def literal_fact(value: Literal) -> Fact:
    text, datatype = value.value, value.datatype
    if (datatype in _DATES or text[4:5] == "-") and (date := _iso_date(text)):
        return Fact(date=date)
    if datatype != XSD.string and not value.language and _TYPED_NUMBER.fullmatch(text):
        return Fact(number=float(text))
    if (cell := read_cell(text)).has_unit and (readings := _amount(text)[0]):
        return Fact(number=readings[0])
    return Fact(frozenset(key for key in cell.keys if key[0] != "^"), as_iri(text) or "")


def fit(cell: Cell, fact: Fact, scale: float = 1.0, *, exactly: bool = False) -> Fit:
    """`exactly` is for numbers that identify, and do not measure."""
    if fact.date:
        return max((_of_dates(date, fact.date) for date in cell.dates), default=Fit.UNKNOWN)
    if fact.number is not None:
        if cell.dates and scale == 1 and not cell.has_unit and _YEAR.fullmatch(f"{fact.number:g}"):
            return max(_of_dates(date, (int(fact.number),)) for date in cell.dates)
        gaps = (abs(number * scale - fact.number) / (abs(fact.number) or 1) for number in cell.numbers)
        gap = min(gaps, default=None)
        if gap is None:
            return Fit.UNKNOWN
        return (
            Fit.AGREE if gap <= _CLOSE * (not exactly) else Fit.NEAR if gap <= _NEAR * (not exactly) else Fit.CONFLICT
        )
    if fact.iri in cell.iris or not cell.keys.isdisjoint(fact.keys):
        return Fit.AGREE
    spelt = (
        fuzz.ratio(a, b) for a in cell.keys for b in fact.keys if len(a) > 5 and (a + b).replace(" ", "").isalpha()
    )
    return Fit.AGREE if max(spelt, default=0) >= 90 else Fit.CONFLICT


def _phrases(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (" ".join(words(text)) for text in texts))))


def _keys(phrases: tuple[str, ...]) -> list[str]:
    """Without spacing, and for a name, in any order of its words."""
    joined = [phrase.replace(" ", "") for phrase in phrases]
    turned = [" ".join(sorted(phrase.split())) for phrase, key in zip(phrases, joined, strict=True) if key.isalpha()]
    return [*joined, *turned]


def _amount(text: str) -> tuple[list[float], str]:
    """Each way to read a number, and the unit after it."""
    if height := _FEET_AND_INCHES.fullmatch(text):
        text = f"{12 * int(height[1]) + int(height[2])} in"
    if not (found := _NUMBER.fullmatch(text)):
        return [], ""
    sign, digits, exponent, unit = found.groups()
    digits, unit = re.sub(r"[^\d.,]", "", digits), re.sub(r"\W", "", unit.lower().replace("²", "2"))
    groups = re.split("[.,]", digits)
    marks, readings = re.sub(r"\d", "", digits), []
    if all(len(group) == 3 for group in groups[1:-1]) and marks[-1:] not in marks[:-1]:
        readings.append(f"{''.join(groups[:-1])}.{groups[-1]}")
    if all(len(group) == 3 for group in groups[1:]) and len(set(marks)) < 2 and not (marks and digits[0] == "0"):
        readings.append("".join(groups))
    return [float(f"{sign and '-'}{reading}{exponent or ''}") for reading in readings], unit


def _iso_date(text: str) -> Date:
    found = _ISO_DATE.fullmatch(text)
    return tuple(int(part) for part in found.groups() if part) if found else ()


def _dates(text: str) -> tuple[Date, ...]:
    """Each way to read it. Nothing says whether `01/02/2024` has its day or its month first."""
    if date := _iso_date(text):
        return (date,)
    if short := _SHORT_DATE.fullmatch(text):
        years, small = [1900 + int(short[4]), 2000 + int(short[4])], [int(short[1]), int(short[3])]
    else:
        years, small = list(map(int, _YEAR.findall(text))), list(map(int, re.findall(r"(?<!\d)\d\d?(?!\d)", text)))
    months = [_MONTHS.index(word[:3]) + 1 for word in words(text) if word[:3] in _MONTHS and len(word) < 10]
    rests = [(months[0], *small[:1])] if months else [tuple(small), tuple(small[::-1])] if len(small) == 2 else [()]
    return tuple((year, *rest) for year in years for rest in rests)


def _of_dates(written: Date, stated: Date) -> Fit:
    if all(a == b for a, b in zip(written, stated, strict=False)):
        return Fit.AGREE
    return Fit.NEAR if abs(written[0] - stated[0]) <= (min(len(written), len(stated)) == 1) else Fit.CONFLICT
