"""What a vision lane needs of whatever runs its model."""

from typing import Protocol

from msgspec import Struct
from PIL.Image import Image


class Reply(Struct, frozen=True):
    text: str
    finished: bool  # The model ended it, and no limit did.
    tokens: int
    mean_logprob: float | None


class EngineDeadError(Exception):
    """The engine will never answer again, so its replica must be replaced."""


class Engine(Protocol):
    model: str
    revision: str

    async def generate(self, image: Image) -> Reply: ...

    async def check_health(self) -> None:
        """Raises EngineDeadError."""

    def close(self) -> None: ...
