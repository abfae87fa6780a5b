"""What a vision lane needs of whatever runs its model."""

from collections.abc import AsyncGenerator, Mapping
from typing import Any, Literal, Protocol

from msgspec import Struct


class Delta(Struct, frozen=True):
    """The next part of a reply: one token or many."""

    text: str
    tokens: int
    logprobs: tuple[float, ...] = ()  # One for each token, or none if the engine does not give them.
    finish: Literal["stop", "length"] | None = None  # On the last part: the model ended the reply, or a limit did.
    lengths: tuple[int, ...] = ()  # Of each token in characters, if the engine gives them with the log-probabilities.


class EngineError(Exception):
    """One request failed. The engine may well answer the next."""


class EngineOutOfMemoryError(EngineError):
    """The engine had no room for this request, and may have with fewer beside it."""


class EngineDeadError(Exception):
    """The engine will never answer again, so its replica must be replaced."""


class Engine(Protocol):
    model: str
    revision: str

    def stream(self, image: bytes, changes: Mapping[str, Any]) -> AsyncGenerator[Delta, None]:
        """The reply to a page, given as a JPEG file. Closing the generator ends the request.

        `changes` are this attempt's sampling parameters, over the adapter's and the settings'.
        """

    async def check_health(self) -> None:
        """Raises EngineDeadError."""

    def close(self) -> None: ...
