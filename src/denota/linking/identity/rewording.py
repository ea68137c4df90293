"""Names that say one thing in other words: turned round, or with an adjective for a noun."""

import re
from collections.abc import Iterable, Iterator, Sequence

from denota.linking.identity.tokens import Kind, Token, tokenise

Tokens = Sequence[Token]

# A glass of wine is no wine glass.
_HOLDERS = re.compile(
    "(bag|barrel|basket|bin|bottle|bowl|box|bucket|can|carton|case|crate|cup|dish|glass|jar|jug|mug|pack|packet|pan"
    "|pitcher|plate|pot|rack|sack|shelf|spoon|tank|tin|tray|tub|tube|vase)(e?s)?"
)
_LATIN_NOUN = re.compile(r"(\w{4,}?)(?:i?um|i?us|i?a|is|(?<=on))")
_ITS_ADJECTIVE = re.compile("[ie]?al|ic|ical|ar|ary|ine")


def without_of(tokens: Tokens) -> Iterator[Tokens]:
    """`benign tumour of the lung` as `benign lung tumour` and `lung benign tumour`."""
    places = [at for at, token in enumerate(tokens) if token.key == "of"]
    if len(places) != 1 or not 0 < places[0] < len(tokens) - 1 or _HOLDERS.fullmatch(tokens[places[0] - 1].key):
        return
    before, after = tokens[: places[0]], tokens[places[0] + 1 :]
    after = after[after[0].key == "the" :]
    if all(token.kind == Kind.WORD for token in (before[-1], *after)):
        yield from ((*before[:at], *after, *before[at:]) for at in range(len(before)))


def is_adjective_of(adjective: str, noun: str) -> bool:
    """As `thymic` is of `thymus`. An English noun's may have drifted in meaning, as `organic` has."""
    root = _LATIN_NOUN.fullmatch(noun)
    return bool(root and adjective.startswith(root[1]) and _ITS_ADJECTIVE.fullmatch(adjective[len(root[1]) :]))


def has_parts_of(tokens: Tokens, listed: str, language: str) -> bool:
    """Whether they are the parts of a name such as `Nut, hexagon, M5, brass`, each whole, in any order."""
    if listed.count(", ") < 2:
        return False
    keys = list(map(_spelt, tokens))
    parts = [list(map(_spelt, tokenise(part, language))) for part in listed.split(", ")]
    if sum(not part[0].isalpha() for part in parts if part) > 1:  # Bare numbers go by their place.
        return False
    while part := max((part for part in parts if keys[: len(part)] == part), key=len, default=None):
        parts.remove(part)
        keys = keys[len(part) :]
    return not (keys or parts)


def _spelt(token: Token) -> str:
    """With its marks, and with its case where that tells milli from mega, or cobalt from carbon monoxide."""
    is_symbol = len(token.key) < 3 and (token.is_unit or len(token.key) == 2)
    return token.key if token.kind != Kind.WORD else token.text if is_symbol else token.text.casefold()


def order_may_matter(asked: list[str], named: list[str]) -> bool:
    """Of the same words in two orders. It may where just two have changed places, or where they have a direction."""
    return sum(map(str.__ne__, asked, named, strict=False)) <= 2 or not {"to", "from", "for", "into"}.isdisjoint(asked)


def is_made_of(term: str, names: Iterable[str], language: str) -> bool:
    """Whether it is several of an entity's names together and nothing else, as `tuna fish (tunny)` may be."""
    asked, *named = ([_spelt(t) for t in tokenise(text, language) if t.text != "/"] for text in (term, *names))
    within = [set(name) for name in named if is_within(name, asked)]
    return len(within) > 1 and set(asked) == set().union(*within) and set(asked) not in within


def is_within(fewer: list[str], more: list[str]) -> bool:
    """Whether the first is the second with some keys left out."""
    remaining = iter(more)
    return all(key in remaining for key in fewer)
