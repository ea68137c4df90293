"""Immutable generations of the store, so that writes are all or nothing and readers never wait.

Oxigraph allows one writer and no reader beside it. So a writer copies the current generation (hard links, which cost
almost nothing), changes the copy, and commits by replacing the manifest. Whoever uses a generation holds a shared lock
on it, and a generation is deleted only when that lock can be had alone.
"""

import errno
import os
import shutil
import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import portalocker
from pyoxigraph import Store

from denota.errors import KnowledgeBaseError
from denota.io.files import PARTIAL, exclusive, make_durable, own_entries
from denota.kg.store.manifest import FILE_NAME, Manifest

GONE = r"(\.[0-9a-f]{8}\.gone)*"  # How the name of a folder that is being deleted ends.
_IN_MANIFEST = ("generations", "indexes")  # The kinds of folder of which the manifest names the current one.
_openers: set[int] = set()  # The processes that have opened a store. A forked one inherits this.


class Lease:
    """Keeps the folder of a generation or of its indexes from being deleted, for as long as this object lives."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder, marker = folder, folder / "in-use"
        for _ in range(5):  # A sweep may take the folder away at any step.
            with suppress(FileNotFoundError):
                if create and not marker.exists():
                    folder.mkdir(parents=True, exist_ok=True)
                    marker.touch()
                file = marker.open("rb")
                self.release = weakref.finalize(self, _release, file, folder)
                portalocker.lock(file, portalocker.LOCK_SH)
                if os.path.samestat(marker.stat(), os.fstat(file.fileno())):
                    return
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(marker))


def _release(marker: BinaryIO, folder: Path) -> None:
    """The last to leave deletes what is no longer current, or it would take up the disk until the next write."""
    marker.close()
    if folder.parent.name in _IN_MANIFEST:
        with suppress(KnowledgeBaseError):
            _delete_unless_current(folder)


class Generation:
    """The current generation, open for reading."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        _openers.add(os.getpid())
        while True:
            self.manifest = Manifest.read(folder)
            try:
                self._lease = Lease(folder / "generations" / self.manifest.generation)
                self.store = Store.read_only(str(self.path))
                return
            except (OSError, RuntimeError) as error:
                if Manifest.read(folder) == self.manifest:  # Otherwise a writer has just moved on: look again.
                    raise KnowledgeBaseError(
                        f"{folder}: the store cannot be opened ({error}); run `denota check --kb {folder}`"
                    ) from error

    @property
    def path(self) -> Path:
        return self._lease.folder / "store"

    def copy_to(self, folder: Path) -> None:
        """Into another knowledge base's folder, sharing no file with this one."""
        target = folder / "generations" / self.manifest.generation
        clone_store(self.path, target / "store", may_link=False)
        for marker in ("in-use", "published"):
            (target / marker).touch()


def clone_store(source: Path, target: Path, *, may_link: bool = True) -> None:
    """Of a store that nobody writes to. Its tables never change, so they are hard links where the disk has those."""
    target.mkdir(parents=True)
    for file in (file for file in source.iterdir() if not file.name.startswith(("LOG", "LOCK"))):
        if may_link and file.suffix == ".sst":
            with suppress(OSError):
                os.link(file, target / file.name)
                continue
        shutil.copyfile(file, target / file.name)
        make_durable(target / file.name)


def open_for_writing(path: Path) -> Store:
    if _openers - {os.getpid()}:  # It would wait for ever for RocksDB's threads, which a fork leaves behind.
        raise KnowledgeBaseError(
            "this process was forked from one that had a knowledge base open, and so cannot write to its store; "
            "start workers with forkserver or spawn"
        )
    _openers.add(os.getpid())
    return Store(str(path))


class Draft:
    """A generation being written, which no reader sees until it is published."""

    def __init__(self, folder: Path, base: Generation | None = None) -> None:
        """Start from `base`, or empty. The caller holds `switch_lock`."""
        self.folder, self.lease = folder, new_lease(folder, "generations")
        self._path, self.manifest = self.lease.folder, base.manifest if base else Manifest()
        try:
            if base is not None:
                clone_store(base.path, self._path / "store")
            self.store = open_for_writing(self._path / "store")
        except BaseException:
            self.close()
            raise

    def publish(self) -> None:
        """Make this the current generation. The caller holds `switch_lock`, and no other reference to the store."""
        self.store.flush()  # A read-only handle, and so the next draft, sees only what was flushed.
        del self.store
        replace(self.manifest, generation=self._path.name).write(self.folder)
        (self._path / "published").touch()  # Tells a lost manifest from a first build that never finished.

    def close(self) -> None:
        """Unless it was published, this deletes it."""
        vars(self).pop("store", None)
        self.lease.release()


def switch_lock(folder: Path) -> AbstractContextManager[None]:
    """Held briefly: to start a draft, to publish one, or for the whole of a small write."""
    return exclusive(folder / "locks" / "switch", "writing to the knowledge base")


def new_lease(folder: Path, kind: str) -> Lease:
    """A new, empty folder under `kind`. The caller holds `switch_lock`, so no sweep can find it unleased."""
    lease = Lease(folder / kind / uuid.uuid4().hex[:16], create=True)
    lease.release.atexit = False  # A daemon thread may still go on to publish it.
    return lease


@contextmanager
def small_write(folder: Path) -> Iterator[Draft]:
    """Change the store and publish the change. This takes no build lock, so a long build does not hold it up."""
    with switch_lock(folder):
        sweep(folder)
        current = Generation(folder)
        draft = Draft(folder, current)
        try:
            yield draft
            draft.publish()
        finally:
            draft.close()


def sweep(folder: Path) -> None:
    """Delete the generations and indexes that are neither current nor in use. The caller holds `switch_lock`."""
    for kind in _IN_MANIFEST:
        for old in filter(Path.is_dir, own_entries(folder / kind, f"[0-9a-f]{{16}}{GONE}")):
            _delete_unless_current(old)
    for unfinished in own_entries(folder, FILE_NAME + PARTIAL):
        unfinished.unlink()


def is_older_build_in_use(folder: Path, manifest: Manifest) -> bool:
    """After a sweep, whether somebody holds a snapshot that may need other sources and pictures than the current."""
    return any(held.name != manifest.content for held in own_entries(folder / "indexes", "[0-9a-f]{16}"))


def delete_unless_leased(old: Path, needed: Callable[[], bool] = lambda: False) -> None:
    """`needed` is asked once nobody holds the folder or can take it."""
    with suppress(portalocker.AlreadyLocked, OSError), (old / "in-use").open("ab") as file:
        portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
        if not needed():
            with suppress(OSError):  # Renamed first, so that nobody finds it half deleted.
                old = old.rename(old.with_name(f"{old.name}.{uuid.uuid4().hex[:8]}.gone"))
            shutil.rmtree(old, ignore_errors=True)


def _delete_unless_current(old: Path) -> None:
    """No lock on the manifest is needed: a draft is held until it is published, and nothing becomes current twice."""

    def current() -> bool:
        folder = old.parent.parent
        manifest = Manifest.read(folder) if (folder / FILE_NAME).exists() else Manifest()
        # A manifest that is lost, or was restored on its own, does not say which generation has the users' work.
        in_doubt = (old / "published").exists() and not (old.parent / manifest.generation / "store").exists()
        return in_doubt or old.name in (manifest.generation, manifest.content)

    delete_unless_leased(old, current)
