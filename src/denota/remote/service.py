"""Asking a service: retries, and a journal of its answers from which an interrupted job can go on."""

import json
import re
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPException
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from xxhash import xxh3_128_hexdigest

from denota.errors import InputError, ServiceError
from denota.io.files import cache_folder, exclusive
from denota.io.progress import log

AGENT = f"denota/{version('denota')} (entity linker)"
TIMEOUT = 130  # Seconds of silence. DBpedia's endpoint gives a query 120.
TRIES = 5
FIRST_WAIT = 1.0  # Seconds, doubled for each further try.
LONGEST_WAIT = 600
INTERVAL = 0.05  # The least time from one request to the next.
# Some services throttle with 403.
_PASSING = frozenset({403, 408, 429, 500, 502, 503, 504})


class Unavailable(Exception):
    """A failure that may pass."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(ServiceError):
    """An answer that asking again would not change."""


class Service:
    def __init__(self) -> None:
        self.session = requests.Session()
        self.session.headers["User-Agent"] = AGENT
        self._asked = 0.0

    def ask[T](self, url: str, attempt: Callable[[], T]) -> T:
        """What `attempt` gives, once it does without a failure that may pass."""
        for tried in range(1, TRIES + 1):
            time.sleep(max(0, self._asked + INTERVAL - time.monotonic()))
            self._asked = time.monotonic()
            try:
                return attempt()
            except (Unavailable, HTTPException, OSError) as error:
                reason, wait = _reason(error), max(getattr(error, "retry_after", 0), FIRST_WAIT * 2 ** (tried - 1))
            if wait > LONGEST_WAIT:
                raise ServiceError(f"{url} failed ({reason}), and asks to be left alone for {wait / 60:.0f} minutes")
            if tried < TRIES:
                log.warning("%s failed (%s); trying again in %.0f s", url, reason, wait)
                time.sleep(wait)
        raise ServiceError(f"{url} failed {TRIES} times: {reason}")


def require_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch("[!-~]+", url):
        raise InputError(f"{url!r} is not an http or https URL")
    if parts.username is not None:
        raise InputError(f"the URL of {parts.hostname} has a user name in it, and denota does not log in to services")
    return url


def check_status(url: str, status: int, headers: Any, said: str = "") -> None:
    if status < 300:
        return
    if status < 400:
        raise Refused(f"{url} has moved to {brief(headers.get('Location', 'another address'))}")
    # An error page in HTML seldom says more than its status.
    reason = f"HTTP {status}" + (f": {brief(said)}" if said.strip() and "<html" not in said.lower() else "")
    if status not in _PASSING:
        raise Refused(f"{url} answered {reason}")
    try:
        raise Unavailable(reason, urllib3.Retry().parse_retry_after(headers.get("Retry-After", "0")))
    except urllib3.exceptions.InvalidHeader:
        raise Unavailable(reason) from None


def brief(said: str) -> str:
    """A service's words as one short line, with nothing that could drive a terminal."""
    return "".join(filter(str.isprintable, " ".join(said.split())))[:200]


def _reason(error: BaseException) -> str:
    """The first cause: the HTTP libraries wrap it in several layers."""
    while not isinstance(error, Unavailable) and (cause := error.__cause__ or error.__context__):
        error = cause
    return brief(getattr(error, "strerror", None) or str(error) or type(error).__name__)


KEPT_SECONDS = 7 * 24 * 3600


class Journal:
    """Whole answers only, each to one question about one item. `folder` is for the job's other files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = sqlite3.connect(folder / "answers.sqlite", isolation_level="DEFERRED")
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT, time REAL)"
        )
        with self._database:
            self._database.execute("DELETE FROM answers WHERE time < ?", [time.time() - KEPT_SECONDS])

    def get(self, question: str, item: str) -> Any:
        """The answer, or None if there is none yet."""
        found = self._database.execute("SELECT answer FROM answers WHERE key = ?", [_key(question, item)]).fetchone()
        return found and json.loads(found[0])

    def unanswered(self, question: str, items: Iterable[str]) -> list[str]:
        return [item for item in items if self.get(question, item) is None]

    def put(self, question: str, answers: Mapping[str, Any]) -> None:
        rows = ((_key(question, item), json.dumps(answer), time.time()) for item, answer in answers.items())
        with self._database:
            self._database.executemany("REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def is_empty(self) -> bool:
        return self._database.execute("SELECT 1 FROM answers").fetchone() is None

    def close(self) -> None:
        self._database.close()


@contextmanager
def journal_of(*job: str) -> Iterator[Journal]:
    """The journal of a job. It is deleted once the job is done, so that a later one sees the service as it is then."""
    folder = unfinished_folder() / _key(*job)
    with exclusive(folder.with_suffix(".lock"), "asking the same service"):
        folder.mkdir(mode=0o700, exist_ok=True)
        journal, resumable = Journal(folder), False
        try:
            if not journal.is_empty():
                log.info("Going on from the answers of an earlier try")
            yield journal
        except BaseException as error:
            # After "nothing was found", the user may put right what the service holds.
            resumable = not isinstance(error, InputError) and not journal.is_empty()
            if resumable and isinstance(error, ServiceError):
                log.warning("The answers so far are kept, and the same command goes on from them")
            raise
        finally:
            journal.close()
            if not resumable:
                shutil.rmtree(folder)


def unfinished_folder() -> Path:
    return cache_folder() / "unfinished"


def _key(*parts: str) -> str:
    return xxh3_128_hexdigest(json.dumps(parts).encode())
