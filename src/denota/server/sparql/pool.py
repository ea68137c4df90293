"""The processes that run queries, and the watch on each one's time and memory."""

import asyncio
import multiprocessing
import os
import pickle
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, Self

import psutil
from starlette.exceptions import HTTPException

from denota.api import KnowledgeBase
from denota.errors import DenotaError, InputError, KnowledgeBaseError
from denota.functions.library import Functions
from denota.kg.embeddings import has_unpublished
from denota.kg.saved.database import current_revision
from denota.server.limits import Limiter
from denota.server.options import ServerOptions
from denota.server.sparql.worker import CHUNK_BYTES, LENGTH, Job, framed, work

_WATCH_SECONDS = 0.05

Emit = Callable[[str, bytes, bool], Awaitable[None]]  # Takes the media type, some bytes, and whether more follow.
Gone = Callable[[], Awaitable[bool]]


class _Process:
    def __init__(self, process: Any, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._process, self._reader, self._writer = process, reader, writer

    @classmethod
    async def start(cls) -> Self:
        ours, theirs = socket.socketpair()
        with theirs:
            process = multiprocessing.get_context("spawn").Process(target=work, args=(theirs,), daemon=True)
            process.start()
        return cls(process, *await asyncio.open_connection(sock=ours, limit=CHUNK_BYTES))

    def send(self, message: Any) -> None:
        self._writer.write(framed(message))

    async def receive(self) -> Any:
        (length,) = LENGTH.unpack(await self._reader.readexactly(LENGTH.size))
        return pickle.loads(await self._reader.readexactly(length))

    def megabytes(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss >> 20
        return 0

    def alive(self) -> bool:
        return not self._reader.at_eof()

    def kill(self) -> None:
        self._process.kill()
        self._writer.close()


class QueryPool:
    """Processes start when they are needed, and stay."""

    def __init__(self, kb: KnowledgeBase, options: ServerOptions, model_limiter: Limiter) -> None:
        self._kb, self._options, self._model_limiter = kb, options, model_limiter
        self._limiter = Limiter(options["query_processes"])
        # Quick queries run one to a core, on the same few processes, whose caches stay warm. A slow one steps aside.
        self._cores = asyncio.Semaphore(os.cpu_count() or 1)
        self._idle: list[_Process] = []
        self._state_folder, self._projected, self._catching_up = kb.folder, -1, asyncio.Lock()

    async def warm_up(self) -> None:
        self._idle += [await _Process.start() for _ in range(min(2, self._options["query_processes"]))]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()

    async def run(self, job: Job, emit: Emit, client_gone: Gone) -> None:
        await self._catch_up()
        async with self._limiter:
            process = await self._take()
            watch = _Watch(process, self._options, client_gone, self._cores.release)
            try:
                async with watch.deadline:
                    failure = await self._converse(process, job, emit)
            except BaseException as error:
                process.kill()
                if isinstance(error, TimeoutError):
                    raise HTTPException(503, f"the query was stopped: {watch.reason}") from None
                if isinstance(error, asyncio.IncompleteReadError | ConnectionError):
                    raise InputError("the query ended the process that ran it; it may be too complex") from None
                raise
            finally:
                watch.cancel()
            # Memory that a large query freed seldom goes back to the system, and would count against the next query.
            if watch.most_megabytes > self._options["query_megabytes"] / 2:
                process.kill()
            else:
                self._idle.append(process)
        if failure:
            raise failure

    async def _catch_up(self) -> None:
        """Have every decision and embedding so far in the store. Queries that wait together share one write."""
        folder, wanted = self._kb.folder, None
        if self._state_folder == folder and not has_unpublished(folder):  # A build would not change a copy of it.
            with suppress(KnowledgeBaseError):  # It is being written, and this thread must not wait.
                wanted = current_revision(folder, patience=0)
        if wanted != (before := self._projected):
            async with self._catching_up:
                if wanted is None or self._projected == before or self._projected < wanted:
                    snapshot = await asyncio.to_thread(self._kb.snapshot, whole=True)
                    self._state_folder, self._projected = snapshot.state_folder, snapshot.manifest.projected

    async def _take(self) -> _Process:
        """A process, and a core that the caller must give back."""
        await self._cores.acquire()
        while self._idle:
            if (process := self._idle.pop()).alive():
                return process
            process.kill()
        try:
            return await _Process.start()
        except BaseException:
            self._cores.release()
            raise

    async def _converse(self, process: _Process, job: Job, emit: Emit) -> DenotaError | None:
        functions = None
        process.send((str(self._state_folder), *job))
        while True:
            match await process.receive():
                case "call", name, arguments:
                    try:
                        functions = functions or Functions(await self._model_limiter.run(self._kb.snapshot))
                        process.send(await self._model_limiter.run(partial(functions.call, name, arguments)))
                    except DenotaError as error:
                        process.send(error)
                case "error", error:
                    return error
                case kind, media_type, content:
                    await emit(media_type, content, kind == "more")
                    if kind == "last":
                        return None


class _Watch:
    """Makes `deadline` expire when a query must stop. Most queries end before the first check."""

    def __init__(
        self, process: _Process, options: ServerOptions, client_gone: Gone, free_core: Callable[[], None]
    ) -> None:
        self._process, self._options, self._client_gone, self._free_core = process, options, client_gone, free_core
        self.deadline = asyncio.timeout(options["query_seconds"])
        self.reason = f"it passed the time limit of {options['query_seconds']:g} s"
        self.most_megabytes = 0
        self._pending: Any = asyncio.get_running_loop().call_later(_WATCH_SECONDS, self._begin)

    def cancel(self) -> None:
        self._pending.cancel()
        if not isinstance(self._pending, asyncio.Task):
            self._free_core()

    def _begin(self) -> None:
        self._free_core()
        self._pending = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        limit = self._options["query_megabytes"]
        while self.most_megabytes <= limit and not await self._client_gone():
            await asyncio.sleep(_WATCH_SECONDS)
            self.most_megabytes = max(self.most_megabytes, self._process.megabytes())
        if not self.deadline.expired():
            self.reason = (
                f"it passed the memory limit of {limit} MB" if self.most_megabytes > limit else "the client left"
            )
            self.deadline.reschedule(0)
