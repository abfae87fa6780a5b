"""An instruction model behind an OpenAI-compatible server that somebody else runs."""

from collections.abc import Iterator
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from cluster.errors import UsageError
from cluster.settings import AnswerSettings
from pipelines.answers.events import read_events
from pipelines.answers.writer import Messages, Schema, WriterError
from pipelines.runtimes.endpoint_key import endpoint_key

_TIMEOUT = httpx.Timeout(120, connect=5)  # Between two parts of a reply. Someone is waiting for it.
_MESSAGE_CHARACTERS = 300


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    delta: _Message | None = None
    finish_reason: str | None = None


class _Event(Struct):
    choices: tuple[_Choice, ...] = ()
    error: Any = None


class EndpointWriter:
    def __init__(self, settings: AnswerSettings) -> None:
        self._settings = settings
        try:
            self._url = httpx.URL(f"{(settings.endpoint or '').rstrip('/')}/chat/completions")
        except httpx.InvalidURL as error:
            raise UsageError(f"answers.endpoint is not a URL: {error}") from None

    def stream(self, messages: Messages, schema: Schema | None = None) -> Iterator[str]:
        try:
            key = endpoint_key(self._settings.api_key_variable, "answers.api_key_variable")
        except UsageError as error:  # The answer is then quoted.
            raise WriterError(str(error)) from None
        try:
            yield from self._pieces(messages, schema, key)
        except (httpx.HTTPError, msgspec.DecodeError, WriterError) as error:
            cause = str(error) if isinstance(error, WriterError) else f"gave no reply ({type(error).__name__}: {error})"
            cause = cause.replace(key, "[key]") if key else cause  # Some servers quote the key that they refuse.
            server = self._url.copy_with(userinfo=b"")
            raise WriterError(f"the server at {server} {' '.join(cause.split())[:_MESSAGE_CHARACTERS]}") from None

    def _pieces(self, messages: Messages, schema: Schema | None, key: str | None) -> Iterator[str]:
        body = {**self._settings.sampling, "model": self._settings.model, "messages": messages, "stream": True}
        if schema:
            named = {"name": "reply", "schema": schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        reason = None
        with httpx.stream("POST", self._url, json=body, headers=headers, timeout=_TIMEOUT) as response:
            if not response.is_success:
                raise WriterError(f"answered {response.status_code}: {response.read().decode(errors='replace')}")
            for _, data in read_events(response.iter_bytes()):
                if data == b"[DONE]":
                    reason = reason or "stop"
                    break
                event = msgspec.json.decode(data, type=_Event)
                if event.error:
                    raise WriterError(f"failed: {event.error}")
                for choice in event.choices[:1]:
                    reason = choice.finish_reason or reason
                    yield (choice.delta and choice.delta.content) or ""
        if reason in (None, "abort", "error"):
            raise WriterError("broke off its reply")
