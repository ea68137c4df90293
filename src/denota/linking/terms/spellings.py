"""The names to ask for where names can be found only as they are written, as on a SPARQL endpoint."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import cast

from denota.kg.indexes.names import NameIndex
from denota.linking.terms.mentions import Phrase, analyse, read_phrase
from denota.records import Term
from denota.remote.subset import Subset
from denota.text import words

_RESPELT_LENGTHS = range(4, 25)
_MAX_RESPELT = 500  # Words. Each has some hundreds of neighbours.
_LONGEST_ACRONYM = 5


class _AnyWord:
    """Stands for a name index in which every word is common, so that none is respelt."""

    def counts(self, tokens: list[str]) -> list[int]:
        return [10**6] * len(tokens)


def pages_for(terms: Sequence[Term], subset: Subset) -> set[str]:
    """The pages that have any reading of a term as their name, respelt too, or that end in one of its words."""
    phrases = {(read_phrase(term.text), term.synonyms) for term in terms if term.text.strip()}
    found = subset.named({name for phrase, synonyms in phrases for name in _names(phrase, synonyms)})
    known = {word for name in found for word in words(name)}
    written = {word for phrase, _ in phrases for word in words(phrase.name) if word.isalpha()}
    unknown = sorted(w for w in written if len(w) in _RESPELT_LENGTHS and known.isdisjoint(_inflections(w)))
    neighbours = {word: set(_neighbours(word)) for word in unknown[:_MAX_RESPELT]}
    real = subset.named({name.capitalize() for names in neighbours.values() for name in names})
    respelt = {
        Phrase(" ".join(other if token == word else token for token in words(phrase.name)))
        for phrase, _ in phrases
        for word in words(phrase.name)
        for other in neighbours.get(word, ())
        if other.capitalize() in real
    }
    # The ranker weighs a candidate against its rivals, so it needs these too.
    rivals = subset.names_ending(written | {phrase.name.rpartition(" ")[2] for phrase in respelt})
    found |= subset.named({*rivals, *(name for phrase in respelt for name in _names(phrase, ()))} - found.keys())
    return {page for pages in found.values() for page in pages}


def _names(phrase: Phrase, synonyms: tuple[str, ...]) -> Iterator[str]:
    texts = [phrase.name, phrase.unsplit, *phrase.synonyms, *synonyms]
    as_written = {tokens[0]: word for text in texts for word in text.lower().split() if len(tokens := words(word)) == 1}
    for text in filter(None, texts):
        yield from (text, *_cases(text))
    if phrase.qualifier:
        yield f"{phrase.name.capitalize()} ({phrase.qualifier.lower()})"
    for mention in analyse(phrase, synonyms, cast(NameIndex, _AnyWord()), "en").mentions:
        for *first, last in {mention.tokens, tuple(as_written.get(token, token) for token in mention.tokens)}:
            yield f"{' '.join([*first, last]).capitalize()} (disambiguation)"
            for form in _inflections(last):
                for between in (" ", "-", "") if len(first) == 1 else " ":
                    yield from _cases(between.join([*first, form]))


def _cases(name: str) -> list[str]:
    titled = " ".join(map(str.capitalize, name.split()))
    return [name.lower(), name.capitalize(), titled, *([name.upper()] if len(name) <= _LONGEST_ACRONYM else [])]


def _inflections(word: str) -> set[str]:
    """The word, and what may be its English singular or plural."""
    if word.endswith("s") and not word.endswith("ss"):
        return {word, word[:-1], word.removesuffix("es"), word[:-3] + "y" if word.endswith("ies") else word} - {""}
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return {word, word[:-1] + "ies"}
    return {word, word + ("es" if word.endswith(("ss", "sh", "ch", "x")) else "s")}


def _neighbours(word: str) -> Iterator[str]:
    """What one slip of the fingers would turn into the word."""
    for start, rest in ((word[:at], word[at:]) for at in range(1, len(word) + 1)):
        yield from (start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:], f"{start} {rest}".strip())
        for letter in ascii_lowercase:
            yield from (start + letter + rest, start + letter + rest[1:])
