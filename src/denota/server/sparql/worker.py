"""A process that runs queries, one at a time. Oxigraph cannot be interrupted, but a process can be killed.

It holds the store and nothing else. Calls of `dn:` functions go back to the server, where the models are.
"""

import multiprocessing
import os
import pickle
import signal
import socket
import struct
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import mimeparse
from pyoxigraph import NamedNode, QueryResultsFormat, QueryTriples, RdfFormat

from denota.errors import DenotaError, InputError
from denota.functions import Execution
from denota.kg.store.generations import Generation
from denota.kg.store.manifest import FILE_NAME
from denota.queries.checks import refuse_service

LENGTH = struct.Struct("!I")
# An answer up to this size is sent whole, so a failure on the way still gets its own status.
CHUNK_BYTES = 2**20
_TIDY_SECONDS = 60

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


def work(channel: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the server ends this one.
    worker = _Worker(channel)
    threading.Thread(target=worker.keep_house, daemon=True).start()
    with suppress(ConnectionError):
        worker.serve()


class _Worker:
    def __init__(self, channel: socket.socket) -> None:
        channel.setblocking(True)
        self._folder, self._channel, self._incoming = "", channel, channel.makefile("rb")
        self._open: tuple[object, Generation] | None = None
        self._pending = bytearray()

    def serve(self) -> None:
        while True:
            self._folder, *job = self._receive()
            try:
                self._answer(Job(*job))
            except DenotaError as error:
                self._send("error", error)

    def keep_house(self) -> None:
        """Let an old generation be deleted, and leave no runaway query behind if the server is killed."""
        while (parent := multiprocessing.parent_process()) and parent.is_alive():
            parent.join(_TIDY_SECONDS)
            if (opened := self._open) and opened[0] != self._stamp():
                self._open = None
        os._exit(1)

    def _answer(self, job: Job) -> None:
        refuse_service(job.query, job.base_iri)
        generation = self._generation()
        self._execution = Execution(generation.store, job.query, self._call, base_iri=job.base_iri, **_dataset(job))
        self._pending.clear()
        try:
            with self._execution as results:
                self._media_type, format = _negotiate(job.accept, isinstance(results, QueryTriples))
                try:
                    results.serialize(self, format)  # type: ignore[arg-type]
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

    def _generation(self) -> Generation:
        stamp, opened = self._stamp(), self._open
        if opened is None or opened[0] != stamp:
            self._open = opened = stamp, Generation(Path(self._folder))
        return opened[1]

    def _stamp(self) -> object:
        """Every write replaces the manifest with a new file."""
        with suppress(OSError):  # Opening the generation will say what is wrong.
            status = Path(self._folder, FILE_NAME).stat()
            return status.st_ino, status.st_mtime_ns
        return None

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
