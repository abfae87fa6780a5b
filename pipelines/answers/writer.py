"""What answering needs of whatever runs its language model."""

from collections.abc import Iterator
from typing import Any, Protocol

from cluster.errors import PeciaError

Messages = list[dict[str, str]]  # A chat: each has a `role` and a `content`.
Schema = dict[str, Any]  # A JSON Schema.


class WriterError(PeciaError):
    """The model gave no whole reply."""


class AnswerWriter(Protocol):
    def stream(self, messages: Messages) -> Iterator[str]:
        """The reply, a few characters at a time. If this raises anything, the answer is quoted instead."""


class StructuredWriter(Protocol):
    def stream(self, messages: Messages, schema: Schema | None = None) -> Iterator[str]:
        """With a schema, the model can write only JSON that fits it."""
