"""Commands that write are killed at random moments, or run out of disk. The old or the new content must be whole.

    python benchmarks/faults.py [--kills 50] [--seed 0] [--commands build link ...] [--small-disk DIR]

`--small-disk` names a folder on a file system of its own, of 30 MB or so, which this fills to the brim.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from processes import DENOTA

from denota import KnowledgeBase
from denota.io.rows import write_rows
from denota.kg.iris import DN
from denota.starter import SOURCES

FREE_KILOBYTES = (0, 8, 30, 100, 200, 400, 700, 1000, 1500, 2000, 3000, 4500, 6000, 9000)
SAVED = ["settee", *(f"gadget {number}" for number in range(100))]


def content(kb):
    """Every statement, and what the indexes make of them."""
    links = kb.link(["settee", "gadget 7", "mugs"])
    statements = frozenset(str(quad) for quad in kb.snapshot(whole=True).store if quad.predicate != DN.time)
    return statements, kb.info()["entities"], [link.to_dict() for link in links]


class Command(NamedTuple):
    arguments: Callable  # From the knowledge base's folder and a folder for inputs.
    state: Callable = content  # The same after every complete run, and different before.
    is_repeatable: bool = True


def build(folder, inputs):
    rows = "".join(f"gadget {number},A made-up tool of size {number}.\n" for number in range(100))
    (inputs / "gadgets.csv").write_text(f"name,gloss\n{rows}", encoding="utf-8")
    return ["build", folder, inputs / "gadgets.csv"]


def link(folder, inputs):
    (inputs / "terms.txt").write_text("chair\nsettee\nzzqx\n" * 100, encoding="utf-8")
    return ["link", inputs / "terms.txt", "--kb", folder, "--method", "redirect", "--save"]


def review(folder, inputs):
    (inputs / "answers.csv").write_text(
        "term,entity\n" + "".join(f"{term},Chair\n" for term in SAVED), encoding="utf-8"
    )
    return ["review", inputs / "answers.csv", "--kb", folder, "--name", "saved"]


def remove(folder, inputs):
    return ["remove", folder, "--source", "pages.ttl"]


def delete(folder, inputs):
    return ["delete", "saved", "--kb", folder]


def train(folder, inputs):
    """The pairs have a turn of phrase that the shipped weights misread, so that training has something to keep."""
    with KnowledgeBase() as starter:
        catalog = starter.snapshot().catalog
        rows = [f"not {catalog.labels[at + 1]} but {catalog.labels[at]}\t{catalog.iris[at]}" for at in range(0, 400, 4)]
    (inputs / "pairs.tsv").write_text("\n".join(["text\tentity", *rows]), encoding="utf-8")
    return ["train", "--kb", folder, "--pairs", inputs / "pairs.tsv"]


def tagging(kb):
    return kb.info()["trained"], kb.tag("not a cup but a mug").to_dict()


COMMANDS = {"build": Command(build), "link": Command(link), "review": Command(review)}
COMMANDS |= {"remove": Command(remove, is_repeatable=False), "delete": Command(delete, is_repeatable=False)}
COMMANDS |= {"train": Command(train, tagging)}


class Trial:
    """A copy of a knowledge base, with its states before and after a command that nothing disturbs."""

    def __init__(self, command, original, folder, inputs):
        self.command, self.original, self.folder = command, original, folder
        self.line = [*DENOTA, *map(str, command.arguments(folder, inputs))]
        self.reset()
        self.old = self.state()
        process = self.start()
        started = time.monotonic()
        assert process.wait() == 0
        self.seconds, self.new = time.monotonic() - started, self.state()
        assert self.new != self.old
        self.reset()

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.original, self.folder)

    def state(self):
        with KnowledgeBase(self.folder) as kb:
            return self.command.state(kb)

    def start(self):
        """Returns once the command has taken a lock or begun a transaction, as it does before it writes anything."""
        for lock in self.folder.glob("locks/*"):
            lock.write_text("")
        saved = self.folder / "saved.sqlite"
        process, before = (
            subprocess.Popen(self.line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
            saved.stat(),
        )

        def has_begun():
            is_saving = (
                saved.with_name("saved.sqlite-journal").exists() or saved.stat().st_mtime_ns != before.st_mtime_ns
            )
            return is_saving or any(lock.stat().st_size for lock in self.folder.glob("locks/*"))

        while process.poll() is None and not has_begun():
            time.sleep(0.001)
        return process

    def outcome(self):
        state = self.state()
        assert state in (self.old, self.new), "the content is neither the old nor the new"
        return "old" if state == self.old else "new"

    def check_tidy(self):
        assert [len(list((self.folder / kind).iterdir())) for kind in ("generations", "indexes")] == [1, 1]
        assert not list(self.folder.rglob("*partial*"))
        assert len(list(self.folder.glob("trained/*/"))) <= 1

    def finish(self):
        """Whatever earlier runs left behind, the next one succeeds and clears it away."""
        if self.command.is_repeatable or self.outcome() == "old":
            subprocess.run(self.line, check=True, capture_output=True)
        assert self.outcome() == "new"
        assert KnowledgeBase.check(self.folder) == []
        self.check_tidy()


def kill(trial, times, seed):
    moments, outcomes = random.Random(seed), Counter()
    for _ in range(times):
        process = trial.start()
        with suppress(subprocess.TimeoutExpired):
            process.wait(moments.uniform(0, trial.seconds))
        process.kill()
        killed, outcome = process.wait() != 0, trial.outcome()
        outcomes[outcome if killed else "ended first"] += 1
        if outcome == "new":
            if killed:
                trial.finish()
            trial.reset()
    trial.finish()
    return outcomes


def starve(trial, **limits):
    """Run with too little room, perhaps. A failure must say why in one line, and leave nothing behind."""
    run = subprocess.run([*trial.line, "--quiet"], capture_output=True, text=True, **limits)
    outcome = trial.outcome()
    if run.returncode:
        assert run.returncode == 1 and run.stderr.startswith("denota: ") and run.stderr.count("\n") == 1, run.stderr
    else:
        assert outcome == "new"
    trial.check_tidy()
    return outcome, run.stderr.strip()


def fill_disk(trial):
    outcomes, ballast = Counter(), trial.folder.with_name("ballast")
    for kilobytes in FREE_KILOBYTES:
        trial.reset()
        ballast.write_bytes(bytes(shutil.disk_usage(trial.folder).free - kilobytes * 1024))
        try:
            outcome, message = starve(trial)
        finally:
            ballast.unlink()
        print(f"{kilobytes} kB free: {message or 'done'}", file=sys.stderr)
        outcomes[outcome] += 1
    trial.finish()
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50, help="for each command")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--small-disk", type=Path)
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory(dir=options.small_disk) as place:
        with KnowledgeBase.build(original := Path(scratch) / "original", *SOURCES) as kb:
            kb.link(SAVED, name="saved", method="redirect", save=True)
        for name in options.commands:
            for _ in range(2):  # The first run may fetch and prepare models, and so would be timed as far too long.
                trial = Trial(COMMANDS[name], original, Path(place) / "kb", Path(scratch))
            if options.kills:
                rows.append({"command": name, "fault": "killed", **kill(trial, options.kills, options.seed)})
            if options.small_disk:
                rows.append({"command": name, "fault": "full disk", **fill_disk(trial)})
    write_rows(rows, "table", sys.stdout)


if __name__ == "__main__":
    main()
