"""Taking turns at costly work, so that a crowd waits in a short queue or is refused, and memory stays flat."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.exceptions import HTTPException

T = TypeVar("T")
MAX_WAITING = 200


class Turns:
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

    async def run(self, work: Callable[[], T]) -> T:
        """Do `work` on a thread, when its turn comes."""
        async with self:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
