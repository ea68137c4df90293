"""Which words of a name are negated or excluded."""

import re
from functools import lru_cache
from typing import NamedTuple

from denota.text import primary_language, stems, words

# What negates all that follows it, the next word, and the word before it.
_NEGATORS = {
    "en": (
        "no not without wo excluding excl except lacking never neither minus",
        "non",
        "free negative neg absent none excluded",
    ),
    "de": ("ohne kein keine keinen außer ausser ausgenommen", "nicht", "frei"),
    "es": ("sin excepto salvo", "no", ""),
    "fr": ("sans sauf hors pas", "non", ""),
    "it": ("senza eccetto tranne escluso", "non", ""),
    "nl": ("zonder geen behalve", "niet", "vrij"),
    "pt": ("sem exceto", "nao", ""),
}
_PHRASES = re.compile(r"\b(?:(?:absence|lack|free) of|free from|other than|w/o)\b", re.IGNORECASE)
_NO_NEGATION = re.compile(r"\bno\.? ?(?=\d)|\bnot (?:otherwise|elsewhere) \w+", re.IGNORECASE)
_CLAUSE = re.compile(r"[(),;\[\]]")
_PREFIXES = ("non", "un", "in", "im", "ir", "il", "a", "an", "anti", "dis", "de", "nicht")
_SUFFIXES = ("less", "free", "frei", "los")


class Polarity(NamedTuple):
    """The stems of a name's words."""

    affirmed: frozenset[str]
    negated: frozenset[str]
    words: frozenset[str]  # As written, for those that a prefix or a suffix negates.


@lru_cache(10_000)
def polarity(name: str, language: str) -> Polarity:
    rest, following, preceding = map(str.split, _NEGATORS.get(primary_language(language), _NEGATORS["en"]))
    affirmed, negated = list[str](), list[str]()
    for clause in _CLAUSE.split(_PHRASES.sub("without", _NO_NEGATION.sub("", name.replace("_", " ")))):
        tokens, to_negate = words(clause), 0
        for at, word in enumerate(tokens):
            if word in rest or word in following:
                to_negate = len(tokens) if word in rest else 1
            elif word in preceding and affirmed and (at or len(tokens) == 1):
                count = 1 if at + 1 < len(tokens) else at or len(affirmed)  # `sugar-free gum`; `chest pain (absent)`.
                affirmed, negated = affirmed[:-count], negated + affirmed[-count:]
            elif word == "absent" and not at:
                to_negate = len(tokens)
            else:
                (negated if to_negate > 0 else affirmed).append(word)
                to_negate -= 1
    affirmed_stems = frozenset(stems(affirmed, language))
    return Polarity(affirmed_stems, frozenset(stems(negated, language)) - affirmed_stems, frozenset(affirmed))


def contradict(first: str, second: str, language: str) -> bool:
    """Whether one name negates a word that the other affirms."""
    one, other = polarity(first, language), polarity(second, language)
    return _negates(one, other) or _negates(other, one)


def is_only_absence(name: str, language: str) -> bool:
    """`no helmet` is not a kind of anything that a helmet is."""
    found = polarity(name, language)
    return bool(found.negated) and not found.affirmed


def _negates(one: Polarity, other: Polarity) -> bool:
    if one.negated & other.affirmed:
        return True
    lacking = [word for word in other.words - one.words if len(word) > 3]
    for word in one.words - other.words if lacking else ():
        for base in lacking:
            base = base.removesuffix("s")
            before, found, after = word.removesuffix("s" * (not word.endswith("ss"))).partition(base)
            if found and ((before in _PREFIXES and not after) or (after in _SUFFIXES and not before)):
                return True
    return False
