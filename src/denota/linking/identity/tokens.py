"""Cutting a name into words, numbers and signs, so that nothing that could tell it from another is lost."""

import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import regex

from denota.text import plain_notation, primary_language


class Kind(IntEnum):
    WORD = 1
    NUMBER = 2
    SIGN = 3


class Token(NamedTuple):
    kind: Kind
    text: str  # As written.
    key: str  # Without case, marks and apostrophes.
    is_unit: bool = False  # A short word straight after a number.
    is_code: bool = False  # Letters with a number joined on, as in `CD4`.


_TOKEN = regex.compile(
    r"""
      (\p{L} (?: [\p{L}\p{M}] | '(?=\p{L}) )*)
    | (\p{N}+ (?: [.,/:] \p{N}+ )*)
    | ( [#%‰@*] | [^\P{S}`´©®™|]
      | (?<![\p{L}\p{N})\]-]) -(?=\p{N})                      # -40, but not 10-20
      | (?<=[\p{L}\p{N}(]) -(?=$|[\s)\],;/])                  # CD4- and (-), but not T-shirt
      | (?<=\p{N}) (?: '(?!s\b) | ")                          # 5' and 5"
      | (?<=(?<!\p{L})\p{L}{1,3}) /(?=\p{L}{1,3}(?!\p{L}))    # m/s
      | (?<!\S) \.(?=\p{L}) )                                 # .NET
    """,
    regex.VERBOSE,
)
_THOUSANDS = regex.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_MARK = regex.compile(r"\p{M}")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LONGEST_UNIT = 4


@lru_cache(10_000)
def tokenise(name: str, language: str) -> tuple[Token, ...]:
    text, tokens = plain_notation(name.replace("_", " ")), list[Token]()
    for match in _TOKEN.finditer(text):
        written = match[0]
        if match.lastindex == Kind.WORD:
            is_unit = bool(tokens) and tokens[-1].kind == Kind.NUMBER and len(written) <= _LONGEST_UNIT
            is_code = text[match.end() : match.end() + 1].isdigit()
            tokens.append(Token(Kind.WORD, written, _word_key(written), is_unit, is_code))
        elif match.lastindex == Kind.NUMBER:
            tokens.append(Token(Kind.NUMBER, written, _number_key(written, language)))
        else:
            tokens.append(Token(Kind.SIGN, written, written))
    return tuple(tokens)


def _word_key(word: str) -> str:
    key = word.casefold().replace("'", "")
    return key if key.isascii() else _MARK.sub("", unicodedata.normalize("NFD", key)).translate(_STROKED)


def _number_key(number: str, language: str) -> str:
    """A comma is a decimal point, except where it groups thousands in English."""
    digits = "".join(str(unicodedata.digit(character, character)) for character in number)
    groups_thousands = primary_language(language) == "en" and _THOUSANDS.fullmatch(digits)
    return digits.replace(",", "" if groups_thousands else ".")
