"""What `denota train` left for the linker: the terms that it was taught, and a ranker adapted to the knowledge base."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from denota.errors import KnowledgeBaseError
from denota.kg.renaming import Lesson, renamed
from denota.kg.snapshot import Snapshot
from denota.kg.store.trained import LINKER, current_training
from denota.linking import ranker
from denota.linking.ranker import Weights

_LESSONS = "lessons.json"


class _Opened(NamedTuple):
    run: Path
    weights: Weights
    lessons: list[Lesson]


_OPEN = WeakKeyDictionary[Snapshot, _Opened]()


def as_trained(snapshot: Snapshot) -> tuple[Snapshot, Weights]:
    """The knowledge base with the taught terms among its names, and the weights to rank with."""
    if (trained := current_training(snapshot, LINKER)) is None:
        return snapshot, ranker.shipped_weights()
    known = _OPEN.get(snapshot)
    if known is None or known.run != trained.folder:
        known = _OPEN[snapshot] = _Opened(trained.folder, *_read(snapshot, trained.folder))
    cache = snapshot.cache.variant(trained.folder.name)
    return renamed(snapshot, cache, known.lessons) if known.lessons else snapshot, known.weights


def stored_training(snapshot: Snapshot) -> tuple[Weights, list[Lesson]]:
    trained = current_training(snapshot, LINKER)
    return _read(snapshot, trained.folder) if trained else (ranker.shipped_weights(), [])


def write_training(run: Path, snapshot: Snapshot, lessons: Sequence[Lesson], weights: Weights) -> None:
    stored = [(text, snapshot.catalog.iris[entity], is_exact) for text, entity, is_exact in lessons]
    (run / _LESSONS).write_text(json.dumps(stored, ensure_ascii=False), encoding="utf-8")
    np.savez(run / ranker.WEIGHTS_FILE.name, **weights)


def _read(snapshot: Snapshot, run: Path) -> tuple[Weights, list[Lesson]]:
    """Lessons are kept by IRI, so they outlive a build. One whose entity has gone is passed over."""
    try:
        stored = json.loads((run / _LESSONS).read_bytes())
        entities = snapshot.catalog.entities([iri for _, iri, _ in stored])
    except (OSError, ValueError, TypeError) as error:
        raise KnowledgeBaseError(f"{run / _LESSONS} is damaged ({error}); run `denota train --reset`") from error
    lessons = [Lesson(text, e, exact) for (text, _, exact), e in zip(stored, entities, strict=True) if e is not None]
    return ranker.read_weights(run / ranker.WEIGHTS_FILE.name), lessons
