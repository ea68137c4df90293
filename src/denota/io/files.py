"""Folders that appear whole or not at all, and locks between processes."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs
import portalocker

from denota.io.progress import log

PARTIAL = r"\.[0-9a-f]{8}\.partial"  # How the name of a file that `write_atomically` has not finished ends.


def own_entries(folder: Path, pattern: str) -> list[Path]:
    """What is in a folder under the kind of name that denota gives. Nothing else there is ever deleted."""
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if re.fullmatch(pattern, entry.name) and not entry.is_symlink()]
    return []


def cache_folder() -> Path:
    return Path(os.environ.get("DENOTA_CACHE") or platformdirs.user_cache_dir("denota"))


@contextmanager
def exclusive(path: Path, purpose: str) -> Iterator[None]:
    """Hold the lock at `path`, waiting for whoever has it. The system frees the lock of a killed process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        started, told = time.monotonic(), False
        while True:
            try:
                portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
                break
            except portalocker.AlreadyLocked:
                if not told and time.monotonic() - started > 1:
                    log.warning("Waiting for %s", path.read_text(encoding="utf-8") or "another process")
                    told = True
                time.sleep(0.02)
        with suppress(OSError):  # On a full disk, the lock is still needed to clean up.
            file.truncate(0)
            file.write(f"process {os.getpid()}, which is {purpose}".encode(errors="replace"))
        try:
            yield
        finally:  # Closing would not do, if a forked process has the file open too.
            portalocker.unlock(file)


@contextmanager
def shared(path: Path) -> Iterator[None]:
    """Hold the lock at `path` together with any others. In a read-only folder, nobody needs to be kept out."""
    with ExitStack() as stack:
        if os.access(path.parent.parent, os.W_OK):
            path.parent.mkdir(exist_ok=True)
            portalocker.lock(file := stack.enter_context(path.open("ab")), portalocker.LOCK_SH)
            stack.callback(portalocker.unlock, file)
        yield


@contextmanager
def if_unshared(path: Path) -> Iterator[bool]:
    """Hold the lock at `path` if it is free, and say whether it was."""
    with ExitStack() as stack:
        is_free = False
        with suppress(portalocker.AlreadyLocked, OSError):
            path.parent.mkdir(exist_ok=True)
            portalocker.lock(file := stack.enter_context(path.open("ab")), portalocker.LOCK_EX | portalocker.LOCK_NB)
            stack.callback(portalocker.unlock, file)
            is_free = True
        yield is_free


def relative_to(path: Path, folder: Path) -> str:
    """How a knowledge base records a file's place. It still holds when both are moved together."""
    with suppress(ValueError):  # On another drive.
        return path.resolve().relative_to(folder.resolve(), walk_up=True).as_posix()
    return str(path.resolve())


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Give a scratch folder that becomes `target` if the block succeeds. The caller holds a lock on `target`."""
    scratch = target.with_name(target.name + ".partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        shutil.rmtree(target, ignore_errors=True)
        scratch.rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def made_once(folder: Path, purpose: str, fill: Callable[[Path], None]) -> Path:
    """The folder, which the first process that needs it fills while any others wait."""
    if not folder.is_dir():
        with exclusive(folder.with_name(folder.name + ".lock"), purpose):
            if not folder.is_dir():
                with staged(folder) as scratch:
                    fill(scratch)
    return folder


def write_atomically(path: Path, content: bytes) -> None:
    scratch = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
    try:
        scratch.write_bytes(content)
        make_durable(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def make_durable(path: Path) -> None:
    """Have the file on the disk before anything refers to it, in case the power fails."""
    with path.open("ab") as file:
        os.fsync(file.fileno())
