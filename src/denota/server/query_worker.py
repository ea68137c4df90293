"""A process that runs queries, one at a time. Oxigraph cannot be interrupted, but a process can be killed.

It holds the store and nothing else. Calls of `dn:` functions go back to the server, where the models are.
"""

import multiprocessing
import os
import pickle
import select
import signal
import socket
import struct
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import mimeparse
from pyoxigraph import NamedNode, QueryResultsFormat, QueryTriples, RdfFormat, Store

from denota.errors import DenotaError, InputError
from denota.kg.generations import Generation
from denota.kg.manifest import FILE_NAME
from denota.sparql import Execution
from denota.sparql.checks import refuse_service

LENGTH = struct.Struct("!I")
# An answer up to this size is sent whole, so a failure on the way still gets its own status.
CHUNK_BYTES = 2**20
_IDLE_SECONDS = 60

# The first is the default.
_TABLES = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
    "application/json": QueryResultsFormat.JSON,
    "application/xml": QueryResultsFormat.XML,
}
_GRAPHS = {
    "text/turtle": RdfFormat.TURTLE,
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/rdf+xml": RdfFormat.RDF_XML,
    "application/ld+json": RdfFormat.JSON_LD,
    "application/n-quads": RdfFormat.N_QUADS,
    "application/trig": RdfFormat.TRIG,
    "application/json": RdfFormat.JSON_LD,
    "application/xml": RdfFormat.RDF_XML,
}


class Job(NamedTuple):
    query: str
    accept: str
    base_iri: str
    default_graphs: list[str]
    named_graphs: list[str]


class NotAcceptable(DenotaError):
    pass


def framed(*message: Any) -> bytes:
    """Only the server and its own children hold the socket that this crosses."""
    content = pickle.dumps(message)
    return LENGTH.pack(len(content)) + content


def work(folder: Path, channel: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the server ends this one.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(ConnectionError):
        _Worker(folder, channel).serve()


class _Worker:
    def __init__(self, folder: Path, channel: socket.socket) -> None:
        channel.setblocking(True)
        self._folder, self._channel, self._incoming = folder, channel, channel.makefile("rb")
        self._manifest_file = folder / FILE_NAME
        self._open: tuple[bytes, Generation] | None = None
        self._pending = bytearray()

    def serve(self) -> None:
        while True:
            if not select.select([self._channel], [], [], _IDLE_SECONDS)[0]:
                self._open = None  # An old generation cannot be deleted while it is open.
            job = self._receive()
            try:
                self._answer(job)
            except DenotaError as error:
                self._send("error", error)

    def _answer(self, job: Job) -> None:
        refuse_service(job.query, job.base_iri)
        self._execution = Execution(self._store(), job.query, self._call, base_iri=job.base_iri, **_dataset(job))
        self._pending.clear()
        try:
            with self._execution as results:
                self._media_type, format = _negotiate(job.accept, isinstance(results, QueryTriples))
                try:
                    results.serialize(self, format)  # type: ignore[call-overload]
                except OSError as error:
                    raise InputError(f"the results cannot be written as {self._media_type}: {error}") from error
        finally:
            del self._execution
        self._send("last", self._media_type, bytes(self._pending))

    def write(self, content: bytes) -> int:
        self._pending += content
        if len(self._pending) >= CHUNK_BYTES:
            self._execution.check()
            self._send("more", self._media_type, bytes(self._pending))
            self._pending.clear()
        return len(content)

    def flush(self) -> None:
        """Oxigraph asks for this, but `write` decides when to send."""

    def _store(self) -> Store:
        manifest = self._manifest_file.read_bytes()
        if self._open is None or self._open[0] != manifest:
            self._open = manifest, Generation(self._folder)
        return self._open[1].store

    def _call(self, name: str, arguments: tuple[Any, ...]) -> Any:
        self._send("call", name, arguments)
        return self._receive()

    def _send(self, *message: Any) -> None:
        self._channel.sendall(framed(*message))

    def _receive(self) -> Any:
        if not (length := self._incoming.read(LENGTH.size)):
            raise ConnectionError
        (message,) = pickle.loads(self._incoming.read(*LENGTH.unpack(length)))
        if isinstance(message, DenotaError):
            raise message
        return message


def _dataset(job: Job) -> dict[str, list[NamedNode]]:
    """The protocol's dataset replaces the query's as a whole."""
    if not (job.default_graphs or job.named_graphs):
        return {}
    try:
        graphs = {"default_graph": job.default_graphs, "named_graphs": job.named_graphs}
        return {part: list(map(NamedNode, dict.fromkeys(iris))) for part, iris in graphs.items()}
    except ValueError as error:
        raise InputError(f"a graph's name is not an IRI: {error}") from error


@lru_cache(64)
def _negotiate(accept: str, triples: bool) -> tuple[str, Any]:
    formats = _GRAPHS if triples else _TABLES
    with suppress(ValueError):
        if media_type := mimeparse.best_match(list(reversed(formats)), accept or "*/*"):
            return media_type, formats[media_type]
    raise NotAcceptable(f"the results of this query come as {', '.join(formats)}")


def _end_with_parent() -> None:
    """A killed server must not leave a runaway query behind."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
