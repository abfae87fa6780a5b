"""Limits on the size of every request's body, and on the pauses in it."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope

from cluster.errors import TooLargeError, UsageError
from serve_apps.api.schemas import MB

JSON_MB = 4.0
STALL_S = 120  # Or a caller whose network has gone would keep a turn for ever.


class LimitedBody:
    """Stands in for ASGI's `receive`. A route that takes files calls `allow` before it reads."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        headers = Headers(scope=scope)
        length = headers.get("content-length", "")
        self._receive, self._declared, self._received = receive, int(length) if length.isdecimal() else 0, 0
        self._limit_mb, self._limit_name, self._spare_bytes = JSON_MB, "the limit for JSON", 0
        self._more = "transfer-encoding" in headers or self._declared > 0

    def allow(self, limit_mb: float, setting: str, spare_bytes: int = 0) -> None:
        self._limit_mb, self._limit_name, self._spare_bytes = limit_mb, setting, spare_bytes
        self._check()

    async def __call__(self) -> Message:
        self._check()
        try:
            async with asyncio.timeout(STALL_S if self._more else None):  # After the body comes only a goodbye.
                message = await self._receive()
        except TimeoutError:
            raise UsageError(f"nothing more of the request came for {STALL_S} s") from None
        self._more = message.get("more_body", False)
        self._received += len(message.get("body", b""))
        self._check()
        return message

    def _check(self) -> None:
        if max(self._declared, self._received) > self._limit_mb * MB + self._spare_bytes:
            raise TooLargeError(f"the request is larger than {self._limit_mb:g} MB, which is {self._limit_name}")
