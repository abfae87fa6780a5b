"""Where pages wait for a lane. Serve's queues have no priorities, so the waiting is done here."""

import asyncio
import heapq
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from typing import NamedTuple

from pipelines.runtimes.coroutines import Signal

Rank = tuple[int, ...]

LEAST_LOAD = 1 / 16
RECOVERY = 0.005  # Of the full load, for each page that goes well.


class DivertedError(Exception):
    """The page was taken out of the queue, and is to wait for another lane."""


class _Waiter(NamedTuple):
    rank: Rank
    arrival: int
    turn: asyncio.Future[None]
    may_skip: bool


class Gate:
    """A semaphore whose size can change, and which lets the lowest rank in first."""

    def __init__(self) -> None:
        self._size = 0
        self._load = 1.0
        self._inside = 0
        self._setbacks = 0
        self._waiting: list[_Waiter] = []
        self._arrivals = count()
        self._moved = Signal()

    @property
    def slots(self) -> int:
        return math.ceil(self._size * self._load)

    @property
    def free(self) -> int:
        return max(0, self.slots - self._inside)

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def resize(self, size: int) -> None:
        self._size = size
        self._admit()

    async def until_short_of_pages(self) -> None:
        """Until fewer wait than would fill the lane twice over."""
        while self.waiting >= 2 * self.slots:
            await self._moved.wait()

    def divert(self, most: int) -> None:
        """Of the pages that may skip this lane, those that would wait longest."""
        self._turn_away(heapq.nlargest(most, (waiter for waiter in self._waiting if waiter.may_skip)))

    def divert_all(self) -> None:
        self._turn_away(self._waiting)

    @asynccontextmanager
    async def enter(
        self, rank: Rank, overload: tuple[type[Exception], ...] = (), may_skip: bool = False
    ) -> AsyncIterator[None]:
        """An `overload` error inside halves the size for a while: once, for all who were inside together."""
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, _Waiter(rank, next(self._arrivals), turn, may_skip))
        self._admit()
        try:
            await turn
            setbacks = self._setbacks
            try:
                yield
            except overload:
                if setbacks == self._setbacks:
                    self._load, self._setbacks = max(LEAST_LOAD, self._load / 2), setbacks + 1
                raise
            self._load = min(1.0, self._load + RECOVERY)
        finally:
            if not turn.cancelled() and not turn.exception():
                self._inside -= 1
                self._admit()

    def _admit(self) -> None:
        while self._waiting and self.free:
            turn = heapq.heappop(self._waiting).turn
            if not turn.cancelled():
                self._inside += 1
                turn.set_result(None)
        self._moved.notify()

    def _turn_away(self, waiters: list[_Waiter]) -> None:
        for waiter in waiters:
            if not waiter.turn.cancelled():
                waiter.turn.set_exception(DivertedError())
        if waiters:
            self._waiting = [waiter for waiter in self._waiting if not waiter.turn.done()]
            heapq.heapify(self._waiting)
            self._moved.notify()
