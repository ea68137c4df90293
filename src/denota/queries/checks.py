"""What is refused before a user's query runs."""

import re
from contextlib import suppress
from itertools import accumulate
from string import ascii_lowercase

from pyoxigraph import Literal, Store, Variable

from denota.errors import InputError
from denota.queries import PREFIXES

# Oxigraph recurses once for each level and each link of a chain, and a full stack ends the process.
MAX_DEPTH = 64
MAX_PARTS = 1000

# Strings, IRIs, comments, escapes and variables. An unclosed string runs to the end, which keeps this linear.
_NOT_SYNTAX = re.compile(
    r"""
      \"{3} (?: [^"\\] | \\. | "(?!"") )*+ (?:\"{3})? | '{3} (?: [^'\\] | \\. | '(?!'') )*+ (?:'{3})?
    | " (?: [^"\\] | \\. )*+ "? | ' (?: [^'\\] | \\. )*+ '?
    | < [^<>"{}|^`\\\x00-\x20]*+ > | \# [^\r\n]* | \\. | [?$]\w+
    """,
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"(<<|[({\[])|>>|[)}\]]")
_DATA = re.compile(r"\bVALUES[\s()]*+\{[^{}]*+\}", re.IGNORECASE)
_PART = re.compile(r"[{|/&*+!;,]|(?<![^\W\d])-|\.(?!\w)|\b(?:FILTER|BIND)\b", re.IGNORECASE)
_SERVICE = re.compile("(ser)(v)(ice)", re.IGNORECASE | re.ASCII)
_UPDATE = re.compile(r"(?<![\w:-])(?:INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY)(?![\w:-])", re.IGNORECASE)

NO_UPDATES = "SPARQL Update is refused; change a knowledge base with `denota build`, or by saving links and tags"


def check_size(query: str) -> None:
    if len(query) <= MAX_PARTS and sum(map(query.count, "({[<")) <= MAX_DEPTH:
        return
    syntax = syntax_of(query)
    if max(accumulate(1 if opening else -1 for opening in _BRACKET.findall(syntax)), default=0) > MAX_DEPTH:
        raise InputError(f"the query is nested deeper than the limit of {MAX_DEPTH} levels")
    if len(_PART.findall(_DATA.sub("{}", syntax))) > MAX_PARTS:
        raise InputError(f"the query has more than the limit of {MAX_PARTS:,} patterns and operators; try VALUES")


def refuse_service(query: str, base_iri: str | None = None) -> None:
    """Raise if the query would call another endpoint.

    Oxigraph cannot be told not to, and a second lexer could be made to disagree with its own. So its own parser
    decides: with the word misspelt everywhere, the query still parses only if the word was never the keyword.
    """
    if not _SERVICE.search(query):
        return
    refusal = InputError("SERVICE is refused: this endpoint makes no requests to others")
    # A spelling that the query lacks, so that names which differed still differ.
    letter = next((letter for letter in ascii_lowercase if f"ser{letter}ice" not in query.lower()), None)
    if letter is None:
        raise refusal
    check_size(query)
    misspelt = _SERVICE.sub(lambda word: word[1] + (letter if word[2] == "v" else letter.upper()) + word[3], query)
    try:
        with suppress(RuntimeError):  # Substituting an unknown variable stops Oxigraph once it has parsed.
            unknown = {Variable(f"ser{letter}ice_unused"): Literal("")}
            Store().query(misspelt, base_iri=base_iri, prefixes=PREFIXES, substitutions=unknown)  # type: ignore[arg-type]
    except SyntaxError as error:
        raise (refusal if _SERVICE.search(syntax_of(query)) else invalid(query, error)) from error


def invalid(query: str, error: SyntaxError) -> InputError:
    if _UPDATE.search(syntax_of(query)):
        return InputError(NO_UPDATES)
    return InputError(f"not a valid SPARQL query: {' '.join(error.msg.split())[:300]}")


def syntax_of(query: str) -> str:
    """The query with all else blanked out, so that positions stay the same."""
    return _NOT_SYNTAX.sub(lambda match: " " * len(match[0]), query)
