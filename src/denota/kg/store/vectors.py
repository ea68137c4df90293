"""The numbers of every embedding, in one SQLite file, by model and by a hash of what was embedded.

An entry never changes, so the file is shared by all generations, and a build that is stopped keeps what it encoded.
"""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from denota.errors import KnowledgeBaseError
from denota.io.progress import batches

FILE_NAME = "embeddings.sqlite"
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS embeddings (model TEXT, key TEXT, vector BLOB NOT NULL, UNIQUE (model, key));
"""


class VectorStore:
    def __init__(self, folder: Path) -> None:
        self._path = folder.resolve() / FILE_NAME
        self.writable = os.access(folder, os.W_OK)

    def get(self, model: str, keys: Sequence[str]) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        with self._connection() as database:
            for batch in batches(keys, 900):
                query = f"SELECT key, vector FROM embeddings WHERE model = ? AND key IN ({','.join('?' * len(batch))})"
                found |= {key: np.frombuffer(blob, "<f2") for key, blob in database.execute(query, [model, *batch])}
        return found

    def keys(self, model: str) -> set[str]:
        with self._connection() as database:
            return {key for (key,) in database.execute("SELECT key FROM embeddings WHERE model = ?", [model])}

    def put(self, model: str, vectors: dict[str, np.ndarray]) -> None:
        if self.writable:
            rows = [(model, key, vector.astype("<f2").tobytes()) for key, vector in vectors.items()]
            with self._connection() as database, database:
                database.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?)", rows)

    def copy_to(self, folder: Path) -> None:
        with self._connection() as database, closing(sqlite3.connect(folder / FILE_NAME)) as copy:
            database.backup(copy)

    def is_whole(self) -> bool:
        with suppress(KnowledgeBaseError), self._connection() as database:
            return database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        return False

    def delete(self) -> None:
        for ending in ("", "-wal", "-shm"):
            self._path.with_name(FILE_NAME + ending).unlink(missing_ok=True)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        uri = self._path.as_uri() + ("" if self.writable else "?immutable=1")
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=60)) as database:
                if self.writable:
                    database.executescript(_SCHEMA + "PRAGMA synchronous = NORMAL;")
                yield database
        except sqlite3.Error as error:
            raise KnowledgeBaseError(f"{self._path}: {error}. If it is damaged, run `denota check`") from error
