"""Where derived arrays are kept: built once under a lock, checked when opened, and mapped into memory."""

import copy
import hashlib
import json
import os
import shutil
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from xxhash import xxh3_64

from denota.io.files import cache_folder, exclusive, own_entries, staged, write_atomically
from denota.io.progress import log
from denota.kg.store.generations import Lease

Arrays = dict[str, np.ndarray]
LAYOUT = 4  # Raised whenever what an index holds changes, so that older ones are made again.


class IndexCache:
    """The indexes of one build."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with suppress(OSError):  # A read-only copy may have no indexes.
            self._lease = Lease(folder, create=True)
        self._open: dict[str, Arrays] = {}
        self._lock, self._prefix = threading.RLock(), ""

    def variant(self, prefix: str) -> IndexCache:
        """For the indexes of the same build where its entities have other names."""
        variant = copy.copy(self)
        variant._prefix = f"{self._prefix}{prefix}-"
        return variant

    def get(self, name: str, build: Callable[[], Iterable[tuple[str, np.ndarray]]]) -> Arrays:
        """The arrays of one index. `build` runs if they are missing or damaged."""
        name = self._prefix + name
        if name not in self._open:
            with self._lock:
                if name not in self._open:
                    self._open[name] = self._load_or_build(name, build)
        return self._open[name]

    def existing(self, name: str) -> Arrays | None:
        """The arrays of an index, if it has been made."""
        return self._open.get(name) or _load(self.folder / f"{name}-{LAYOUT}")

    def writable_folder(self) -> Path:
        """What a read-only knowledge base lacks is made in the user's cache."""
        folder = self.folder if os.access(self.folder, os.W_OK) else cache_folder() / "indexes" / self.folder.name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _load_or_build(self, name: str, build: Callable[[], Iterable[tuple[str, np.ndarray]]]) -> Arrays:
        folder = self.folder / f"{name}-{LAYOUT}"
        if (arrays := _load(folder)) is not None:
            return arrays
        folder = self.writable_folder() / folder.name
        with exclusive(folder.with_name(f"{name}.lock"), f"indexing {name}"):
            if _load(folder) is None:
                log.info("Indexing %s", name.removeprefix(self._prefix))
                with staged(folder) as scratch:
                    for key, array in build():
                        _save(scratch / f"{key}.npy", np.asarray(array, order="C"))
                    files = {file.name: [_stamp(file), _checksum(file)] for file in scratch.iterdir()}
                    (scratch / "files.json").write_text(json.dumps(files))
                for outdated in own_entries(folder.parent, rf"[a-z][\w-]*-({'|'.join(map(str, range(LAYOUT)))})"):
                    shutil.rmtree(outdated, ignore_errors=True)
            return _load(folder) or {}


def _save(path: Path, array: np.ndarray) -> None:
    """As `np.save`, whose error on a full disk does not say that the disk is full."""
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.data)


def _load(folder: Path) -> Arrays | None:
    try:
        files = json.loads((folder / "files.json").read_bytes())
        if files.keys() != {file.name for file in folder.glob("*.npy")}:
            return None
        # The checksum is only worth its time for a file that was touched or copied, and then only once.
        now = {name: [_stamp(folder / name), checksum] for name, (_, checksum) in files.items()}
        if any(files[name] != now[name] and _checksum(folder / name) != now[name][1] for name in files):
            return None
        if now != files:
            with suppress(OSError):  # The folder may be read-only.
                write_atomically(folder / "files.json", json.dumps(now).encode())
        return {Path(name).stem: np.asarray(np.load(folder / name, mmap_mode="r")) for name in files}
    except OSError, ValueError, TypeError, AttributeError:
        return None


def _stamp(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns]


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, xxh3_64).hexdigest()
