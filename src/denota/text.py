"""How names and sentences are cut into comparable words, with one spelling for notations that have several."""

import re
import threading
import unicodedata
from functools import cache
from typing import Any

import Stemmer

# Marks that writers often leave out: European accents, and the vowel points of Hebrew and Arabic. Others are letters.
ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652\u0670\ufe00-\ufe0f"
_ACCENT_OR_APOSTROPHE = re.compile(f"[{ACCENTS}'’]")
_AFTER_COMMA = re.compile(r"([^,()]+),[\s_]+([^\W\d_][^\d()]*)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}")
_CAMEL_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})|(?<=[A-Z])(?=[A-Z][a-rt-z])")
_QUALIFIER = re.compile(r"(?<=[^\s_])[\s_]+\(([^()]+)\)$")
_LOWER_OR_SPACE = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else 32 for code in range(256))
_stemmers = threading.local()  # A Stemmer must not be shared between threads.


def words(text: str) -> list[str]:
    """The words of `text`, without case, accents and punctuation."""
    if text.isascii() and "+" not in text and "#" not in text:  # The same as below, several times faster.
        return text.encode().translate(_LOWER_OR_SPACE, b"'").decode().split()
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return _word().findall(_ACCENT_OR_APOSTROPHE.sub("", folded))


@cache
def _word() -> Any:
    import regex  # Unlike `re`, it knows marks. Most commands never need it.

    return regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:\+\+|#(?!\w))?")


_PIECE = re.compile(r"[0-9]+(?:[.,/][0-9]+)*|[a-z\xc0-\u1fff\u2c00-\u2fff\u3040-\U0001efff\U00020000-\U0003ffff]+")
_PLAIN_WORDS = re.compile("[A-Za-z][a-z]*(?: (?![IVXivx]+\\b)[A-Za-z][a-z]*)*")
_BY = re.compile(r"(?<=[0-9]) ?x ?(?=[0-9])")
_LINKING_WORDS = frozenset({"of", "the", "an", "and", "or", "in", "on", "for", "to", "with", "by", "at"})


def pieces(name: str) -> list[str]:
    """A name's content words and numbers, however they are run together: `HexBolt` has two, and `M5X1,5` three."""
    if _PLAIN_WORDS.fullmatch(name):  # The same as below, several times faster.
        found = name.lower().split()
    else:
        name = plain_notation(name if " " in name else split_camel_case(name)).casefold()
        folded = _ACCENT_OR_APOSTROPHE.sub("", unicodedata.normalize("NFKD", name))
        found = [piece.replace(",", ".") for piece in _PIECE.findall(_BY.sub(" ", folded))]
    return [piece for piece in found if piece not in _LINKING_WORDS] or found


def stems(tokens: list[str], language: str) -> list[str]:
    """Snowball stems, or the words themselves in a language that Snowball lacks."""
    stemmers = vars(_stemmers)
    if language not in stemmers:
        try:
            stemmers[language] = Stemmer.Stemmer(primary_language(language), 200_000).stemWords
        except KeyError:
            stemmers[language] = list
    return stemmers[language](tokens)


def in_language(tag: str | None, language: str) -> bool:
    """Whether a text with this language tag, or none, can be read by those who asked for `language`."""
    return not tag or primary_language(tag) in ("mul", primary_language(language))


def primary_language(tag: str) -> str:
    return tag.partition("-")[0].lower()


def name_key(name: str) -> str:
    """What is left of a name without case, accents, spacing and punctuation: `Hay-Bale` and `haybale` share one."""
    return "".join(words(name)) or name.strip()


def split_camel_case(name: str) -> str:
    return _CAMEL_BOUNDARY.sub(" ", name)


def split_qualifier(name: str) -> tuple[str, str]:
    """`Bat (animal)` gives `Bat` and `animal`."""
    match = _QUALIFIER.search(name) if name.endswith(")") else None
    return (name[: match.start()], match[1]) if match else (name, "")


