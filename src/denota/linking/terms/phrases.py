"""Reading a term as written: its name proper, what qualifies it, and other names given with it."""

import re
from typing import NamedTuple

from denota.text import split_camel_case, split_names, split_qualifier

_PLAIN = re.compile("[a-z]+(?:[ _][a-z]+)*")
# SUN and Places file a scene under its first letter; Places also puts a class number after it. `m/min` is a unit.
_FILED = re.compile(r"(?![gm]/\w{1,3}$)/?([a-z])/(\1[^/]+?)(?:/(.+?))?(?:\s+\d+)?", re.IGNORECASE)
_CYC_STYLE = re.compile(r"((?:[A-Z][a-z]+)+)-([A-Z][A-Za-z0-9-]+)")


class Phrase(NamedTuple):
    name: str
    qualifier: str = ""
    synonyms: tuple[str, ...] = ()
    unsplit: str = ""  # The whole term, where what looks like a qualifier may be part of the name: `Coca-Cola`.


def read_phrase(term: str) -> Phrase:
    """`b/bakery/shop`, `bat_(animal)` and `Fork-SilverwarePiece` each have a qualifier; `car;auto` has a synonym."""
    if _PLAIN.fullmatch(term):
        return Phrase(term.replace("_", " "))
    text, *others = split_names(term, ";") or [term.strip()]
    synonyms = tuple(map(_spaced, others))
    if filed := _FILED.fullmatch(text):
        return Phrase(_spaced(filed[2]), _spaced((filed[3] or "").replace("/", " ")), synonyms)
    if cyc := _CYC_STYLE.fullmatch(text):
        return Phrase(_spaced(cyc[1]), _spaced(cyc[2]).replace("-", " "), synonyms, text)
    name, qualifier = split_qualifier(text)
    return Phrase(
        _spaced(name), _spaced(qualifier), synonyms, " ".join(text.replace("_", " ").split()) if qualifier else ""
    )


def _spaced(text: str) -> str:
    return " ".join((text if " " in text else split_camel_case(text)).replace("_", " ").split())
