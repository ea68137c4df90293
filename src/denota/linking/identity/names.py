"""Comparing two names, to find whether anything that tells things apart differs."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA

from denota.linking.identity import lexicon, rewording, spelling
from denota.linking.identity.negation import contradict
from denota.linking.identity.tokens import Kind, Token, tokenise
from denota.text import NUMBERING_WORDS, plain_notation, split_place

Tokens = Sequence[Token]

_PLAIN_START = re.compile("[A-Za-z][a-z]{2}[a-z]*(?: |$)")
_COMPANY_AND_FAMILY = frozenset({"inc", "ltd", "llc", "plc", "corp", "gmbh", "jr", "sr"})
# A name that goes on with one of these is still a name for a kind of what came before.
_NARROWING = {
    "of",
    "with",
    "without",
    "for",
    "in",
    "on",
    "from",
    "except",
    "excluding",
    "excl",
    "other",
    "non",
} | NUMBERING_WORDS


class Fit(IntEnum):
    """From the closest. Up to `SLIP`, the two are one name."""

    EXACT = 0  # But for spacing, punctuation and the case of the first letter.
    RECASED = 1
    VARIANT = 2  # Accents, notation, regional spelling, an article, or an order that means nothing.
    PLURAL = 3
    REWORDED = 4
    SLIP = 5
    NARROWER = 6  # The first is the second with more said.
    DOUBTFUL = 7  # They may be one name, and may well not.
    CONFLICT = 8
    OTHER = 9  # Different words.


class Comparison(NamedTuple):
    fit: Fit
    difference: str = ""

    @property
    def agrees(self) -> bool:
        return self.fit <= Fit.SLIP


@lru_cache(10_000)
def compare(asked: str, named: str, language: str) -> Comparison:
    if asked == named or (asked[1:] == named[1:] and _PLAIN_START.match(asked) and asked.lower() == named.lower()):
        return Comparison(Fit.EXACT)
    first, second = tokenise(asked, language), tokenise(named, language)
    if not first or not second:
        return Comparison(Fit.OTHER)
    shouted = any(text.isupper() and (" " in text or (text.isalpha() and len(text) > 4)) for text in (asked, named))
    found = straight = _word_by_word(first, second, language, shouted)
    if straight.agrees and ("," in asked) != ("," in named) and _is_inverted_name(asked, named, language):
        return Comparison(Fit.DOUBTFUL, "the order of its names")
    if straight.agrees:
        is_renotated = (plain_notation(asked) == asked) != (plain_notation(named) == named)
        return Comparison(max(straight.fit, Fit.VARIANT)) if is_renotated else straight
    for one in _orders(asked, first, language):
        for other in _orders(named, second, language):
            if (one, other) != (first, second) and (turned := _word_by_word(one, other, language, shouted)).agrees:
                return Comparison(max(turned.fit, Fit.VARIANT))
    is_listed = rewording.has_parts_of(first, named, language) or rewording.has_parts_of(second, asked, language)
    if is_listed or (language.startswith("en") and _is_reworded(first, second, language, shouted)):
        return Comparison(Fit.REWORDED)
    if contradict(asked, named, language):
        return Comparison(Fit.CONFLICT, "a negation")
    return found if found.fit != Fit.OTHER else _as_wholes(first, second, shouted)


def _is_reworded(first: Tokens, second: Tokens, language: str, shouted: bool) -> bool:
    def agree(one: Tokens, other: Tokens) -> bool:
        pairs = _side_by_side(one, other) or []
        differing = [(a.key, b.key) for a, b in pairs if not _compare_words(a, b, pairs, language, shouted).agrees]
        if len(differing) != 1 or differing[0] == (one[-1].key, other[-1].key):
            return bool(pairs) and not differing
        return rewording.is_adjective_of(*differing[0]) or rewording.is_adjective_of(*reversed(differing[0]))

    if abs(len(first) - len(second)) > 2 or min(len(first), len(second)) < 2:
        return False
    turned = [(one, second) for one in rewording.without_of(first)]
    turned += [(first, other) for other in rewording.without_of(second)]
    # The University of Washington is not Washington University.
    is_proper = bool(turned) and any(_is_place_or_person(token, language) for token in (*first, *second))
    return any(agree(*pair) for pair in [(first, second), *([] if is_proper else turned)])


def _is_place_or_person(token: Token, language: str) -> bool:
    is_listed = token.kind == Kind.WORD and lexicon.is_listed_name(token.key, language)
    return is_listed and (token.text[0].isupper() or not lexicon.is_common_word(token.key, language))


def _word_by_word(first: Tokens, second: Tokens, language: str, shouted: bool) -> Comparison:
    pairs = _side_by_side(first, second)
    if pairs is None:
        return Comparison(Fit.OTHER)
    found = [_compare_words(asked, named, pairs, language, shouted) for asked, named in pairs]
    if sum(comparison.fit == Fit.SLIP for comparison in found) > 1:
        found.append(Comparison(Fit.DOUBTFUL, "its spelling"))
    return max(found)


def _side_by_side(first: Tokens, second: Tokens) -> list[tuple[Token, Token]] | None:
    """The tokens in pairs, if they come out even. Words that one side joins are joined on the other too."""
    left, right, pairs = list(reversed(first)), list(reversed(second)), []
    while left and right:
        asked, named = left.pop(), right.pop()
        while asked.key != named.key:
            if _continues(asked, left, named):
                asked = _joined(asked, left.pop())
            elif _continues(named, right, asked):
                named = _joined(named, right.pop())
            else:
                break
        pairs.append((asked, named))
    return None if left or right else pairs


def _continues(part: Token, remaining: list[Token], whole: Token) -> bool:
    if not remaining or not part.kind == whole.kind == remaining[-1].kind == Kind.WORD or part.key in ("no", "not"):
        return False
    return whole.key.startswith(part.key + remaining[-1].key[:2])


def _joined(first: Token, second: Token) -> Token:
    return first._replace(text=first.text + second.text, key=first.key + second.key, is_code=second.is_code)


def _compare_words(
    asked: Token, named: Token, pairs: list[tuple[Token, Token]], language: str, shouted: bool
) -> Comparison:
    if asked.text == named.text:
        return Comparison(Fit.EXACT)
    if Kind.WORD not in (asked.kind, named.kind):
        return Comparison(Fit.EXACT) if asked.key == named.key else Comparison(Fit.CONFLICT, "a number or sign")
    if asked.kind != named.kind:
        return Comparison(Fit.OTHER)
    alone = all(token is named or token.kind == Kind.SIGN or len(token.key) == 1 for _, token in pairs)
    has_accents = not (asked.text + named.text).isascii()
    if asked.key == named.key:
        if has_accents and spelling.marks_differ(asked.text, named.text, language, alone=alone):
            return Comparison(Fit.CONFLICT, "a mark that is a letter")
        if asked.text.casefold() != named.text.casefold():
            return Comparison(Fit.VARIANT)
        if spelling.case_differs(asked, named, language, alone=alone, shouted=shouted):
            return Comparison(Fit.CONFLICT, "the letter case of a symbol")
        return Comparison(Fit.EXACT if named is pairs[0][1] and asked.text[1:] == named.text[1:] else Fit.RECASED)
    if singular := spelling.singular_of(asked, named, language):
        plural = named if singular is asked else asked
        if has_accents and spelling.marks_differ(singular.text, plural.text[: len(singular.text)], "en", alone=False):
            return Comparison(Fit.DOUBTFUL, "its spelling")
        if "'" not in plural.text and _is_proper(asked, named, singular, pairs, language):
            return Comparison(Fit.DOUBTFUL, "the ending of a proper name")
        return Comparison(Fit.PLURAL)
    if spelling.is_variant(asked, named) and not (not has_accents and _among_names(named, pairs, language)):
        return Comparison(Fit.VARIANT)
    if min(len(asked.key), len(named.key)) < 4 or OSA.distance(asked.key, named.key, score_cutoff=1) > 1:
        return Comparison(Fit.OTHER)
    if spelling.is_slip(asked.key, named.key, language) and not _among_names(named, pairs, language):
        return Comparison(Fit.SLIP)
    if asked.key[0] != named.key[0] and lexicon.is_word(asked.key, language):
        return Comparison(Fit.CONFLICT, "a word")
    return Comparison(Fit.DOUBTFUL, "its spelling")


def _is_proper(asked: Token, named: Token, singular: Token, pairs: list[tuple[Token, Token]], language: str) -> bool:
    """Whether a final `s` is part of a name, as in `Richards`, and no plural."""
    if singular.text.isupper() or not (named.text[0].isupper() or asked.text[0].isupper()):
        return False
    if not named.text[0].isupper() and any(token.text[0].isupper() for _, token in pairs):
        return False
    others = [token.text for _, token in pairs if token is not named and token.kind == Kind.WORD]
    beside_name = bool(others) and all(word[0].isupper() for word in others) and lexicon.is_name(others[0], language)
    if language.startswith("de"):  # Every noun has a capital.
        return (
            beside_name and named.key[-1] + asked.key[-1] != named.key[-1] * 2 and "s" in named.key[-1] + asked.key[-1]
        )
    if not lexicon.is_common_word(singular.key, language):
        listed = any(lexicon.is_listed_name(token.key, language) for token in (asked, named))
        unknown = not lexicon.is_word(singular.key, language)
        return (
            listed or beside_name or (unknown and named.text[0].isupper() and (bool(others) or asked.text[0].isupper()))
        )
    if singular is asked:
        return beside_name or (asked.text[0].isupper() and not others and lexicon.is_listed_name(named.key, language))
    return beside_name and (asked.text[0].isupper() or lexicon.is_listed_name(asked.key, language))


def _among_names(named: Token, pairs: list[tuple[Token, Token]], language: str) -> bool:
    """Names are spelt as their bearers spell them: Jon Smyth is not John Smith."""
    words = [token.text for _, token in pairs if token.kind == Kind.WORD]
    if not named.text[0].isupper() or not all(word[0].isupper() for word in words):
        return False
    if len(words) > 1:
        return lexicon.is_name(words[0], language) and not language.startswith("de")
    return lexicon.is_listed_name(named.key, language) and not lexicon.is_common_word(named.key, language)


def _is_inverted_name(asked: str, named: str, language: str) -> bool:
    """`Martin, James` is James Martin, and not Martin James."""
    surname, given = split_place(asked if "," in asked else named)
    if not given or given.isupper() or given.strip(".").lower() in _COMPANY_AND_FAMILY:
        return False
    return all(lexicon.is_name(part.split()[0], language) for part in (surname, given) if part.strip())


def _orders(name: str, tokens: Tokens, language: str) -> Iterator[Tokens]:
    """The orders that mean the same: as a catalogue inverts it, without `the`, and with a code at the other end."""
    orders = [tokens]
    if len(parts := name.split(", ")) > 1:
        inverted = (parts[::-1], [parts[1], parts[0], *parts[2:]])
        orders += dict.fromkeys(tokenise(" ".join(order), language) for order in inverted)
    for order in orders:
        yield order
        if len(order) > 1 and order[0].key == "the":
            yield order[1:]
        cut = next((at for at, token in enumerate(order) if not _designates(token, False)), 0)
        if cut and any(token.kind == Kind.NUMBER for token in order[:cut]):
            rest = order[cut:]
            if not any(token.kind == Kind.NUMBER for token in rest):
                yield (*rest, *order[:cut])


def _designates(token: Token, shouted: bool) -> bool:
    """Whether it picks one of a series, as a number, a unit, a letter or a code does."""
    if token.kind != Kind.WORD or token.is_code or token.key in NUMBERING_WORDS:
        return True
    if token.is_unit:
        return len(token.key) < 3 or not token.text[1:].islower()
    return (len(token.key) == 1 and token.text.isascii()) or (
        token.text.isupper() and len(token.key) < 4 and not shouted
    )


def _as_wholes(first: Tokens, second: Tokens, shouted: bool) -> Comparison:
    """For names that don't pair off word by word."""
    asked, named = ([token.key.removesuffix("s") or "s" for token in tokens] for tokens in (first, second))
    marks = [[token.key for token in tokens if _designates(token, shouted)] for tokens in (first, second)]
    plain = [
        sorted(token.key.removesuffix("s") for token in tokens if not _designates(token, shouted))
        for tokens in (first, second)
    ]
    unsigned = [[token.key for token in tokens if token.kind != Kind.SIGN] for tokens in (first, second)]
    if "".join(unsigned[0]) == "".join(unsigned[1]):
        return Comparison(Fit.CONFLICT, "a number or sign")
    of_one_series = plain[0] == plain[1] and (plain[0] or set(asked) & set(named))
    if of_one_series and not (rewording.is_within(*marks) or rewording.is_within(marks[1], marks[0])):
        return Comparison(Fit.CONFLICT, "a number, sign, unit or code")
    if sorted(asked) == sorted(named):
        is_doubtful = rewording.order_may_matter(asked, named)
        return Comparison(Fit.DOUBTFUL, "the order of its parts") if is_doubtful else Comparison(Fit.OTHER)
    for start in range(len(asked) - len(named) + 1):
        after = first[start + len(named) :]
        ends = not after or after[0].key in _NARROWING or _designates(after[0], shouted)
        if (
            asked[start : start + len(named)] == named
            and ends
            and not _NARROWING & set(asked[1:start]) - NUMBERING_WORDS
        ):
            return Comparison(Fit.NARROWER)
    return Comparison(Fit.OTHER)
