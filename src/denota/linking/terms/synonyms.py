"""Terms that are really several names of one thing, run together as some data sets publish them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from denota.kg.snapshot import Snapshot
from denota.records import Term
from denota.text import name_key

_WORDS_BETWEEN_SEMICOLONS = re.compile(r"[^\W\d_][^\s;]*(;[^\s;]+)+")
_MAX_WORDS, _MAX_NAMES = 4, 30
_SYNONYMOUS = 0.4  # The least cosine of two words that are taken to mean the same.


def regrouped(snapshot: Snapshot, terms: Sequence[Term]) -> dict[Term, Term]:
    """For each term that is such, the same with its first name as the text and the rest as synonyms."""
    names = _between_commas(snapshot, {term.text for term in terms if ", " in term.text})
    if joined := {term.text for term in terms if ";" in term.text and _WORDS_BETWEEN_SEMICOLONS.fullmatch(term.text)}:
        # ADE20K has a semicolon for every space too, which shows in `coffee;table;cocktail;table`.
        shows = any(len(set(words := text.split(";"))) < len(words) or "of" in words[1:-1] for text in joined)
        names |= {text: _respaced(snapshot, text.split(";")[:_MAX_NAMES]) for text in joined} if shows else {}
    found = ((term, names[term.text]) for term in terms if term.text in names)
    return {term: replace(term, text=first, synonyms=(*others, *term.synonyms)) for term, (first, *others) in found}


def _between_commas(snapshot: Snapshot, texts: set[str]) -> dict[str, list[str]]:
    """`violin, fiddle` is two names, as one entity has both. If most of a list's such terms are, all are."""
    split = {text: [name for name in map(str.strip, text.split(", ")) if name][:_MAX_NAMES] for text in texts}
    split = {text: names for text, names in split.items() if len(names) > 1 and not _bearers(snapshot, [text])[0]}
    proven = {}
    for text, names in split.items():
        first, *others = _bearers(snapshot, names)
        if any(
            first & bearers
            for name, bearers in zip(names[1:], others, strict=True)
            if name_key(name) != name_key(names[0])
        ):
            proven[text] = names
    return split if 2 * len(proven) >= len(texts) else proven


def _respaced(snapshot: Snapshot, words: list[str]) -> list[str]:
    """The longest names that the knowledge base has. A word that is unlike the next is taken to modify it."""
    names: list[str] = []
    while words:
        runs = [" ".join(words[:size]) for size in range(1, min(len(words), _MAX_WORDS) + 1)]
        known = _bearers(snapshot, runs)
        size = max(
            (size for size, bearers in enumerate(known, 1) if bearers and len(set(words[:size])) == size), default=1
        )
        if size == 1 < len(words) and not (known[0] & _bearers(snapshot, words[1:2])[0]) and words[0] not in words[1:]:
            first, second = snapshot.static_embeddings.encoder.encode(words[:2])
            size = min(3 if words[1] == "of" else 2 if first @ second < _SYNONYMOUS else 1, len(runs))
        names.append(runs[size - 1])
        words = words[size:]
    # A lone word after a longer name is more often a piece of one than a synonym.
    return [name for name in names if " " in name or " " not in names[0]]


def _bearers(snapshot: Snapshot, names: Sequence[str]) -> list[set[int]]:
    owners = map(snapshot.catalog.owners, snapshot.names.by_key.find(map(name_key, names)))
    return [set(filter(snapshot.catalog.is_entity, found)) for found in owners]
