"""Keeps load within bounds by refusing quickly. All of it runs on the event loop, and so needs no locks."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from cluster.errors import BusyError
from pipelines.flow.niceness import ANSWERING, yield_to_others

Result = TypeVar("Result")


class ConcurrencyLimiter:
    """One kind of work. It has threads of its own, so it cannot starve another, and those who wait hold none."""

    def __init__(self, what: str, at_once: int, queued: int = 0) -> None:
        self._what, self._room, self._present = what, at_once + queued, 0
        self._turns = asyncio.Semaphore(at_once)
        self._threads = ThreadPoolExecutor(at_once, initializer=yield_to_others, initargs=(ANSWERING,))

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if self._present >= self._room:
            raise BusyError(f"the service has as many {self._what} as it takes ({self._room}); try again shortly")
        self._present += 1
        try:
            async with self._turns:
                yield
        finally:
            self._present -= 1

    async def run(self, work: Callable[[], Result]) -> Result:
        """For the holder of a turn."""
        return await asyncio.wrap_future(self._threads.submit(work))

    async def take(self, work: Callable[[], Result]) -> Result:
        async with self.turn():
            return await self.run(work)


class Rate:
    """Each caller may use up a minute's requests at once, and earns them back evenly."""

    def __init__(self, per_minute: int | None) -> None:
        self._per_minute = per_minute
        self._repaid_at: dict[str, float] = {}

    def spend(self, caller: str) -> None:
        if self._per_minute is None:
            return
        now = time.monotonic()
        owed_s = max(self._repaid_at.get(caller, now) - now, 0) + 60 / self._per_minute
        if owed_s > 60:
            message = f"this key may make {self._per_minute:,} requests a minute; try again shortly"
            raise BusyError(message, math.ceil(owed_s - 60))
        self._repaid_at[caller] = now + owed_s
