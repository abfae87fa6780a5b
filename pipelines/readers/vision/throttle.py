"""Limits the requests that run at once, after an engine has run out of memory."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from pipelines.readers.vision.engine import EngineOutOfMemoryError

T = TypeVar("T")

_SUCCESSES_A_STEP = 16  # Before one more request is let in.
_PAUSES_ALONE = (1, 4, 16, 64)  # In units of `pause_s`, after each failure with nothing else running.

log = logging.getLogger(__name__)


class Throttle:
    """Halves its limit at a failure, and raises it by one at a time."""

    def __init__(self, pause_s: float = 0.25) -> None:
        self.limit: int | None = None
        self._pause_s = pause_s
        self._running = self._successes = self._cuts = 0
        self._peak = 0  # The most that have run at once since the last cut.
        self._changed = asyncio.Event()

    async def run(self, request: Callable[[], Awaitable[T]]) -> T:
        """Repeats a request that runs out of memory. The error is raised only if it keeps failing by itself."""
        pauses = iter(_PAUSES_ALONE)
        while True:
            while self.limit is not None and self._running >= self.limit:
                self._changed.clear()
                await self._changed.wait()
            cuts, alone = self._cuts, self.limit == 1
            self._running += 1
            self._peak = max(self._peak, self._running)
            try:
                result = await request()
                self._recover()
                return result
            except EngineOutOfMemoryError as error:
                if cuts == self._cuts:  # Requests that ran together fail together, and count as one failure.
                    self._cut(error)
                if (pause := next(pauses, None) if alone else 1) is None:
                    raise
            finally:
                self._running -= 1
                self._changed.set()
            await asyncio.sleep(pause * self._pause_s)

    def _cut(self, error: EngineOutOfMemoryError) -> None:
        self.limit = max(1, self._peak // 2)
        self._peak, self._successes, self._cuts = 0, 0, self._cuts + 1
        log.warning("%s; now reading at most %d pages at once", error, self.limit)

    def _recover(self) -> None:
        """A success shows that the limit is safe only if the limit was reached."""
        if self.limit is not None and self._running >= self.limit:
            self._successes += 1
            if self._successes >= _SUCCESSES_A_STEP:
                self.limit, self._successes = self.limit + 1, 0
