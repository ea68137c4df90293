"""Lists of terms with known answers, and their candidates marked right or wrong."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from denota.kg.indexes.cache import IndexCache
from denota.kg.renaming import Lesson, renamed
from denota.kg.snapshot import Snapshot
from denota.linking.terms.mentions import read_phrase
from denota.linking.terms.table import CandidateTable, Scope, candidate_table
from denota.records import Term


class Question(NamedTuple):
    """A term with its answers, as entities. With none, the right answer is no link."""

    term: Term
    exact: frozenset[int] = frozenset()
    broader: frozenset[int] = frozenset()
    graded: bool = True  # Whether it is known which of the two an answer is.
    absent: frozenset[int] = frozenset()  # Entities to do without.

    @property
    def right(self) -> frozenset[int]:
        return self.exact | self.broader


@dataclass(frozen=True)
class Labelled:
    table: CandidateTable
    exact: np.ndarray  # These two have a row for each candidate.
    right: np.ndarray
    graded: np.ndarray  # For each term.
    weight: float = 1.0
    family: str = ""

    def rows(self, keep: np.ndarray) -> Labelled:
        return replace(self, table=self.table.rows(keep), exact=self.exact[keep], right=self.right[keep])


def labelled(snapshot: Snapshot, questions: Sequence[Question], weight: float = 1.0, family: str = "") -> Labelled:
    scopes = [Scope(read_phrase(question.term.text), question.absent) for question in questions]
    table = candidate_table(snapshot, [question.term for question in questions], scopes)
    pairs = list(zip(table.entities.tolist(), (questions[term] for term in table.terms.tolist()), strict=True))
    exact, right = np.array([(e in q.exact, e in q.exact or e in q.broader) for e, q in pairs], bool).reshape(-1, 2).T
    return Labelled(table, exact, right, np.array([question.graded for question in questions]), weight, family)


def lessons_of(questions: Iterable[Question]) -> list[Lesson]:
    return [Lesson(q.term.text, entity, entity in q.exact) for q in questions for entity in sorted(q.right)]


def half_taught(
    snapshot: Snapshot, questions: Sequence[Question], folder: Path, rng: random.Random
) -> tuple[Snapshot, list[Question]]:
    """The knowledge base with half of the questions as lessons; and the other half, with some repeats of the first."""
    mixed, half = rng.sample(questions, len(questions)), len(questions) // 2
    return renamed(snapshot, IndexCache(folder), lessons_of(mixed[:half])), mixed[half - half // 4 :]
