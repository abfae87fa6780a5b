"""What answering needs of whatever runs its language model."""

from collections.abc import Iterator
from typing import Protocol

from cluster.errors import PeciaError

Messages = list[dict[str, str]]  # A chat: each has a `role` and a `content`.


class WriterError(PeciaError):
    """The model gave no whole reply."""


class AnswerWriter(Protocol):
    def stream(self, messages: Messages) -> Iterator[str]:
        """The reply, a few characters at a time. If this raises anything, the answer is quoted instead."""
