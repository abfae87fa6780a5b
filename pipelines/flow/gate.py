"""Where pages wait for a lane. Serve's queues have no priorities, so the waiting is done here."""

import asyncio
import heapq
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

Rank = tuple[int, ...]

LEAST_LOAD = 1 / 16
RECOVERY = 0.005  # Of the full load, for each page that goes well.


class Gate:
    """A semaphore whose size can change, and which lets the lowest rank in first."""

    def __init__(self) -> None:
        self._size = 0
        self._load = 1.0
        self._inside = 0
        self._setbacks = 0
        self._waiting: list[tuple[Rank, int, asyncio.Future[None]]] = []
        self._arrivals = count()

    def resize(self, size: int) -> None:
        self._size = size
        self._admit()

    @asynccontextmanager
    async def enter(self, rank: Rank, overload: tuple[type[Exception], ...] = ()) -> AsyncIterator[None]:
        """An `overload` error inside halves the size for a while: once, for all who were inside together."""
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (rank, next(self._arrivals), turn))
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
            if not turn.cancelled():
                self._inside -= 1
                self._admit()

    def _admit(self) -> None:
        while self._waiting and self._inside < math.ceil(self._size * self._load):
            *_, turn = heapq.heappop(self._waiting)
            if not turn.cancelled():
                self._inside += 1
                turn.set_result(None)
