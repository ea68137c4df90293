"""SELECT queries to a SPARQL endpoint. An answer that was cut short is asked for again in parts, and never used."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import Any, cast
from urllib.error import HTTPError

from pyoxigraph import Literal, NamedNode
from SPARQLWrapper import JSON, POST, SPARQLWrapper
from SPARQLWrapper.SPARQLExceptions import SPARQLWrapperException

from denota.errors import ServiceError
from denota.io.progress import progress
from denota.queries import Pattern, Value, bind
from denota.remote.service import (
    AGENT,
    TIMEOUT,
    Journal,
    Refused,
    Service,
    Unavailable,
    brief,
    check_status,
    require_url,
)

Row = dict[str, dict[str, str]]  # As in SPARQL's JSON results.

LARGEST_BATCH = 512  # Virtuoso's time to compile a list grows with the square of its length.
MAX_ANSWER_BYTES = 256 * 2**20
_SHARES = 0x1000  # The most parts that one item's answer is asked for in.
_GROWTH = 1.15  # Of the batch, after each whole answer.
_TOO_MUCH = re.compile(r"timed? ?out|execution time|S1T00|SR353", re.IGNORECASE)


class Cut(Exception):
    """The endpoint gave part of the answer, or gave up on it."""


class Endpoint:
    def __init__(self, url: str, journal: Journal, graph: str | None = None) -> None:
        self.url, self._journal, self._service = require_url(url), journal, Service()
        self._client = SPARQLWrapper(url, returnFormat=JSON, defaultGraph=graph, agent=AGENT)
        self._client.setMethod(POST)
        self._client.setOnlyConneg(True)
        self._client.setTimeout(TIMEOUT)

    def select(self, query: str, /, **values: Value) -> list[Row]:
        """The rows of a query that cannot be split."""
        text = bind(query, **values)
        if self._journal.unanswered(text, [""]):
            try:
                self._journal.put(text, {"": self._rows(text)})
            except Cut as cut:
                raise ServiceError(f"{self.url} gave no whole answer: {cut}") from None
        return self._journal.get(text, "")

    def select_for(
        self, query: str, items: Iterable[str], written: Callable[[str], Value] = NamedNode, /, **values: Value
    ) -> Iterator[Row]:
        """The rows for many items, which fill the query's `$items` slot a batch at a time and come back as `?item`."""

        def text(batch: list[str], share: range) -> str:
            bounds = {"low": Literal(f"{share.start:03x}"), "high": Literal(f"{share.stop - 1:03x}g")}
            only = Pattern(bind("remote/share", **bounds) if len(share) < _SHARES else "")
            return bind(query, items=list(map(written, batch)), share=only, **values)  # type: ignore[arg-type]

        question, ordered = text(["urn:any"], range(_SHARES)), sorted(set(items))
        waiting, size, at = self._journal.unanswered(question, ordered), float(LARGEST_BATCH), 0
        with progress("Asking the endpoint", "items", len(waiting)) as bar:
            while batch := waiting[at : at + int(size)]:
                try:
                    rows = self._rows(text(batch, range(_SHARES))) if batch[1:] else self._in_shares(text, batch[0])
                except Cut:
                    size = len(batch) // 2
                    continue
                answers: dict[str, list[Row]] = {item: [] for item in batch}
                for row in sorted(rows, key=lambda row: json.dumps(row, sort_keys=True)):
                    if "item" in row:  # Some stores give one empty row for a count of nothing.
                        answers.get(row["item"]["value"], answers[batch[0]]).append(row)
                self._journal.put(question, answers)
                bar.update(len(batch))
                at, size = at + len(batch), min(size * _GROWTH, LARGEST_BATCH)
        for item in ordered:
            yield from self._journal.get(question, item)

    def _in_shares(self, text: Callable[[list[str], range], str], item: str) -> list[Row]:
        rows, shares = [], [range(_SHARES)]
        while shares:
            share = shares.pop()
            try:
                rows += self._rows(text([item], share))
            except Cut as cut:
                if len(share) == 1:
                    raise ServiceError(f"{self.url} gave no whole answer about {item}, even in parts: {cut}") from None
                shares += [share[: len(share) // 2], share[len(share) // 2 :]]
        return rows

    def _rows(self, query: str) -> list[Row]:
        self._client.setQuery(query)
        return self._service.ask(self.url, self._attempt)

    def _attempt(self) -> list[Row]:
        with self._response() as response:
            status, headers, body = response.status, response.headers, response.read(MAX_ANSWER_BYTES)
            if response.url != self.url:  # A redirected POST arrives without its query.
                raise Refused(f"{self.url} has moved to {brief(response.url)}")
        said = body[:300].decode(errors="replace")
        gave_up = status in (413, 504) or (status in (429, 500) and _TOO_MUCH.search(said))
        if gave_up and "Retry-After" not in headers:
            raise Cut(f"HTTP {status}: {brief(said)}")
        check_status(self.url, status, headers, said)
        if status == 206 or headers.get("X-SQL-State", "00000") != "00000":
            raise Cut(brief(headers.get("X-SQL-Message") or "the answer was marked as partial"))
        return _whole_rows(body, headers)

    def _response(self) -> Any:
        """Whatever its status. SPARQLWrapper raises an error for most, and has read the body of some."""
        try:
            return self._client.query().response
        except TimeoutError:
            raise Cut(f"it took more than {TIMEOUT} s") from None
        except SPARQLWrapperException as error:
            failure = cast(HTTPError, error.__context__)
            said = str(error).partition("Response:")[2].strip().removeprefix("b")[1:-1].replace("\\n", " ")
            return HTTPError(failure.url, failure.code, "", failure.headers, BytesIO(said.encode()))
        except HTTPError as error:
            return error


def _whole_rows(body: bytes, headers: Any) -> list[Row]:
    try:
        answer = json.loads(body)
        rows = answer["results"]["bindings"]
        if not all(isinstance(term["value"], str) for row in rows for term in row.values()):
            raise ValueError
        cap = int(headers.get("X-SPARQL-MaxRows") or len(rows) + 1)
        total = int(answer.get("meta", {}).get("result-size-total", 0))  # QLever's.
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if isinstance(error, ValueError) and re.match(rb'\s*\{\s*"head"', body):
            raise Cut("the answer broke off") from None
        raise Unavailable("the answer is not SPARQL's JSON") from None
    # A round number of rows may be a cap that no header tells of.
    if len(rows) >= cap or len(rows) < total or (rows and len(rows) % 100 == 0):
        raise Cut(f"it stopped at {len(rows):,} rows")
    return rows
