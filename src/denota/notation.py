"""One spelling for the parts of a name that have several: Greek letters, Roman numerals, decimals and `&`."""

import re
import unicodedata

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
