"""The ways a term can be read as a name: whole, respelt, with its qualifier, by a synonym, or in part."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from denota.kg.indexes.names import NameIndex
from denota.linking.identity import lexicon
from denota.text import split_camel_case, split_names, split_qualifier, words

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


# In "bowl of fruit" the head comes before the preposition. In other languages, the last word is taken as the head.
_PREPOSITIONS = frozenset({"of", "with", "without", "on", "in", "for", "from", "to", "at", "under", "by", "except"})
_FUNCTION_WORDS = _PREPOSITIONS | {"a", "an", "the", "and", "or"}
_MAX_WORDS = 8
_MAX_SYNONYMS = 8
_RESPELLINGS = 3
_COMMON_WORD = 40  # A word that this many names have is taken as meant.


class Reading(IntEnum):
    """From the most direct to the least."""

    WHOLE = 0
    QUALIFIED = 1
    SYNONYM = 2
    RESPELT = 3
    HEAD = 4  # A part that holds the head: `chair` in `wooden chair`.
    MODIFIER = 5
    QUALIFIER = 6


@dataclass(frozen=True, slots=True)
class Mention:
    tokens: tuple[str, ...]
    reading: Reading
    coverage: float = 1.0  # The share of the term's content words that it keeps.
    respelt: bool = False


@dataclass(slots=True)
class Analysis:
    phrase: Phrase
    tokens: list[str]  # The content words, with unknown ones respelt or split.
    head: str
    unknown: float  # The share of its words that no name in the knowledge base has.
    non_words: float  # The share that the dictionary lacks too.
    has_preposition: bool
    mentions: list[Mention]


def analyse(phrase: Phrase, synonyms: tuple[str, ...], index: NameIndex, language: str) -> Analysis:
    written, qualifier = words(phrase.name), words(phrase.qualifier)
    mentions = [Mention(tuple(written) or (phrase.name,), Reading.WHOLE)]
    if phrase.unsplit:
        mentions.append(Mention(tuple(words(phrase.unsplit)), Reading.WHOLE))
    if qualifier:
        mentions += [Mention(tuple(t), Reading.QUALIFIED) for t in (written + qualifier, qualifier + written)]
        mentions.append(Mention(tuple(qualifier), Reading.QUALIFIER))
    mentions += [Mention(tuple(words(name)), Reading.SYNONYM) for name in (*phrase.synonyms, *synonyms)[:_MAX_SYNONYMS]]

    # The head comes before the comma in "screw, hex head", though not in "nuts, bolts and washers".
    clause, _, rest = phrase.name.partition(", ")
    in_clause = len(words(clause)) if {"and", "or"}.isdisjoint(words(rest)) else len(written)
    repaired, unknown, non_words, cut = [], 0, 0, 0
    for at, (word, count) in enumerate(zip(written, index.counts(written[: _MAX_WORDS * 4]), strict=False)):
        better = _respellings(word, count, index) if count < _COMMON_WORD else []
        mentions += [
            Mention((*written[:at], other, *written[at + 1 :]), Reading.RESPELT, respelt=True) for other in better
        ]
        lost = count == 0 and word.isalpha() and len(word) > 2
        is_slip = lost and not lexicon.is_common_word(word, language)
        unknown, non_words = unknown + lost, non_words + is_slip
        repaired += (better[:1] * is_slip or _split(word, index) or [word]) if lost else [word]
        cut = len(repaired) if at < in_clause else cut

    cut = next((at for at, word in enumerate(repaired[:cut]) if at and word in _PREPOSITIONS), cut or len(repaired))
    head = next((at for at in reversed(range(cut)) if not repaired[at].isdigit()), cut - 1)
    if repaired != written:
        mentions.append(Mention(tuple(repaired), Reading.RESPELT, respelt=True))
    mentions += _parts(repaired, head, set(written))
    distinct = {mention.tokens: mention for mention in reversed(mentions) if any(mention.tokens)}
    return Analysis(
        phrase,
        _content(repaired) or repaired,
        repaired[head] if repaired else "",
        unknown / max(len(written), 1),
        non_words / max(len(written), 1),
        cut < len(repaired),
        list(reversed(distinct.values())),
    )


def _content(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token not in _FUNCTION_WORDS]


def _respellings(word: str, count: int, index: NameIndex) -> list[str]:
    """The similar words that are far more common than a word that `count` names have."""
    similar = index.similar_words(word)
    similar.pop(word, None)
    # A slip seldom hits the first letter, and more often drops a letter than adds or changes one.
    likely = {w: n * (3 if len(w) > len(word) else 1) * (1 if w[0] == word[0] else 0.1) for w, n in similar.items()}
    ranked = sorted(likely, key=likely.__getitem__, reverse=True)[:_RESPELLINGS]
    return [other for other in ranked if likely[other] > 20 * count]


def _split(word: str, index: NameIndex) -> list[str]:
    """Two known words that were run together."""
    pairs = [[word[:at], word[at:]] for at in range(3, min(len(word), 30) - 2)]
    rarer = [min(index.counts(pair)) for pair in pairs]
    return pairs[rarer.index(max(rarer))] if any(rarer) else []


def _parts(tokens: list[str], head: int, written: set[str]) -> Iterator[Mention]:
    first = max(0, head - _MAX_WORDS + 2)
    last = min(len(tokens), first + _MAX_WORDS)
    spans = [list(range(start, end)) for start in range(first, last) for end in range(start + 1, last + 1)]
    spans += [[modifier, head] for modifier in range(first, head - 1)]
    for span in spans:
        part = [tokens[at] for at in span]
        if len(span) < len(tokens) and not {part[0], part[-1]} & _FUNCTION_WORDS:
            coverage = len(_content(part)) / max(len(_content(tokens)), 1)
            reading = Reading.HEAD if head in span else Reading.MODIFIER
            yield Mention(tuple(part), reading, coverage, not written.issuperset(part))
