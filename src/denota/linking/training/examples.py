"""The examples that training works on, in three parts that share no entity, and the time that each part gets."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from denota.encoders.network import items_at_once
from denota.errors import TooFewExamples
from denota.io.progress import batches, progress
from denota.kg.snapshot import Snapshot
from denota.linking.retrieval import HybridRetriever
from denota.linking.tags.evidence import TagQuery, read_query
from denota.linking.training.held_out import HeldOutExample, hold_out
from denota.records import TagInput

FEWEST = 30
_ROUNDS = 4  # A small knowledge base is practised several times, with other glosses and pictures taken out.
_ENOUGH = 5000
_PAIR_WEIGHT = 5.0  # Users' pairs are what real queries look like.
_PARTS = {"validation": 0.15, "fitting": 0.35, "tuning": 0.5}

Pair = tuple[TagInput, frozenset[int]]  # With no entity, the thing is not in the knowledge base.


@dataclass(frozen=True, eq=False)
class Example:
    retriever: HybridRetriever
    item: TagInput
    right: frozenset[int]
    picture_vector: np.ndarray | None = None
    weight: float = 1.0

    def query(self) -> TagQuery:
        return replace(read_query(self.item), picture_vector=self.picture_vector)

    def among(self, entities: np.ndarray) -> np.ndarray:
        return np.isin(entities, list(self.right))


@dataclass
class Examples:
    tuning: list[Example] = field(default_factory=list)  # For the encoders.
    fitting: list[Example] = field(default_factory=list)  # For the fusion, which must see the encoders on new queries.
    validation: list[Example] = field(default_factory=list)


def make_examples(
    snapshot: Snapshot, folder: Path, pairs: Sequence[Pair], most: int, seed: int, verbatim: bool
) -> Examples:
    """With `verbatim`, glosses are queries as they stand, and are asked with a picture wherever there is one."""
    whole, held_out_examples = HybridRetriever(snapshot), list[Example]()
    for round in range(_ROUNDS):
        held_out = hold_out(snapshot, folder / str(round), most, seed * _ROUNDS + round, verbatim=verbatim)
        held_out_examples += _from_held_out(whole, held_out.snapshot, held_out.examples, verbatim)
        if not 0 < len(held_out.examples) * (round + 1) < min(_ENOUGH, most):
            break
    rng, examples = np.random.default_rng(seed), Examples()
    labelled = [
        Example(whole, way, right, weight=_PAIR_WEIGHT)
        for item, right in pairs
        for way in _ways_of_asking(item, verbatim)
    ]
    for group in (labelled, held_out_examples):  # Each part is read from its start for as long as time allows.
        for example in (group[at] for at in rng.permutation(len(group))):
            # By the IRI, so that what validates today's models was not trained on by the last ones.
            key = (
                snapshot.catalog.iris[min(example.right)]
                if example.right
                else f"{example.item.text} {example.item.image}"
            )
            share = xxh3_64_intdigest(key.encode()) / 2**64
            getattr(examples, list(_PARTS)[np.cumsum(list(_PARTS.values())).searchsorted(share)]).append(example)
    subjects = len({example.right for example in held_out_examples}) + len(pairs)
    if subjects < FEWEST or not all(any(example.right for example in part) for part in vars(examples).values()):
        raise TooFewExamples(
            f"training the tagger needs at least {FEWEST} entities with two different glosses or two pictures, "
            f"or as many labelled pairs; there are {subjects}"
        )
    return examples


def by_retriever(examples: Sequence[Example], at_once: int) -> Iterator[tuple[HybridRetriever, list[Example]]]:
    """Batches of examples that share a retriever, nearly in the order given."""
    for batch in batches(examples, items_at_once(at_once)):
        order = list(dict.fromkeys(example.retriever for example in batch))
        for retriever, group in groupby(sorted(batch, key=lambda c: order.index(c.retriever)), lambda c: c.retriever):
            yield retriever, list(group)


def _ways_of_asking(item: TagInput, verbatim: bool) -> list[TagInput]:
    """The text's and the picture's sides of the fusion each learn from queries that have only that."""
    both = item.text and item.image is not None and not verbatim
    return [item, replace(item, image=None), replace(item, text=None)] if both else [item]


def _from_held_out(
    whole: HybridRetriever, held_out: Snapshot, examples: list[HeldOutExample], verbatim: bool
) -> Iterator[Example]:
    both = [example for example in examples if example.text and example.picture is not None]
    texts = [replace(example, picture=None) for example in examples if example.text]
    pictures = [replace(example, text=None) for example in examples if example.picture is not None]
    field, folder = whole.fields["pictures"], whole.snapshot.folder
    for asked in [both] if verbatim and len(both) >= FEWEST else [texts, pictures, both]:
        retriever = HybridRetriever(held_out, {example.entity for example in asked})
        for example in asked:
            file = vector = None
            if example.picture is not None:
                file = folder / whole.catalog.pictures[example.picture]
                vector = whole.vectors(field, np.array([example.picture]))[0]
            yield Example(retriever, TagInput(example.text, file), frozenset([example.entity]), vector)


@dataclass(frozen=True)
class Budget:
    seconds: float

    def within(
        self, share: float, what: str, examples: Sequence[Example], at_once: int = 64
    ) -> Iterator[tuple[HybridRetriever, list[Example]]]:
        """Batches of examples, until they or this share of the time run out."""
        end, done = time.monotonic() + share * self.seconds, 0
        with progress(what, "queries", len(examples)) as bar:
            for retriever, batch in by_retriever(examples, at_once):
                yield retriever, batch
                bar.update(len(batch))
                done += len(batch)
                if done >= 5 * at_once and time.monotonic() > end:
                    return
