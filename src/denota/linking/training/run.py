"""A training from start to end: find or begin its folder, train, and keep the result only if it does better."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from denota.encoders.backend import require_extra
from denota.errors import InputError
from denota.io.files import exclusive, make_durable
from denota.kg.snapshot import Snapshot
from denota.kg.store import trained
from denota.kg.store.generations import Lease
from denota.linking.baselines.matchers import MatcherEnsemble
from denota.linking.options import TrainOptions
from denota.linking.tags.cascade import Cascade
from denota.linking.tags.tagger import opened
from denota.linking.training.examples import Budget, Example, Pair, make_examples

_MOST_HELD_OUT = 30_000
_HELD_OUT_A_MINUTE = 500  # Where their entities must first be encoded.


@dataclass(frozen=True)
class TrainingReport:
    """Hits@1 and the mean reciprocal rank, in percent, on queries about entities that training did not use."""

    method: str
    kept: bool
    queries: int
    hits_before: float
    hits_after: float
    mrr_before: float
    mrr_after: float


def train(snapshot: Snapshot, options: TrainOptions, pairs: Sequence[Pair]) -> TrainingReport:
    method, minutes, seed = options["method"], options["minutes"], options["seed"]
    if not isinstance(method, str):
        raise InputError("only denota's own methods can be trained")
    require_extra("train", "training")
    folder, budget = snapshot.folder, Budget(minutes * 60)
    with exclusive(folder / "locks" / "train", f"training {folder}"), ExitStack() as old_models:
        old, _ = old_models.enter_context(opened(snapshot, options))
        labels = [(item.text, item.name, sorted(right)) for item, right in pairs]
        run = _run_folder(snapshot, method, [{**options, "minutes": float(minutes)}, labels])
        trained.sweep_runs(folder, method, keep=run.folder)
        most = _MOST_HELD_OUT if snapshot.fields["names"].searchable else int(minutes * _HELD_OUT_A_MINUTE) + 1000
        examples = make_examples(snapshot, run.folder / "held-out", pairs, most, seed, verbatim=method == "paper")

        from denota.linking.baselines.matcher_training import train_matchers
        from denota.linking.training.cascade import train_cascade

        trainer = train_matchers if method == "paper" else train_cascade
        new, record = trainer(snapshot.settings, examples, options, run.folder, budget)
        report = _compared(method, old, new, examples.validation, budget)
        shutil.rmtree(run.folder / "held-out", ignore_errors=True)
        if report.kept:
            _tidy(run.folder)
            trained.publish(snapshot, method, run.folder, record | {"validation": asdict(report)})
        old_models.close()
        run.release()
        trained.sweep_runs(folder, method)
    return report


def reset(folder: Path, method: str) -> None:
    with exclusive(folder / "locks" / "train", f"training {folder}"):
        trained.withdraw(folder, method)
        trained.sweep_runs(folder, method)


def _run_folder(snapshot: Snapshot, method: str, given: list[Any]) -> Lease:
    """That of an unfinished run with the same content and options, or else a new one."""
    runs, key = snapshot.folder / "trained", xxh3_64_hexdigest(json.dumps([snapshot.manifest.content, given]).encode())
    unfinished = [held_out.parent for held_out in runs.glob(f"{method}-{key}-*/held-out")]
    return Lease(unfinished[0] if unfinished else runs / f"{method}-{key}-{os.urandom(4).hex()}", create=True)


def _tidy(run: Path) -> None:
    for file in filter(Path.is_file, list(run.rglob("*"))):
        if file.suffix in (".partial", ".checkpoint"):
            file.unlink()
        else:
            make_durable(file)


def _compared(
    method: str,
    old: Cascade | MatcherEnsemble,
    new: Cascade | MatcherEnsemble,
    examples: Sequence[Example],
    budget: Budget,
) -> TrainingReport:
    ranks: tuple[list[float], list[float]] = ([], [])
    answerable = [example for example in examples if example.right]
    for retriever, batch in budget.within(0.1, "Validating", answerable, at_once=4 if method == "paper" else 64):
        for system, found in zip((old, new), ranks, strict=True):
            for example, ranking in zip(
                batch, system.rank(retriever, [example.query() for example in batch]), strict=True
            ):
                right = example.among(ranking.ordered)
                found.append(int(right.argmax()) + 1 if right.any() else np.inf)
    hits, mrr = (100 * np.mean(values, 1) for values in (np.array(ranks) == 1, 1 / np.array(ranks)))
    kept = bool(hits[1] >= hits[0] and mrr[1] > mrr[0])
    return TrainingReport(method, kept, len(ranks[0]), *hits.round(1).tolist(), *mrr.round(1).tolist())
