"""A training from start to end: find or begin its folder, train, and keep the result only if it does better."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from denota.encoders.backend import require_extra
from denota.errors import InputError, TooFewExamples
from denota.io.files import exclusive, make_durable
from denota.io.progress import log
from denota.kg.snapshot import Snapshot
from denota.kg.store import trained
from denota.kg.store.generations import Lease
from denota.linking.baselines.matchers import MatcherEnsemble
from denota.linking.gold import labelled_pairs, labelled_terms, linking_gold
from denota.linking.options import TASKS, TaggerOptions, TrainOptions
from denota.linking.tags.cascade import Cascade
from denota.linking.tags.tagger import opened
from denota.linking.terms.taught import as_trained, write_training
from denota.linking.training.examples import Budget, Example, Pair, make_examples
from denota.linking.training.term_lists import Question
from denota.options import Place, refuse

_MOST_HELD_OUT = 30_000
_HELD_OUT_A_MINUTE = 500  # Where their entities must first be encoded.


@dataclass(frozen=True)
class TrainingReport:
    """Hits@1 and the mean reciprocal rank, in percent, on the queries that were set aside to validate."""

    method: str
    kept: bool
    queries: int
    hits_before: float
    hits_after: float
    mrr_before: float
    mrr_after: float
    task: str = "tagging"
    linking: TrainingReport | None = None  # Where the linker was trained beside the tagger.

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "linking"}


def train(snapshot: Snapshot, options: TrainOptions, table: Place | None) -> TrainingReport:
    if not isinstance(method := options["method"], str):
        raise InputError("only denota's own methods can be trained")
    gold = linking_gold(snapshot, Path(table)) if table else None
    tasks = [task for task in TASKS if options["task"] in (None, task)]
    tasks = [task for task in tasks if (task == "linking") == bool(gold)] if table else tasks
    if not tasks:
        raise InputError(f"{table} is not for {options['task']}: only a table for linking has a column called term")
    if tasks == ["linking"]:
        refuse(TaggerOptions, options, "training the linker")
    require_extra("train", "training")
    reports, lacking = list[TrainingReport](), list[str]()
    with exclusive(snapshot.folder / "locks" / "train", f"training {snapshot.folder}"):
        for task in tasks if method == "auto" else ["tagging"]:
            try:
                if task == "linking":
                    reports.append(_train_linker(snapshot, options, labelled_terms(snapshot, gold)))
                else:
                    reports.append(_train_tagger(snapshot, method, options, labelled_pairs(snapshot, table)))
            except TooFewExamples as error:
                lacking.append(str(error))
    if not reports:
        raise TooFewExamples(". And ".join(lacking))
    for reason in lacking:
        log.info("Left as it is, since %s", reason)
    return replace(reports[-1], linking=reports[0] if len(reports) > 1 else None)


def _train_linker(snapshot: Snapshot, options: TrainOptions, answers: Sequence[Question]) -> TrainingReport:
    from denota.linking.training.linker import train_linker

    with _run(snapshot, trained.LINKER, [os.urandom(8).hex()]) as run:  # It is too quick to be worth resuming.
        try:
            outcome = train_linker(snapshot, answers, run / "held-out", options["minutes"] * 30, options["seed"])
        finally:
            shutil.rmtree(run / "held-out", ignore_errors=True)
        report = _report("auto", "linking", outcome.ranks)
        # Validation may miss the few lessons that have changed, so those need only do no harm.
        is_harmless = report.hits_after >= report.hits_before and report.mrr_after >= report.mrr_before
        if report.kept or (outcome.is_new and is_harmless):
            write_training(run, snapshot, outcome.lessons, outcome.weights)
            _publish(snapshot, trained.LINKER, run, {}, report := replace(report, kept=True))
    trained.sweep_lesson_indexes(snapshot.folder)
    taught = as_trained(snapshot)[0]
    _ = taught.names, taught.static_embeddings, taught.name_vectors()  # So that the first link need not wait for these.
    return report


def _train_tagger(snapshot: Snapshot, method: str, options: TrainOptions, pairs: Sequence[Pair]) -> TrainingReport:
    from denota.linking.baselines.matcher_training import train_matchers
    from denota.linking.training.cascade import train_cascade

    minutes, budget = options["minutes"], Budget(options["minutes"] * 60)
    labels = [(item.text, item.name, sorted(right)) for item, right in pairs]
    given = [{**options, "task": None, "minutes": float(minutes)}, labels]
    with _run(snapshot, method, given) as run, opened(snapshot, options) as (old, _):
        most = _MOST_HELD_OUT if snapshot.fields["names"].searchable else int(minutes * _HELD_OUT_A_MINUTE) + 1000
        try:
            examples = make_examples(snapshot, run / "held-out", pairs, most, options["seed"], method == "paper")
        except TooFewExamples:
            shutil.rmtree(run / "held-out", ignore_errors=True)
            raise
        trainer = train_matchers if method == "paper" else train_cascade
        new, record = trainer(snapshot.settings, examples, options, run, budget)
        report = _compared(method, old, new, examples.validation, budget)
        shutil.rmtree(run / "held-out", ignore_errors=True)
        if report.kept:
            _publish(snapshot, method, run, record, report)
    return report


def reset(folder: Path, method: str) -> None:
    with exclusive(folder / "locks" / "train", f"training {folder}"):
        for name in (method, trained.LINKER) if method == "auto" else (method,):
            trained.withdraw(folder, name)
            trained.sweep_runs(folder, name)
        trained.sweep_lesson_indexes(folder)


@contextmanager
def _run(snapshot: Snapshot, name: str, given: list[Any]) -> Iterator[Path]:
    """A run's folder. It is deleted afterwards, unless it was published or has examples to resume with."""
    run = _run_folder(snapshot, name, given)
    trained.sweep_runs(snapshot.folder, name, keep=run.folder)
    try:
        yield run.folder
    finally:
        run.release()
        trained.sweep_runs(snapshot.folder, name, keep=run.folder if (run.folder / "held-out").exists() else None)


def _run_folder(snapshot: Snapshot, method: str, given: list[Any]) -> Lease:
    """That of an unfinished run with the same content and options, or else a new one."""
    runs, key = snapshot.folder / "trained", xxh3_64_hexdigest(json.dumps([snapshot.manifest.content, given]).encode())
    unfinished = [held_out.parent for held_out in runs.glob(f"{method}-{key}-*/held-out")]
    return Lease(unfinished[0] if unfinished else runs / f"{method}-{key}-{os.urandom(4).hex()}", create=True)


def _publish(snapshot: Snapshot, name: str, run: Path, record: dict[str, Any], report: TrainingReport) -> None:
    for file in filter(Path.is_file, list(run.rglob("*"))):
        if file.suffix in (".partial", ".checkpoint"):
            file.unlink()
        else:
            make_durable(file)
    trained.publish(snapshot, name, run, record | {"validation": report.to_dict()})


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
    return _report(method, "tagging", ranks)


def _report(method: str, task: str, ranks: tuple[list[float], list[float]]) -> TrainingReport:
    hits, mrr = (100 * np.mean(values, 1) for values in (np.array(ranks) == 1, 1 / np.array(ranks)))
    kept = bool(hits[1] >= hits[0] and mrr[1] > mrr[0])
    return replace(TrainingReport(method, kept, len(ranks[0]), *np.r_[hits, mrr].round(1).tolist()), task=task)
