"""A model behind an OpenAI-compatible server that somebody else runs."""

import asyncio
import base64
import re
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any

import httpx
import msgspec
from msgspec import Struct

from cluster.settings import VisionSettings
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.engine import Delta, EngineDeadError, EngineError, EngineOutOfMemoryError
from pipelines.runtimes.endpoint_key import endpoint_key

_TIMEOUT = httpx.Timeout(None, connect=10)  # A page may queue at the server for long; the lane limits its time.
_RECONNECT_WAITS_S = (0.5, 2.0, 8.0)
_BUSY = (429, 503)
_CURES = {
    401: "check the key in the lane's api_key_variable",
    403: "check the key in the lane's api_key_variable",
    404: "check the lane's model, and that its endpoint ends in /v1",
}
_MESSAGE_CHARACTERS = 300


class _TokenLogprob(Struct):
    logprob: float


class _Logprobs(Struct):
    content: list[_TokenLogprob] | None = None


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    delta: _Message | None = None
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    completion_tokens: int = 0


class _Event(Struct):
    choices: tuple[_Choice, ...] = ()
    usage: _Usage | None = None
    error: Any = None


class EndpointEngine:
    def __init__(
        self, adapter: Adapter, settings: VisionSettings, reconnect_waits_s: tuple[float, ...] = _RECONNECT_WAITS_S
    ) -> None:
        self.model = settings.model or adapter.model
        self.revision = settings.revision or ""  # A server does not say which it loaded.
        self._url = f"{(settings.endpoint or '').rstrip('/')}/chat/completions"
        self._shown_url = str(httpx.URL(self._url).copy_with(userinfo=b""))
        self._key = endpoint_key(settings.api_key_variable, "the lane's api_key_variable", "where its replica runs")
        self._prompt, self._waits_s = adapter.prompt(), reconnect_waits_s
        self._options = {"chat_template_kwargs": adapter.template_options or None, **adapter.sampling}
        self._options |= settings.sampling
        self._tls = httpx.create_ssl_context()  # Loading the certificates takes too long to do for each page.
        self._death: str | None = None

    async def stream(self, image: bytes, changes: Mapping[str, Any]) -> AsyncGenerator[Delta, None]:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        # A connection for each page: hanging up is how a server learns that a reply is no longer wanted.
        async with httpx.AsyncClient(headers=headers, timeout=_TIMEOUT, verify=self._tls) as client:
            try:
                async with aclosing(await self._send(client, self._body(image, changes))) as response:
                    if not response.is_success:
                        await response.aread()
                        raise self._refusal(response.status_code, response.text)
                    async with aclosing(self._deltas(response)) as deltas:
                        async for delta in deltas:
                            yield delta
            except (httpx.HTTPError, msgspec.DecodeError) as error:
                raise EngineError(self._say(f"broke off its reply: {type(error).__name__}: {error}")) from None

    async def check_health(self) -> None:
        if self._death:
            raise EngineDeadError(self._death)

    def close(self) -> None:
        """Nothing is held between pages."""

    def _body(self, image: bytes, changes: Mapping[str, Any]) -> dict[str, Any]:
        url = f"data:image/jpeg;base64,{base64.b64encode(image).decode()}"
        parts = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": self._prompt}]
        body = {"logprobs": True, **self._options, **changes}
        body["vllm_xargs"] = body.pop("extra_args", None)
        body |= {"model": self.model, "messages": [{"role": "user", "content": parts}]}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        return {key: value for key, value in body.items() if value is not None}

    async def _send(self, client: httpx.AsyncClient, body: Mapping[str, Any]) -> httpx.Response:
        waits_s = list(self._waits_s)
        while True:
            try:
                return await client.send(client.build_request("POST", self._url, json=body), stream=True)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if not waits_s:
                    raise self._died(f"cannot be reached ({error or type(error).__name__})") from None
                await asyncio.sleep(waits_s.pop(0))

    async def _deltas(self, response: httpx.Response) -> AsyncGenerator[Delta, None]:
        """The end is held back until the server has counted the tokens, which it does after it."""
        reason, counted, total = None, 0, 0
        async for line in _lines(response):
            if not line.startswith(b"data:") or (data := line[5:].strip()) == b"[DONE]":
                continue
            event = msgspec.json.decode(data, type=_Event)
            if event.error:
                raise self._refusal(_status_of(event.error), str(event.error))
            total = event.usage.completion_tokens if event.usage else total
            for choice in event.choices[:1]:
                text = (choice.delta and choice.delta.content) or ""
                logprobs = tuple(token.logprob for token in (choice.logprobs and choice.logprobs.content) or ())
                tokens, reason = len(logprobs) or int(bool(text)), choice.finish_reason or reason
                counted += tokens
                yield Delta(text, tokens, logprobs)
        if reason in (None, "abort", "error"):
            raise EngineError(self._say("broke off its reply"))
        yield Delta("", max(total - counted, 0), finish="stop" if reason == "stop" else "length")

    def _refusal(self, status: int, body: str) -> Exception:
        message = f"answered {status}: {' '.join(self._redacted(body).split())[:_MESSAGE_CHARACTERS]}"
        if status in _CURES:
            return self._died(f"{message}; {_CURES[status]}")
        if status in _BUSY or "out of memory" in body.lower():
            return EngineOutOfMemoryError(self._say(message))
        return EngineError(self._say(message))

    def _died(self, reason: str) -> EngineDeadError:
        self._death = self._say(reason)
        return EngineDeadError(self._death)

    def _say(self, what: str) -> str:
        return self._redacted(f"the server at {self._shown_url} {what}")

    def _redacted(self, text: str) -> str:
        """Some servers quote the key that they refuse."""
        return text.replace(self._key, "[key]") if self._key else text


def _status_of(error: Any) -> int:
    """A stream has begun with 200, so a server puts the status that it means into the error, as vLLM does in `code`."""
    fields = error if isinstance(error, dict) else {}
    for name in ("code", "status", "status_code", "http_status_code"):
        if re.fullmatch(r"[45][0-9][0-9]", status := str(fields.get(name))):
            return int(status)
    return 500


async def _lines(response: httpx.Response) -> AsyncGenerator[bytes, None]:
    """`aiter_lines` also splits at Unicode's line separators, which a reply may hold."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            yield line
    yield rest
