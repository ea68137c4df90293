"""Adapting the linker to one knowledge base, from people's answers.

Its own synonyms are no substitute. A ranker that is tuned on those does better on them, and worse on people's terms.
"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from denota.errors import TooFewExamples
from denota.io.progress import progress
from denota.kg.indexes.cache import IndexCache
from denota.kg.renaming import Lesson, renamed
from denota.kg.snapshot import Snapshot
from denota.linking import ranker
from denota.linking.ranker import Groups, Weights
from denota.linking.terms.auto import TERMS_TOGETHER
from denota.linking.terms.list_features import infer
from denota.linking.terms.taught import stored_training
from denota.linking.training.examples import FEWEST
from denota.linking.training.fitting import Descent
from denota.linking.training.ranking import examples_of, fit_ranker
from denota.linking.training.term_lists import Labelled, Question, half_taught, labelled, lessons_of
from denota.text import in_language, name_key

_FEWEST_TO_TUNE = 120
_TERMS_A_SECOND = 40
_MOST_TERMS = 3000
_PLAN = Descent(steps=120, size=128, rate=0.001, pull=30)


class Outcome(NamedTuple):
    weights: Weights
    lessons: list[Lesson]
    is_new: bool  # Whether the lessons differ from those in use.
    ranks: tuple[list[float], list[float]]  # Of the validation terms' answers, before and after.


def train_linker(snapshot: Snapshot, answers: Sequence[Question], scratch: Path, seconds: float, seed: int) -> Outcome:
    rng, shipped, lessons = random.Random(seed), ranker.shipped_weights(), lessons_of(answers)
    native = [question for question in answers if in_language(question.term.language, snapshot.settings.language)]
    rng.shuffle(native)
    held_out = [question for question in native if _validates(question.term.text) and question.right]
    validation = held_out[: TERMS_TOGETHER // 2]
    if len(native) < FEWEST or not validation:
        raise TooFewExamples(
            f"training the linker needs at least {FEWEST} accepted links or labelled terms in the knowledge base's "
            f"language; there are {len(native)}"
        )
    fitting, choices = [question for question in native if not _validates(question.term.text)], [shipped]
    if len(fitting) >= _FEWEST_TO_TUNE:
        some = fitting[: min(_MOST_TERMS, _FEWEST_TO_TUNE + int(seconds * _TERMS_A_SECOND))]
        halves = progress("Linking the examples", "halves", items=range(2))
        lists = [labelled(*half_taught(snapshot, some, scratch / str(half), rng)) for half in halves]
        choices.append(fit_ranker(shipped, examples_of(lists, shipped), _PLAN._replace(seed=seed)))

    # Later lists repeat terms as well as bring new ones, so as many of those that are taught validate too.
    validation += [question for question in fitting if question.right][: len(validation)]

    def validated(name: str, taught: list[Lesson]) -> Labelled:
        """The new terms are new to both sides, whatever either was taught."""
        others = [lesson for lesson in taught if not _validates(lesson.text)]
        return labelled(renamed(snapshot, IndexCache(scratch / name), others) if others else snapshot, validation)

    old_weights, old_lessons = stored_training(snapshot)
    before, after = _ranks(old_weights, validated("before", old_lessons), validation), validated("after", lessons)
    ranked = [(weights, _ranks(weights, after, validation)) for weights in choices]
    weights, ranks = max(ranked, key=lambda choice: sum(1 / rank for rank in choice[1]))
    return Outcome(weights, lessons, set(lessons) != set(old_lessons), (before, ranks))


def _validates(text: str) -> bool:
    """By the text, so that what validates this training was not fitted on by the last."""
    return xxh3_64_intdigest(name_key(text).encode(errors="replace")) % 5 == 0


def _ranks(weights: Weights, item: Labelled, questions: Sequence[Question]) -> list[float]:
    ranks = [np.inf] * len(questions)
    if len(item.right):
        table, probabilities, _ = infer(weights, item.table)
        places = Groups(table.terms).ranks(probabilities.sum(1)) + 1
        for term, entity, place in zip(table.terms.tolist(), table.entities.tolist(), places.tolist(), strict=True):
            ranks[term] = min(ranks[term], place if entity in questions[term].right else np.inf)
    return ranks
