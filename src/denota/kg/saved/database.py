"""`saved.sqlite`. Every write raises its revision and stamps what it changed, so that the store can catch up."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from denota.errors import KnowledgeBaseError

FILE_NAME = "saved.sqlite"
type Database = sqlite3.Connection

# It keeps SQLite's default journal, since a read-only folder can't be read safely with a write-ahead log.
_SCHEMA = """
CREATE TABLE collections (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, details TEXT NOT NULL, revision INTEGER NOT NULL,
    UNIQUE (kind, name)
);
CREATE TABLE attachments (
    collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE, role TEXT NOT NULL, content BLOB NOT NULL,
    UNIQUE (collection, role)
);
CREATE TABLE rows (
    collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE, position INTEGER NOT NULL,
    key TEXT NOT NULL, variant TEXT NOT NULL, entity TEXT, picture TEXT, precedent TEXT, revision INTEGER,
    item TEXT NOT NULL, result TEXT NOT NULL, unaided TEXT,
    UNIQUE (collection, position)
);
CREATE INDEX rows_by_key ON rows (collection, key, variant);
CREATE INDEX rows_by_entity ON rows (entity, collection) WHERE entity NOT NULL;
CREATE INDEX rows_by_picture ON rows (picture) WHERE picture NOT NULL;
CREATE INDEX rows_by_precedent ON rows (precedent) WHERE precedent NOT NULL;
CREATE INDEX rows_by_revision ON rows (revision) WHERE revision NOT NULL;
CREATE TABLE decisions (
    collection INTEGER NOT NULL REFERENCES collections ON DELETE CASCADE, id TEXT NOT NULL,
    key TEXT NOT NULL, variant TEXT NOT NULL, entity TEXT, time TEXT NOT NULL, revision INTEGER NOT NULL,
    decision TEXT NOT NULL,
    UNIQUE (collection, id)
);
CREATE INDEX decisions_by_key ON decisions (collection, key, variant);
CREATE INDEX decisions_by_entity ON decisions (entity, collection) WHERE entity NOT NULL;
CREATE INDEX decisions_by_time ON decisions (collection, time);
CREATE INDEX decisions_by_revision ON decisions (revision);
"""


def create(folder: Path) -> None:
    """An empty database, in place of any other."""
    for name in (FILE_NAME, f"{FILE_NAME}-journal"):
        (folder / name).unlink(missing_ok=True)
    with _connection(folder, "rwc") as database:
        database.executescript(f"BEGIN; {_SCHEMA} COMMIT;")


@contextmanager
def reading(folder: Path) -> Iterator[Database]:
    """One state throughout. Writers wait for it to end, so fetch, and do the work outside."""
    with _connection(folder) as database:
        database.execute("BEGIN")
        yield database


@contextmanager
def writing(folder: Path) -> Iterator[Database]:
    """All or nothing."""
    if not os.access(folder, os.W_OK):
        raise KnowledgeBaseError(f"{folder} is read-only")
    with _connection(folder) as database:
        # What is deleted is overwritten, as it may be private.
        database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_spill = OFF")
        database.execute("BEGIN IMMEDIATE")
        database.execute(f"PRAGMA user_version = {revision(database) + 1}")
        yield database
        database.execute("COMMIT" if database.total_changes else "ROLLBACK")


def revision(database: Database) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def current_revision(folder: Path, patience: float = 60) -> int:
    with _connection(folder, patience=patience) as database:
        return revision(database)


def fingerprint(folder: Path) -> str:
    """Of its present state. Two copies that have gone different ways may have one revision."""
    return f"{current_revision(folder)}.{(folder / FILE_NAME).stat().st_mtime_ns}"


def copy(folder: Path, target: Path) -> None:
    with _connection(folder) as database, _connection(target, "rwc") as copied:
        database.backup(copied)


def timestamp(after: str = "") -> str:
    """Now, as text that sorts. It is later than `after` even if a clock was wrong."""
    time = datetime.now(UTC)
    if after:
        time = max(time, datetime.fromisoformat(after) + timedelta(microseconds=1))
    return as_timestamp(time)


def as_timestamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="microseconds")


@contextmanager
def _connection(folder: Path, mode: str = "rw", patience: float = 60) -> Iterator[Database]:
    path = folder.absolute() / FILE_NAME
    try:
        # SQLite opens a file that it may not write for reading, also in the mode `rw`.
        with closing(
            sqlite3.connect(f"{path.as_uri()}?mode={mode}", timeout=patience, uri=True, autocommit=True)
        ) as database:
            yield database
    except sqlite3.DatabaseError as error:
        is_passing = error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_BUSY", "SQLITE_IOERR", "SQLITE_READ"))
        raise KnowledgeBaseError(
            f"{path}: {error}" + f"; run `denota check --kb {folder}`" * (not is_passing)
        ) from error
