"""A copy of a knowledge base as it was at one moment, made while others go on writing."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from denota.errors import InputError
from denota.io.files import make_durable, shared
from denota.io.progress import progress
from denota.kg.opening import open_snapshot
from denota.kg.saved import database
from denota.kg.saved.saving import sweep_tagged_pictures, tagged_pictures, tagged_pictures_lock
from denota.kg.sources.archive import files_of
from denota.kg.store import trained
from denota.kg.store.generations import Generation
from denota.kg.store.vectors import VectorStore
from denota.queries import select


def backup(folder: Path, target: Path) -> None:
    """It appears whole or not at all, and shares no file with the original. Its indexes are made on first use."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} exists; a backup needs a new or empty folder")
    if target.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{target}: this is inside the knowledge base; a backup belongs elsewhere")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.resolve().parent, prefix=".denota-") as scratch:
        (copy := Path(scratch) / "copy").mkdir()
        with shared(tagged_pictures_lock(folder)), trained.files_in_use(folder) as training:
            _copy(folder, copy, training)
        copy.replace(target.resolve())
    sweep_tagged_pictures(folder)


def _copy(folder: Path, copy: Path, training: dict[str, Path | bytes]) -> None:
    # The snapshot keeps the files of its build from being deleted, so the generation must be of that build.
    while True:
        snapshot = open_snapshot(folder, whole=True)
        generation = Generation(snapshot.state_folder)
        if generation.manifest.content == snapshot.manifest.content:
            break
    database.copy(snapshot.state_folder, copy)
    generation.copy_to(copy)
    VectorStore(folder).copy_to(copy)
    kept = [
        file.relative_to(folder).as_posix()
        for source in generation.manifest.sources
        for file in files_of(folder, source)
    ]
    kept += [row["file"].value for row in select(generation.store, "build/pictures")] + tagged_pictures(copy)
    for path, content in progress(
        "Copying", "files", items=({path: folder / path for path in kept} | training).items()
    ):
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, copy / path)
        else:
            (copy / path).write_bytes(content)
        make_durable(copy / path)
    generation.manifest.write(copy)
