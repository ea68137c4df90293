"""Adapting the linker to one knowledge base, from people's answers and from its own names and hierarchy."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from denota.errors import TooFewExamples
from denota.io.progress import progress
from denota.kg.indexes.cache import IndexCache
from denota.kg.renaming import Lesson, with_lessons
from denota.kg.snapshot import Snapshot
from denota.linking import ranker
from denota.linking.ranker import Groups, Weights
from denota.linking.terms.auto import TERMS_TOGETHER
from denota.linking.terms.list_features import infer
from denota.linking.terms.taught import stored_training
from denota.linking.training import term_lists
from denota.linking.training.examples import FEWEST
from denota.linking.training.fitting import Descent
from denota.linking.training.ranking import examples_of, fit_ranker
from denota.linking.training.term_lists import Labelled, Question, labelled, lessons_of
from denota.text import in_language, name_key

_ENOUGH_ANSWERS = 150  # With this many from people, questions that are made up would only mislead.
_TERMS_A_SECOND = 40
_MOST_TERMS = 2 * TERMS_TOGETHER
_PLAN = Descent(steps=120, size=128, rate=0.001, pull=5)


class Outcome(NamedTuple):
    weights: Weights
    lessons: list[Lesson]
    is_new: bool  # Whether the lessons differ from those in use.
    ranks: tuple[list[float], list[float]]  # Of the validation terms' answers, before and after.


def train_linker(snapshot: Snapshot, answers: Sequence[Question], scratch: Path, seconds: float, seed: int) -> Outcome:
    rng, shipped, lessons = random.Random(seed), ranker.shipped_weights(), lessons_of(answers)
    most = min(_MOST_TERMS, 10 * FEWEST + int(seconds * _TERMS_A_SECOND))
    native = [question for question in answers if in_language(question.term.language, snapshot.settings.language)]
    old_weights, old_lessons = stored_training(snapshot)
    if len(native) >= _ENOUGH_ANSWERS:
        questions = rng.sample(native, len(native))
        fitting = [question for question in questions if not _validates(question.term.text)]
        lists = [
            _labelled(*term_lists.half_taught(snapshot, fitting[:most], scratch / f"half-{at}", rng)) for at in range(2)
        ]
        # The terms that validate are new to both sides, whatever either was taught.
        before, after = (
            with_lessons(snapshot, [x for x in taught if not _validates(x.text)], IndexCache(scratch / name))
            for name, taught in (("before", old_lessons), ("after", lessons))
        )
    else:
        before, questions = _own_questions(snapshot, scratch / "thinned", most, rng)
        if len(questions := questions + native) < FEWEST:
            raise TooFewExamples(
                f"training the linker needs at least {FEWEST} decisions, labelled terms, or entities with a synonym "
                f"or a parent; there are {len(questions)}"
            )
        questions += term_lists.roughened_labels(snapshot, len(questions) // 5, rng)
        after, lists = before, [_labelled(before, [q for q in questions if not _validates(q.term.text)])]

    tuned = fit_ranker(shipped, examples_of((item for some in lists for item in some), shipped), _PLAN._replace(seed=seed))
    validation = [question for question in questions if _validates(question.term.text) and question.right][:TERMS_TOGETHER]
    if not validation:
        raise TooFewExamples("training the linker needs more terms that have an entity, to validate on")
    new = labelled(after, validation)
    old = new if before is after else labelled(before, validation)
    choices = [(weights, _ranks(weights, new, validation)) for weights in (shipped, tuned)]
    weights, ranks = max(choices, key=lambda choice: sum(1 / rank for rank in choice[1]))
    return Outcome(weights, lessons, set(lessons) != set(old_lessons), (_ranks(old_weights, old, validation), ranks))


def _own_questions(snapshot: Snapshot, folder: Path, most: int, rng: random.Random) -> tuple[Snapshot, list[Question]]:
    thinned, synonyms = term_lists.held_out_synonyms(snapshot, folder, most // 2, rng)
    return thinned, synonyms + term_lists.missing_children(snapshot, most // 4, rng)


def _validates(text: str) -> bool:
    """By the text, so that what validates this training was not fitted on by the last."""
    return xxh3_64_intdigest(name_key(text).encode(errors="replace")) % 5 == 0


def _labelled(snapshot: Snapshot, questions: Sequence[Question]) -> list[Labelled]:
    parts = -(-len(questions) // TERMS_TOGETHER)
    return [labelled(snapshot, questions[at::parts]) for at in progress("Linking examples", "lists", items=range(parts))]


def _ranks(weights: Weights, item: Labelled, questions: Sequence[Question]) -> list[float]:
    ranks = [np.inf] * len(questions)
    if len(item.right):
        table, probabilities, _ = infer(weights, item.table)
        places = Groups(table.terms).ranks(probabilities.sum(1)) + 1
        for term, entity, place in zip(table.terms.tolist(), table.entities.tolist(), places.tolist(), strict=True):
            ranks[term] = min(ranks[term], place if entity in questions[term].right else np.inf)
    return ranks
