"""Replies: JSON made of msgspec Structs, and streams of events."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing

import msgspec
from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from cluster.errors import PeciaError
from pipelines.answers.events import event_bytes
from serve_apps.api.schemas import Refusal

Event = tuple[str, object]  # A name, and what is sent as its JSON.


def json_reply(struct: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(struct), status, headers, media_type="application/json")


def refusal(cause: object) -> Refusal:
    return Refusal(str(cause).encode(errors="backslashreplace").decode())


async def event_reply(events: AsyncGenerator[Event, None]) -> Response:
    """An error before the first event gets its own status. A later one becomes an `error` event."""
    return _EventStream(await anext(events), events)


class _EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, first: Event, rest: AsyncGenerator[Event, None]) -> None:
        self._first, self._rest = first, rest
        super().__init__(self._lines(), headers={"Cache-Control": "no-store"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._rest):  # So that a listener who leaves gives up their place at once.
            await super().__call__(scope, receive, send)

    async def _lines(self) -> AsyncIterator[bytes]:
        yield _encoded(*self._first)
        try:
            async for event in self._rest:
                yield _encoded(*event)
        except PeciaError as error:
            yield _encoded("error", refusal(error))


def _encoded(name: str, data: object) -> bytes:
    return event_bytes(name, msgspec.json.encode(data))
