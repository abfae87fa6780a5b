"""What asyncio lacks for tasks that wait on shared state instead of polling it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress


class Signal:
    """Wakes all who wait for some state to change. Check the state and wait with no `await` in between."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self) -> None:
        self._event.set()
        self._event.clear()

    async def wait(self, timeout_s: float | None = None) -> None:
        """Returns also when the time is up."""
        await wait_until_set(self._event, timeout_s)


async def wait_until_set(event: asyncio.Event, timeout_s: float | None) -> None:
    """Or until the time is up. Python 3.11's `wait_for` loses a cancellation that comes just as the event is set."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            await event.wait()


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """Raises the first error by itself, since the others are its consequences."""
    try:
        async with asyncio.TaskGroup() as tasks:
            yield tasks
    except BaseExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__
