"""Many callers' calls as one, since Ray's cost for a call is several times that of the work on a page."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batches(Generic[Item, Result]):
    """One batch is under way at a time. So a lone call does not wait, and batches grow as the callee slows."""

    def __init__(self, send: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._send = send
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._sender: asyncio.Task[None] | None = None

    async def __call__(self, item: Item) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        if not self._sender or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())
        return await result

    async def _send_all(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            (answers,) = await asyncio.gather(self._send([item for item, _ in batch]), return_exceptions=True)
            for place, (_, result) in enumerate(batch):
                if result.cancelled():
                    continue
                if isinstance(answers, BaseException):
                    result.set_exception(answers)
                else:
                    result.set_result(answers[place])
