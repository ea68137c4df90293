"""Verifying a knowledge base's folder, and repairing what its sources allow."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pyoxigraph import NamedNode, Store

from denota.errors import DenotaError, KnowledgeBaseError
from denota.io.progress import counted, log, progress
from denota.kg.build import building, ingest_of, pictures_of
from denota.kg.iris import DN
from denota.kg.making import Made, make
from denota.kg.opening import open_snapshot
from denota.kg.saved import collections, database, format_1
from denota.kg.saved.merging import merge
from denota.kg.saved.saving import tagged_pictures
from denota.kg.sources import archive
from denota.kg.sources.ingest import is_picture_of
from denota.kg.store import trained
from denota.kg.store.generations import Generation, switch_lock
from denota.kg.store.graphs import graph_triples, user_graphs
from denota.kg.store.manifest import FORMAT, Manifest, Source
from denota.kg.store.vectors import VectorStore

_TABLES = ("collections", "attachments", "rows", "decisions")


@dataclass(frozen=True)
class Finding:
    problem: str
    is_repaired: bool

    def __str__(self) -> str:
        return f"{'Repaired' if self.is_repaired else 'Not repaired'}: {self.problem}"


def check(folder: Path) -> list[Finding]:
    """Nothing in a read-only folder is repaired."""
    checker = _Checker(folder)
    findings = list(checker.store_of_format_1())
    if all(finding.is_repaired for finding in findings):
        with building(folder) if checker.may_write else nullcontext():
            parts = (checker.saved_work, checker.sources, checker.store, checker.pictures, checker.training)
            findings += [finding for part in parts for finding in part()]
            if checker.may_write and checker.is_sound:
                with switch_lock(folder):  # The store may be of another moment than the saved work.
                    replace(Manifest.read(folder), projected=0).write(folder)
                open_snapshot(folder, whole=True)
    return findings


class _Checker:
    def __init__(self, folder: Path) -> None:
        self._folder, self._manifest = folder, Manifest.read(folder)
        self.may_write, self.is_sound, self._has_sources = os.access(folder, os.W_OK), True, True

    def store_of_format_1(self) -> Iterator[Finding]:
        """Only its store has the saved work, so another generation in a torn copy is better than a rebuild."""
        generations = self._folder / "generations"
        if self._manifest.format < FORMAT and not _is_readable(generations / self._manifest.generation / "store"):
            stores = sorted((marker.parent for marker in generations.glob("*/published")), key=os.path.getmtime)
            other = next((path.name for path in reversed(stores) if _is_readable(path / "store")), None)
            if other and self.may_write:
                (generations / other / "in-use").touch()
                replace(self._manifest, generation=other, content=os.urandom(8).hex()).write(self._folder)
            yield Finding("the store is damaged; the latest decisions may be lost", bool(other and self.may_write))

    def saved_work(self) -> Iterator[Finding]:
        file = self._folder / database.FILE_NAME
        if Manifest.read(self._folder).format < FORMAT or _is_whole(self._folder):
            return
        if not self.may_write:
            yield Finding(f"{file.name} is missing or damaged", False)
            return
        damaged = file.with_name(f"{file.name}.{os.urandom(4).hex()}.damaged")
        with suppress(FileNotFoundError):
            file.rename(damaged)
        database.create(self._folder)
        _salvage(damaged, self._folder)
        self._salvage_from_store()
        kept = f", and the file itself as {damaged.name}" * damaged.exists()
        yield Finding(
            f"{file.name} was missing or damaged. What could be read is kept{kept}; look through your lists", False
        )

    def _salvage_from_store(self) -> None:
        """It shows the decisions that stood at the last query. They come back undated."""
        with suppress(KnowledgeBaseError, OSError, RuntimeError):
            generation = Generation(self._folder)
            graphs = {graph: graph_triples(generation.store, graph) for graph in user_graphs(generation.store)}
            found = list(format_1.unpacked(graphs))
            with database.reading(self._folder) as saved:
                for packed in found:
                    if here := collections.find(saved, packed.collection.kind, packed.collection.name):
                        known = {decision.item.key for decision in collections.history(saved, here).decisions}
                        packed.decisions = [decision for decision in packed.decisions if decision.item.key not in known]
            merge(self._folder, found)

    def sources(self) -> Iterator[Finding]:
        for source in progress("Checking sources", "sources", items=self._manifest.sources):
            if not self._is_kept_whole(source):
                self._read_again(source)
                is_whole = self._is_kept_whole(source)
                self._has_sources &= is_whole
                advice = f"; run `denota remove {self._folder} --source {source.id}`, and add it again" * (not is_whole)
                yield Finding(f"the kept copy of {source.name} is damaged{advice}", is_whole)

    def store(self) -> Iterator[Finding]:
        log.info("Checking the store")
        vectors, manifest = VectorStore(self._folder), Manifest.read(self._folder)
        problems = ["the embeddings are damaged"] * (not vectors.is_whole())
        if problems and self.may_write:
            vectors.delete()
        path = self._folder / "generations" / manifest.generation
        is_current = _is_readable(path / "store") and (path / "in-use").exists()
        # A writer may have moved on while this one was being read.
        problems += ["the store is damaged"] * (not is_current and Manifest.read(self._folder) == manifest)
        can_repair = self.may_write and self._has_sources
        if problems and can_repair:
            make(self._folder, Manifest(settings=manifest.settings, sources=manifest.sources), Made(), afresh=True)
        self.is_sound = can_repair or not problems
        yield from (Finding(problem, can_repair) for problem in problems)

    def pictures(self) -> Iterator[Finding]:
        if not self.is_sound:
            return
        own, folder = pictures_of(Generation(self._folder)), self._folder
        tagged = {folder / file for file in tagged_pictures(folder)} if _is_whole(folder) else set()
        if bad := [
            file
            for file in progress("Checking pictures", "pictures", items=sorted(own | tagged))
            if not _is_right(file)
        ]:
            for file in bad if self.may_write else ():
                file.unlink(missing_ok=True)
            for source in self._manifest.sources if not own.isdisjoint(bad) else ():
                if archive.is_whole(folder, source) and any(archive.copy_lines(folder, source, str(DN.file).encode())):
                    self._read_again(source)
            lost = [file for file in bad if not _is_right(file)]
            yield from [Finding(f"{counted(len(bad) - len(lost), 'picture')} missing or damaged", True)] * (lost != bad)
            yield from (Finding(f"{file} is missing or damaged; add or tag its original again", False) for file in lost)

    def training(self) -> Iterator[Finding]:
        try:
            with trained.files_in_use(self._folder):
                pass
        except (KnowledgeBaseError, FileNotFoundError) as error:
            yield Finding(f"the training is damaged ({error}); run `denota train --reset`", False)

    def _is_kept_whole(self, source: Source) -> bool:
        return archive.is_whole(self._folder, source) and all(map(Path.exists, archive.files_of(self._folder, source)))

    def _read_again(self, source: Source) -> None:
        """If its file is still there and the same, this writes the same copy and pictures."""
        if self.may_write and (file := source.file_beside(self._folder)):
            ingest = replace(ingest_of(file, self._folder, self._manifest.settings), id_scope=source.id_scope)
            with suppress(DenotaError):
                read = archive.ingest_source(ingest, [])
                if source.without:
                    archive.without_entities(self._folder, read, set(map(NamedNode, source.without)))


def _is_readable(store: Path) -> bool:
    """RocksDB checks each block that it reads."""
    with suppress(OSError, RuntimeError):
        opened = Store.read_only(str(store))
        for _ in progress("Checking the store", "triples", items=opened):
            pass
        return True
    return False


def _is_whole(folder: Path) -> bool:
    with suppress(KnowledgeBaseError), database.reading(folder) as saved:
        tables = {name for (name,) in saved.execute("SELECT name FROM sqlite_schema")}
        return tables.issuperset(_TABLES) and saved.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return False


def _is_right(picture: Path) -> bool:
    return picture.is_file() and is_picture_of(picture.stem, picture.read_bytes())


def _salvage(damaged: Path, folder: Path) -> None:
    """Each table is read from both ends, as far as it goes."""
    with (
        database.writing(folder) as saved,
        suppress(sqlite3.DatabaseError),
        closing(sqlite3.connect(f"{damaged.absolute().as_uri()}?mode=ro", uri=True)) as source,
    ):
        source.execute("PRAGMA writable_schema = ON")  # Then SQLite reads a file that is shorter than its header says.
        for table, order in ((table, order) for table in _TABLES for order in ("ASC", "DESC")):
            with suppress(sqlite3.DatabaseError):
                for row in source.execute(f"SELECT * FROM {table} NOT INDEXED ORDER BY rowid {order}"):
                    with suppress(sqlite3.IntegrityError):
                        saved.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
