"""Immutable generations of the store, so that writes are all or nothing and readers never wait.

Oxigraph allows one writer and no reader beside it. So a writer copies the current generation (hard links, which cost
almost nothing), changes the copy, and commits by replacing the manifest. Whoever uses a generation holds a shared lock
on it, and a generation is deleted only when that lock can be had alone.
"""

import shutil
import uuid
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import portalocker
from pyoxigraph import Store

from denota.errors import KnowledgeBaseError
from denota.files import exclusive
from denota.kg.manifest import FILE_NAME, Manifest


class Lease:
    """Keeps the folder of a generation or of its indexes from being deleted, for as long as this object lives."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder, marker = folder, folder / "in-use"
        if create and not marker.exists():
            folder.mkdir(parents=True, exist_ok=True)
            marker.touch()
        file = marker.open("rb")
        self.release = weakref.finalize(self, file.close)
        portalocker.lock(file, portalocker.LOCK_SH)
        marker.stat()  # It may have been deleted while we waited.


class Generation:
    """The current generation, open for reading."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        while True:
            self.manifest = Manifest.read(folder)
            try:
                self._lease = Lease(folder / "generations" / self.manifest.generation)
                self.store = Store.read_only(str(self._lease.folder / "store"))
                return
            except (OSError, RuntimeError) as error:
                if Manifest.read(folder) == self.manifest:  # Otherwise a writer has just moved on: look again.
                    raise KnowledgeBaseError(f"{folder}: the store cannot be opened ({error})") from error


class Draft:
    """A generation being written, which no reader sees until it is published."""

    def __init__(self, folder: Path, base: Store | None = None) -> None:
        """Start from `base`, or empty. The caller holds `switch_lock`."""
        self.folder, self.lease = folder, new_lease(folder, "generations")
        self._path = self.lease.folder
        if base is not None:
            base.backup(str(self._path / "store"))
        self.store = Store(str(self._path / "store"))

    def publish(self, manifest: Manifest) -> None:
        """Make this the current generation. The caller holds `switch_lock`, and no other reference to the store."""
        self.store.flush()  # A read-only handle, and so the next backup, sees only what was flushed.
        del self.store
        replace(manifest, generation=self._path.name).write(self.folder)
        (self._path / "published").touch()  # Tells a lost manifest from a first build that never finished.
        self.lease.release()


def switch_lock(folder: Path) -> AbstractContextManager[None]:
    """Held briefly: to start a draft, to publish one, or for the whole of a small write."""
    return exclusive(folder / "locks" / "switch", "writing to the knowledge base")


def new_lease(folder: Path, kind: str) -> Lease:
    """A new, empty folder under `kind`. The caller holds `switch_lock`, so no sweep can find it unleased."""
    return Lease(folder / kind / uuid.uuid4().hex[:16], create=True)


@contextmanager
def small_write(folder: Path) -> Iterator[Draft]:
    """Change the store and publish the change. This takes no build lock, so a long build does not hold it up."""
    with switch_lock(folder):
        try:
            current = Generation(folder)
            draft = Draft(folder, current.store)
            yield draft
            draft.publish(current.manifest)
            del current
        finally:
            sweep(folder)


def sweep(folder: Path) -> None:
    """Delete the generations and indexes that are neither current nor in use. The caller holds `switch_lock`."""
    manifest = Manifest.read(folder) if (folder / FILE_NAME).exists() else Manifest()
    for kind, current in (("generations", manifest.generation), ("indexes", manifest.content)):
        for old in (folder / kind).glob("*/"):
            if old.name != current:
                with suppress(portalocker.AlreadyLocked), (old / "in-use").open("ab") as file:
                    portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
                    shutil.rmtree(old, ignore_errors=True)
