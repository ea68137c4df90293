"""Opening a knowledge base as it is now: in today's format, and if asked, with all that was saved in its store."""

import os
import shutil
from pathlib import Path

from denota.io.files import cache_folder, made_once, own_entries
from denota.kg.embeddings import publish_embeddings, text_key
from denota.kg.saved import database
from denota.kg.snapshot import Snapshot
from denota.kg.store.generations import Generation
from denota.kg.store.manifest import FORMAT, Manifest


def open_snapshot(folder: Path, previous: Snapshot | None = None, *, whole: bool = False) -> Snapshot:
    """With `whole`, the store has the latest decisions and embeddings too, as a query needs."""
    manifest, state = Manifest.read(folder), folder
    is_old = manifest.format < FORMAT
    revision = None if is_old or (previous and not whole) else database.current_revision(folder)
    # A store that is ahead of the saved work, as in a torn copy, must be put right before anything more is saved.
    is_behind = manifest.projected != revision if whole else revision is not None and manifest.projected > revision
    if (is_old or is_behind) and not os.access(folder, os.W_OK):
        state = _copy_of_state(folder)
    if is_old:
        from denota.kg.saved.format_1 import migrate

        migrate(state, folder / "uploads")
    if is_behind:
        from denota.kg.saved.projection import publish

        try:
            publish(state, previous := _current(folder, previous, state))
        except OSError:  # A full disk must not stop a query.
            publish(state := _copy_of_state(folder), previous := _current(folder, previous, state))
    if whole:
        publish_embeddings(folder)
    return _current(folder, previous, state)


def _current(folder: Path, previous: Snapshot | None, state: Path) -> Snapshot:
    is_same = previous and (previous.state_folder, previous.manifest) == (state, Manifest.read(state))
    return previous if previous and is_same else Snapshot.open(folder, previous, state)


def _copy_of_state(folder: Path) -> Path:
    """A folder that can't be written is brought up to date in the user's cache: its store and its saved work."""
    generation = Generation(folder)
    manifest = generation.manifest
    place, saved = text_key(str(folder.resolve())), database.fingerprint(folder) if manifest.format == FORMAT else ""

    def fill(target: Path) -> None:
        generation.copy_to(target)
        if manifest.format == FORMAT:
            database.copy(folder, target)
        manifest.write(target)

    copy = made_once(cache_folder() / "states" / f"{place}-{manifest.generation}-{saved}", "copying the store", fill)
    for outdated in set(own_entries(copy.parent, rf"{place}-\w+-[\d.]*")) - {copy}:
        shutil.rmtree(outdated, ignore_errors=True)
    return copy
