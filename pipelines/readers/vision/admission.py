"""Lets pages into an engine as fast as its own queue and KV cache say that it can take them.

A page that waits here is a small JPEG. In the engine's queue it is tens of megabytes of tensors, and one too many in
a full cache makes the engine throw another's work away and do it again.
"""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

QUEUE = 16  # Pages that have no token yet, while the cache is empty: enough for several steps of prefill.
FULL = 0.9  # Of the cache. The rest is for the running replies to grow into.


class Admission:
    def __init__(self) -> None:
        self._inside = 0
        self._starting: set[object] = set()  # The engine does not count those whose image is still being prepared.
        self._queued, self._cache_used = 0, 0.0
        self._line = asyncio.Lock()  # It is fair, so only the first in line needs waking.
        self._changed = asyncio.Event()

    def report(self, queued: int, cache_used: float) -> None:
        """The engine's figures after a step."""
        self._queued, self._cache_used = queued, cache_used
        self._changed.set()

    @asynccontextmanager
    async def admitted(self) -> AsyncIterator[Callable[[], None]]:
        """Gives a function to call when the page's tokens come."""
        async with self._line:
            while not self._has_room():
                self._changed.clear()
                await self._changed.wait()
        page = object()

        def started() -> None:
            if page in self._starting:
                self._starting.remove(page)
                self._changed.set()

        self._inside += 1
        self._starting.add(page)
        try:
            yield started
        finally:
            self._inside -= 1
            self._starting.discard(page)
            self._changed.set()

    def _has_room(self) -> bool:
        if not self._inside:  # An idle engine reports nothing, so its last figures are stale.
            return True
        allowed = math.ceil(QUEUE * (1 - self._cache_used / FULL))
        return max(len(self._starting), self._queued) < allowed
