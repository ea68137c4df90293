"""Terms with known answers that are drawn from a knowledge base's own names."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from denota import Term
from denota.kg.indexes.cache import IndexCache
from denota.kg.indexes.catalog import NameKind
from denota.kg.renaming import renamed
from denota.kg.snapshot import Snapshot
from denota.linking.training.term_lists import Question
from denota.text import pieces, split_qualifier, stems

_TRIES = 4  # Entities looked at for each question that is wanted.


def held_out_synonyms(
    snapshot: Snapshot, folder: Path, count: int, rng: random.Random
) -> tuple[Snapshot, list[Question]]:
    """Names to ask for, and the knowledge base without them, whose indexes are kept in `folder`."""
    catalog, questions, hidden = snapshot.catalog, list[Question](), list[int]()

    def key(row: int) -> list[str]:
        return sorted(stems(pieces(catalog.names[row]), snapshot.settings.language))

    having = np.flatnonzero(np.diff(catalog.name_offsets) > 1).tolist()
    for entity in rng.sample(having, min(len(having), count * _TRIES)):
        label, *others = range(*catalog.name_offsets[entity : entity + 2].tolist())
        row = rng.choice(others)
        kind, asked = catalog.name_kinds[row], key(row)
        if kind in (NameKind.ALIAS, NameKind.REDIRECT) and asked and asked != key(label) and len(questions) < count:
            hidden += [other for other in others if key(other) == asked]
            questions.append(Question(Term(catalog.names[row]), frozenset([entity]), graded=kind == NameKind.ALIAS))
    return renamed(snapshot, IndexCache(folder), without=hidden), questions


def roughened_labels(snapshot: Snapshot, count: int, rng: random.Random) -> Iterator[Question]:
    catalog = snapshot.catalog
    for entity in rng.sample(range(catalog.entity_count), min(catalog.entity_count, count)):
        if (name := split_qualifier(catalog.labels[entity])[0]).split():
            yield Question(Term(roughened(name, rng)), frozenset([entity]))


def roughened(name: str, rng: random.Random) -> str:
    """A name as someone in a hurry writes it: in another order, cut short, run together, mistyped or in capitals."""
    tokens, terse = name.replace(",", " ").split() or [name], rng.choice([0, 0, 0.3, 0.7]) * (" " in name)
    if len(tokens) > 1 and rng.random() < 0.3:
        at = rng.randrange(len(tokens) - 1)
        run = tokens[at : at + 2]
        as_initials = terse and len(tokens) > 3 and "".join(run).isalpha() and rng.random() < 0.6
        tokens[at : at + 2] = ["".join(word[0] if as_initials else word for word in run)]
    tokens = [_shortened(word, rng) if word.isalpha() and rng.random() < terse else word for word in tokens]
    if len(tokens) > 1 and rng.random() < 0.5:
        at = rng.randrange(1, len(tokens))
        tokens = tokens[at:] + tokens[:at]
    if rng.random() < 0.25 and len(word := tokens[at := rng.randrange(len(tokens))]) > 4 and word.isalpha():
        slip = rng.randrange(1, len(word) - 1)
        tokens[at] = word[:slip] + rng.choice(["", word[slip] * 2, rng.choice("aeiou")]) + word[slip + 1 :]
    return rng.choice([str, str.lower, str.upper if terse else str.title])(" ".join(tokens))


def _shortened(word: str, rng: random.Random) -> str:
    consonants = word[0] + "".join(letter for letter in word[1:] if letter.lower() not in "aeiou")
    if len(word) < 4 or len(consonants) < 2:
        return word
    picked = sorted(rng.sample(range(1, len(consonants)), min(len(consonants) - 1, rng.choice([1, 2, 2, 3]))))
    return rng.choice(
        [word[: rng.choice([3, 3, 4, 5])], consonants[:5], "".join(consonants[at] for at in [0, *picked])]
    )