def split_place(name: str) -> tuple[str, str]:
    """`Paris, Texas` gives `Paris` and `Texas`. What follows the comma must begin with a capital."""
    match = _AFTER_COMMA.fullmatch(name) if "," in name else None
    return (match[1], match[2]) if match and match[2][0].isupper() else (name, "")


def split_names(text: str, separators: str) -> list[str]:
    """The names between some separators, of which those inside brackets don't count: `t(8;21)` is one name."""
    masked = text
    for _ in range(3):  # Once for each level of brackets.
        masked = _BRACKETED.sub(lambda match: "_" * len(match[0]), masked)
    parts = (text[slice(*match.span())].strip() for match in re.finditer(f"[^{separators}]+", masked))
    return list(filter(None, parts))


_ROMAN = {
    tens + ones: str(10 * len(tens) + value)
    for tens in ("", "X", "XX", "XXX")
    for value, ones in enumerate(("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"))
}
# A lone X is a letter, as in "chromosome X", unless a word such as these announces a number.
NUMBERING_WORDS = frozenset(
    {"type", "factor", "class", "grade", "stage", "phase", "group", "complex", "part", "volume", "chapter", "level"}
)
_NUMERAL = re.compile(r"(?<![^\W_])([^\W\d_]+)([\s,(_-]+)(?=([IVX]+|[ivx]+)(?![^\W_]|['’]))\3")
_GREEK = re.compile("(?<![Ά-ώ])[Α-Ωα-ω]{1,2}(?![Ά-ώ])")
_MICRO = re.compile(r"(?<=\d)( ?)μ(?=[A-Za-zΩ])|^μ(?=[A-Za-z]{1,3}$)")
_OHM = re.compile(r"(\d ?[umkMG]?)Ω")
_BARE_POINT = re.compile(r"(?<![\w.,])\.(?=\d)")
_TRAILING_ZEROS = re.compile(r"(?<![\d.,])(\d+)(?:\.0{1,2}|(\.[1-9])0|(\.\d\d?[1-9])0+)(?= ?[A-Za-z]{1,3}\b)")
_FRACTION = re.compile("(?<=\\d)(?=[¼-¾⅐-⅞])")
_POWER = re.compile("(?<=[0-9])(?=[⁰¹²³⁴-⁹⁺⁻])")
_TIMES = re.compile(r"(?<=\d) ?[×*] ?(?=\d)")
_SIGNS = str.maketrans({"−": "-", "–": "-", "‐": "-", "⁄": "/", "’": "'", "′": "'", "”": '"', "×": "x"})
_MAY_CHANGE = re.compile(r"[&*]|\.\d|[^A-Za-z0-9][IVXivx]+(?![A-Za-z0-9])")


def plain_notation(name: str) -> str:
    """`TNF-α type II, .50 mm` gives `TNF-alpha type 2, 0.5 mm`."""
    if not name.isascii():
        # Left to NFKC, 1½ would become 11/2, and 10² would become 102.
        name = unicodedata.normalize("NFKC", _POWER.sub("^", _FRACTION.sub(" ", name))).translate(_SIGNS)
        name = _GREEK.sub(_spelt_out, _OHM.sub(r"\1Ohm", _MICRO.sub(r"\1u", name)))
    if not _MAY_CHANGE.search(name):
        return name
    name = _TRAILING_ZEROS.sub(r"\1\2\3", _BARE_POINT.sub("0.", _TIMES.sub("x", name)))
    return _NUMERAL.sub(_arabic, name).replace("&", " and ")


def _spelt_out(letters: re.Match[str]) -> str:
    names = (unicodedata.name(letter, letter).rpartition(" ")[2].lower() for letter in letters[0])
    before, after = letters.string[: letters.start()][-1:], letters.string[letters.end() :][:1]
    return " " * before.isalnum() + " ".join(names).replace("lamda", "lambda") + " " * after.isalnum()


def _arabic(numeral: re.Match[str]) -> str:
    word, gap, letters = numeral.groups()
    is_letter = letters in "Xx" and word.lower() not in NUMBERING_WORDS
    return word + gap + (letters if is_letter else _ROMAN.get(letters.upper(), letters))
