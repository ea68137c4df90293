"""What training made. Each run has a folder under `trained/`, and a method's record says which one is in use.

Replacing that record is the commit. Builds never touch it, so neither has to wait for the other.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from denota.errors import KnowledgeBaseError
from denota.io.files import PARTIAL, own_entries, write_atomically
from denota.io.progress import log
from denota.kg.snapshot import Snapshot
from denota.kg.store.generations import GONE, Lease, delete_unless_leased

FORMAT = 1
LINKER = "linker"  # Its record stands beside those of the tagging methods.


@dataclass(frozen=True)
class Trained:
    lease: Lease
    record: dict[str, Any]

    @property
    def folder(self) -> Path:
        return self.lease.folder

    def model(self, role: str) -> str | None:
        """The folder of a tuned model, or the name of one that is used as it is."""
        return str(self.folder / role) if role in self.record["tuned"] else self.record["models"].get(role)


def current_training(snapshot: Snapshot, method: str) -> Trained | None:
    while record := records(snapshot.folder).get(method):
        if record["fitted_to"] != _fitted_to(snapshot):
            log.warning("The knowledge base's models have changed since it was trained; run `denota train` again")
            return None
        try:
            return Trained(Lease(snapshot.folder / "trained" / Path(record["run"]).name), record)
        except FileNotFoundError as error:
            if records(snapshot.folder).get(method) == record:  # Otherwise a training has just ended: look again.
                raise KnowledgeBaseError(f"{error.filename} is missing; run `denota train --reset`") from error
    return None


def records(folder: Path) -> dict[str, dict[str, Any]]:
    found = {}
    for file in sorted(own_entries(folder / "trained", r"(auto|paper|linker)\.json")):
        try:
            found[file.stem] = json.loads(file.read_bytes())
            if found[file.stem]["format"] > FORMAT:
                raise KnowledgeBaseError(f"{file} was written by a later denota; upgrade denota")
        except (ValueError, KeyError, TypeError) as error:
            raise KnowledgeBaseError(f"{file} is damaged ({error}); run `denota train --reset`") from error
    return found


@contextmanager
def files_in_use(folder: Path) -> Iterator[dict[str, Path | bytes]]:
    """By their paths within the knowledge base, with each record last. They stay for as long as the block lasts."""
    files: dict[str, Path | bytes] = {}
    leases = []
    for method, record in records(folder).items():
        leases.append(lease := Lease(folder / "trained" / Path(record["run"]).name))
        files |= {f.relative_to(folder).as_posix(): f for f in sorted(lease.folder.rglob("*")) if f.is_file()}
        files[f"trained/{method}.json"] = json.dumps(record, indent=2).encode()
    yield files


def publish(snapshot: Snapshot, method: str, run: Path, record: dict[str, Any]) -> None:
    whole = {"format": FORMAT, "run": run.name, "fitted_to": _fitted_to(snapshot), **record}
    write_atomically(run.with_name(f"{method}.json"), json.dumps(whole, indent=2).encode())


def withdraw(folder: Path, method: str) -> None:
    (folder / "trained" / f"{method}.json").unlink(missing_ok=True)


def sweep_runs(folder: Path, method: str, keep: Path | None = None) -> None:
    """Delete a method's runs, but for the one in use and `keep`. The caller holds the training lock."""
    in_use = {record["run"] for record in records(folder).values()}
    for run in own_entries(folder / "trained", f"{method}-[0-9a-f]{{16}}-[0-9a-f]{{8}}{GONE}"):
        if run.name not in in_use and run != keep:
            delete_unless_leased(run)
    for unfinished in own_entries(folder / "trained", rf"\w+\.json{PARTIAL}"):
        unfinished.unlink()


def sweep_lesson_indexes(folder: Path) -> None:
    """Each of the linker's runs has indexes among the build's, named after it. Those of past runs go."""
    in_use = records(folder).get(LINKER, {}).get("run")
    for indexes in own_entries(folder / "indexes", "[0-9a-f]{16}"):
        for index in own_entries(indexes, rf"{LINKER}-[0-9a-f]{{16}}-[0-9a-f]{{8}}-[a-z-]+-\d+"):
            if not (in_use and index.name.startswith(in_use)):
                shutil.rmtree(index, ignore_errors=True)


def _fitted_to(snapshot: Snapshot) -> list[str]:
    return [snapshot.settings.text_model, snapshot.settings.picture_model]
