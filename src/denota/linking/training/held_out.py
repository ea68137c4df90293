"""Held-out examples: glosses and pictures taken out of a knowledge base, and reworded, to serve as queries.

Only entities that gave a query are candidates. Otherwise the right answer would always be one that had a gloss to
spare, and the tagger would learn that instead of learning to read.
"""

import copy
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from denota.kg.indexes.arrays import Named, Strings, offsets_of
from denota.kg.indexes.cache import IndexCache
from denota.kg.snapshot import Snapshot
from denota.text import name_key, split_qualifier, words

_STRIPPED = 0.06  # The share of entities that lose all glosses, so that such are practised too. More lose pictures.


@dataclass(frozen=True)
class HeldOutExample:
    entity: int
    text: str | None
    picture: int | None  # An item of the whole knowledge base's pictures.


@dataclass(frozen=True)
class HeldOut:
    snapshot: Snapshot
    examples: list[HeldOutExample]


def hold_out(snapshot: Snapshot, folder: Path, most: int, seed: int, *, verbatim: bool = False) -> HeldOut:
    """Up to `most` held-out examples, in a random order. The indexes of what is left are kept in `folder`.

    With `verbatim`, a query is a gloss as it is written, and nothing but the queries is taken out.
    """
    catalog, rng = snapshot.catalog, np.random.default_rng(seed)
    examples: list[HeldOutExample] = []
    glosses: dict[int, list[str]] = {}
    pictures: dict[int, list[str]] = {}
    held: set[str] = set()
    for entity in rng.permutation(catalog.entity_count).tolist():
        own, files = catalog.glosses_of(entity), catalog.pictures_of(entity)
        text = picture = None
        if own and (kept := _apart_from(gloss := own[rng.integers(len(own))], own)):
            held.add(name_key(gloss))
            glosses[entity] = kept * (verbatim or rng.random() >= _STRIPPED)
            kinds = [
                name
                for parent in snapshot.hierarchy.parents(np.array([entity]))[0]
                for name in catalog.names_of(parent, 3)
            ]
            text = gloss if verbatim else as_query(gloss, catalog.names_of(entity, 12), kinds, glosses[entity], rng)
        if len(files) > 1:
            held.add(files[at := int(rng.integers(len(files)))])
            picture = int(catalog.picture_offsets[entity]) + at
            pictures[entity] = files * (verbatim or rng.random() >= _STRIPPED * 3)
        if text or picture is not None:
            examples.append(HeldOutExample(entity, text, picture))
            if len(examples) == most:
                break

    def what_is_left() -> Named:
        entities = range(catalog.entity_count)
        left = ([g for g in glosses.get(e, catalog.glosses_of(e)) if name_key(g) not in held] for e in entities)
        yield from _packed("glosses", list(left))
        yield from _packed(
            "pictures", [[f for f in pictures.get(e, catalog.pictures_of(e)) if f not in held] for e in entities]
        )

    held_out = snapshot.with_catalog(thinned := copy.copy(catalog), IndexCache(folder))
    arrays = held_out.cache.get("remaining", what_is_left)
    thinned.glosses, thinned.gloss_offsets = Strings(arrays, "glosses"), arrays["glosses.owners"]
    thinned.pictures, thinned.picture_offsets = Strings(arrays, "pictures"), arrays["pictures.owners"]
    held_out.hierarchy = snapshot.hierarchy
    return HeldOut(held_out, examples)


def _apart_from(gloss: str, glosses: list[str]) -> list[str]:
    """Those that neither repeat it nor are part of it, as a short abstract is of a long one."""
    key = name_key(gloss)
    return [other for other in glosses if key not in name_key(other) and name_key(other) not in key]


def _packed(name: str, of_each: list[list[str]]) -> Named:
    yield from Strings.pack(name, (text for texts in of_each for text in texts))
    yield f"{name}.owners", offsets_of(np.repeat(np.arange(len(of_each)), list(map(len, of_each))), len(of_each))


_DEFINING_VERB = re.compile(r"\b(?:is|are|was|were|refers to|means)\b")
_CHARACTERS = 240
_STYLES = {"described": 0.56, "by its kind": 0.16, "borrowing": 0.08, "captioned": 0.15, "as written": 0.05}


def as_query(gloss: str, names: list[str], kinds: list[str], others: list[str], rng: np.random.Generator) -> str | None:
    """`kinds` are the names of the entity's parents, and `others` the glosses that it keeps."""
    names = [split_qualifier(name)[0] for name in names]
    style, parts = rng.choice(list(_STYLES), p=list(_STYLES.values())), _described(gloss, names)
    if style == "as written":
        return gloss[:_CHARACTERS] if words(gloss) else None
    if style == "captioned":
        before, name = rng.integers(3), names[rng.integers(len(names)) * (rng.random() < 0.3)]
        return " ".join([*parts[:before], name, *_span(parts[before:], int(rng.integers(6)), rng)])
    if len(words(" ".join(parts))) < 3 and len("".join(parts)) < 12:
        return None
    if style == "by its kind" and kinds:
        parts = [parts[0], kinds[rng.integers(len(kinds))], *parts[2:]]
    if style == "borrowing" and others:
        parts = parts[:12] + _span(_described(others[rng.integers(len(others))], names), 4, rng)
    return " ".join(parts)


def _described(gloss: str, names: list[str]) -> list[str]:
    """`The ray is a fish` gives `a fish`: with the name left in, there would be nothing to learn."""
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<!\w)(?:{any_name})\w{{0,2}}(?!\w)", re.IGNORECASE)
    if verb := _DEFINING_VERB.search(gloss[:_CHARACTERS]):
        subject = gloss[: verb.start()]
        if pattern.search(subject) or len(subject.split()) < 3:
            gloss = gloss[verb.end() :]
    return pattern.sub("", gloss[:_CHARACTERS]).split()


def _span(parts: list[str], length: int, rng: np.random.Generator) -> list[str]:
    return parts[rng.integers(max(len(parts) - length, 0) + 1) :][:length]
