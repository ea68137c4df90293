"""English names that say one thing in other words: turned round with `of`, or with an adjective for a noun."""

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
_UNTELLING = frozenset({"of", "the"})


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


def has_one_part_moved(first: Tokens, second: Tokens) -> bool:
    """As catalogues and their users differ. In two words, or around `to`, the order says which is which."""
    asked, named = ([token.key.removesuffix("s") for token in tokens] for tokens in (first, second))
    differing = [at for at, pair in enumerate(zip(asked, named, strict=False)) if pair[0] != pair[1]]
    if len(asked) != len(named) or len(asked) < 3 or not differing or {"to", "from", "for"} & set(asked):
        return False
    asked, named = (keys[differing[0] : differing[-1] + 1] for keys in (asked, named))
    return len(asked) > 2 and any(asked[at:] + asked[:at] == named for at in range(len(asked)))


def is_made_of(term: str, names: Iterable[str], language: str) -> bool:
    """Whether it is one of an entity's names, with words added that its other names have."""

    def keys(text: str) -> list[str]:
        return [token.key for token in tokenise(text, language) if token.key not in _UNTELLING]

    asked, named = keys(term), list(filter(None, map(keys, names)))
    has_one = any(len(name) < len(asked) and is_within(name, asked) for name in named)
    return has_one and len(set(asked)) == len(asked) and set(asked) <= set().union(*named)


def is_within(fewer: list[str], more: list[str]) -> bool:
    """Whether the first is the second with some keys left out."""
    remaining = iter(more)
    return all(key in remaining for key in fewer)
