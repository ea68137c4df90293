"""Whether two spellings are one word: letter case, marks, number, regional variants and typing slips."""

import re
import unicodedata

from rapidfuzz.distance import OSA

from denota.linking.identity import lexicon
from denota.linking.identity.tokens import Token
from denota.text import ACCENTS, primary_language, stems

# In a unit, these letters mean something else as capitals: milli and mega, bit and byte, second and siemens.
_UNIT_LETTERS = frozenset("mpbstn")
_LONGEST_SYMBOL = 4
_SHORT_WORDS = frozenset("a an as at by de do go in is it la me my no of on or ox to up we".split())  # noqa: SIM905
_ACCENT = re.compile(f"[{ACCENTS}]")
_VIETNAMESE = re.compile("[\u031b\u0309\u0323đ]|[\u0302\u0306][\u0300\u0301\u0303]")
_SYLLABLE = re.compile("[^aeiouy]{0,3}[aeiouy]{1,3}(?:[cmnpt]|ch|ng|nh)?")
_PLURALS = [
    *(("", "s"), ("s", "ses"), ("x", "xes"), ("z", "zes"), ("h", "hes"), ("o", "oes"), ("y", "ies"), ("f", "ves")),
    *(
        ("fe", "ves"),
        ("man", "men"),
        ("a", "ae"),
        ("us", "i"),
        ("um", "a"),
        ("is", "es"),
        ("ex", "ices"),
        ("ix", "ices"),
    ),
]
_AMERICAN = [
    (re.compile(british), american)
    for british, american in (
        (r"(?<=\w{3})our", "or"),
        (r"(?<=\w{3}[iy])s(?=e[drs]?$|ing|ation)", "z"),
        (r"(?<=\w\w[bt])re(?=s?$)", "er"),
        (r"[ao]e(?=\w{3})", "e"),
        (r"(?<=\w{3})ll(?=e[dr]|ing)", "l"),
        (r"(?<=\w{3}log)ue", ""),
        (r"(?<=\w{3}en)ce(?=s?$)", "se"),
        (r"sulph", "sulf"),
    )
]


def case_differs(asked: Token, named: Token, language: str, *, alone: bool, shouted: bool) -> bool:
    """Whether capitals make two symbols of the same letters. `shouted` is for a text that is all in capitals."""
    first, second = asked.text, named.text
    changed = {letter.lower() for letter, other in zip(first, second, strict=False) if letter != other}
    if not changed or max(len(first), len(second)) > _LONGEST_SYMBOL + named.is_code * 2:
        return False
    both_chosen = not first.islower() and not second.islower()
    mixed = [text for text in (first, second) if not (text.islower() or text.isupper() or text.istitle())]
    if named.is_unit:
        if not mixed and (shouted or (len(first) > 2 and lexicon.is_common_word(first, language))):
            return False
        return bool(changed & _UNIT_LETTERS) or changed == {named.key} <= {"g", "h"}
    if named.is_code or len(mixed) == 2:
        return both_chosen and not shouted
    if not alone:
        return both_chosen and not shouted and len(first) <= 2 and named.key not in _SHORT_WORDS
    if len(first) <= 2:
        is_acronym = len(first) == 2 and second.isupper() and first.islower() and not changed & set("mpbs")
        return not is_acronym and not (named.key in _SHORT_WORDS and not (first.isupper() or second.isupper()))
    if mixed:
        return bool(changed & _UNIT_LETTERS) or first[1:] == second[1:]
    return second.isupper() and not shouted and lexicon.is_common_word(first, language)  # `aids` is not `AIDS`.


def marks_differ(asked: str, named: str, language: str, *, alone: bool) -> bool:
    """Whether marks make two words of the same letters. Accents may be left out, but not marks that are letters."""
    first, second = (unicodedata.normalize("NFD", word.casefold().replace("'", "")) for word in (asked, named))
    if first == second:
        return False
    bare = [_ACCENT.sub("", word.replace("и\u0306", "й")) for word in (first, second)]
    if bare[0] != bare[1] and not any(map(str.isascii, (first, second))):
        return True
    # Vietnamese tells its short words apart by their marks. Of the others, a lone syllable has little else to go by.
    if primary_language(language) == "vi" or _VIETNAMESE.search(first) or (alone and _SYLLABLE.fullmatch(bare[0])):
        return True
    fewer, more = sorted((first, second), key=len)
    if primary_language(language) != "en" and fewer.isascii() and lexicon.has_entry(fewer, language):
        return True  # `Bar` is no careless `Bär`.
    remaining = iter(more)
    return not (fewer.isascii() or all(character in remaining for character in fewer))


def singular_of(asked: Token, named: Token, language: str) -> Token | None:
    """The singular of the two, if the other is its plural or possessive."""
    if primary_language(language) != "en":
        same_stem = len({*stems([asked.text.lower(), named.text.lower()], language)}) == 1
        same_lemma = same_stem and lexicon.lemma(asked.text, language) == lexicon.lemma(named.text, language)
        ending = asked.key in (named.key + "s", named.key[:-1] * named.key.endswith("s"))
        return min(asked, named, key=lambda token: len(token.key)) if same_lemma or ending else None
    for one, many in ((asked, named), (named, asked)):
        if len(one.key) < 3 or many.text[-1].isupper():  # `TVs` is a plural; `ms` and `GPS` are not.
            if one.text.isupper() and len(one.key) > 1 and many.text == one.text + "s":
                return one
            if len(one.key) < 3 or not lexicon.is_common_word(one.key, language):
                continue
        for singular, plural in _PLURALS:
            if one.key.endswith(singular) and many.key == one.key.removesuffix(singular) + plural:
                return one
    return None


def is_variant(asked: Token, named: Token) -> bool:
    """British and American spellings, and German's two ways of writing an umlaut."""

    def american(token: Token) -> str:
        word = token.text.lower().translate({ord("ä"): "ae", ord("ö"): "oe", ord("ü"): "ue"})
        for british, replacement in _AMERICAN if token.text.isascii() or len(word) > 5 else ():
            word = british.sub(replacement, word)
        return word

    return min(len(asked.key), len(named.key)) >= 5 and american(asked) == american(named)


def is_slip(asked: str, named: str, language: str) -> bool:
    """Whether a word that does not exist is a known one with a letter dropped, added or swapped.

    A letter changed for another is no slip, since that is how technical words differ: `butene` and `butane`.
    """
    if len(named) < 5 or asked[0] != named[0] or OSA.distance(asked, named, score_cutoff=1) != 1:
        return False
    if len(asked) == len(named) and sorted(asked) != sorted(named):
        return False
    return lexicon.is_common_word(named, language) and not lexicon.is_word(asked, language)
