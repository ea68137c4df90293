"""Keeping costly work in bounds: a limiter with a short queue, and jobs for what is too long for one request."""

import asyncio
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from denota.errors import DenotaError
from denota.io.progress import Step, listener, log

MAX_WAITING = 200


class Limiter:
    def __init__(self, at_once: int) -> None:
        self._free, self._room = asyncio.Semaphore(at_once), at_once + MAX_WAITING
        self._threads = ThreadPoolExecutor(at_once, "denota-server")

    async def __aenter__(self) -> None:
        if not self._room:
            raise HTTPException(429, "too many requests are waiting; try again shortly", {"Retry-After": "1"})
        self._room -= 1
        try:
            await self._free.acquire()
        except BaseException:
            self._room += 1
            raise

    async def __aexit__(self, *_: object) -> None:
        self._room += 1
        self._free.release()

    async def run[T](self, work: Callable[[], T]) -> T:
        """Do `work` on a thread, when its turn comes."""
        async with self:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)


MAX_UNFINISHED = 8
_REMEMBERED = 100


class JobStatus(BaseModel):
    id: str
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    stage: str = Field(default="Waiting for an earlier job", description="What it is doing, or why it failed.")
    done: int | None = Field(default=None, description="How much of this stage is done, where that is known.")
    total: int | None = None


Work = Callable[[JobStatus], object]


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, JobStatus] = {}
        self._one_at_a_time = threading.Lock()
        self._step: Step | None = None  # Of the job that is running.

    def start(self, work: Work) -> JobStatus:
        finished = [key for key, job in self._jobs.items() if job.state in ("done", "failed")]
        if len(self._jobs) - len(finished) >= MAX_UNFINISHED:
            raise HTTPException(429, f"{MAX_UNFINISHED} jobs are unfinished; try again later", {"Retry-After": "5"})
        for key in finished[:-_REMEMBERED]:
            del self._jobs[key]
        job = JobStatus(id=secrets.token_hex(8))
        self._jobs[job.id] = job
        # A daemon, so that Ctrl-C need not wait for it. Its only write is all or nothing.
        threading.Thread(target=self._run, args=(job, work), daemon=True).start()
        return job

    def status(self, key: str) -> JobStatus:
        if key not in self._jobs:
            raise HTTPException(404, "no such job")
        job = self._jobs[key]
        if job.state == "running" and (step := self._step):
            return job.model_copy(update=step._asdict())
        return job

    def _note(self, step: Step | None) -> None:
        self._step = step

    def _run(self, job: JobStatus, work: Work) -> None:
        listener.set(self._note)
        with self._one_at_a_time:
            self._step = None
            job.state, job.stage = "running", "Starting"
            try:
                work(job)
                job.stage, job.state = "Saved", "done"
            except Exception as error:
                if not isinstance(error, DenotaError):
                    log.exception("A job failed")
                job.stage = str(error) if isinstance(error, DenotaError) else "an internal error; see the server's log"
                job.state = "failed"
