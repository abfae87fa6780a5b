"""A vision engine that reads nothing, for benchmarks and tests. It replies in DocTags, as granite-docling does.

A lane's `engine` settings are its script:

    seconds   its time for a page, however many it holds
    text      what it replies
    reply     the whole reply, in place of `text`; it comes as `tokens` tokens, one at a time
    rate      tokens a second, over all the replies that it streams
    digest    if true, the reply ends with a digest of the image, so that each page has a text of its own
    hold      a file; while it exists, no reply comes
    faults    a folder; a file in it named loop, truncate, out-of-memory or die, with any ending, spoils one reply,
              and one named start makes one start fail
    log       a file that gets a line of JSON for each start and each streamed reply
"""

import asyncio
import hashlib
import json
import math
import os
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cluster.errors import PeciaError
from cluster.settings import VisionSettings
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.engine import Delta, EngineDeadError, EngineOutOfMemoryError

HOLD_POLL_S = 0.1
CATCH_UP_S = 3  # A real engine goes on while its replica is busy, and the tokens pile up.


def scripted_lane(model: str, **script: Any) -> dict[str, Any]:
    """The settings of a lane that runs this engine."""
    factory = f"{__name__}:{ScriptedEngine.__name__}"
    return {
        "adapter": "granite-docling",
        "model": model,
        "engine_factory": factory,
        "self_test": False,
        "engine": script,
    }


class ScriptedEngine:
    def __init__(self, adapter: Adapter, settings: VisionSettings) -> None:
        self.model, self.revision = settings.model or "scripted", f"process-{os.getpid()}"
        self._script, self._dead = settings.engine, False
        self._next_token_at, self._tokens = 0.0, 0
        if self._take_fault(("start",)):
            raise PeciaError(f"{self.model} is scripted not to start")
        self._log(gpus=os.environ.get("CUDA_VISIBLE_DEVICES"), raylet=os.getppid())

    async def stream(self, image: bytes, changes: Mapping[str, Any]) -> AsyncGenerator[Delta, None]:
        while self._is_held():  # noqa: ASYNC110 (Another process ends the wait.)
            await asyncio.sleep(HOLD_POLL_S)
        fault = self._take_fault(("loop", "truncate", "out-of-memory", "die"))
        self._dead |= fault == "die"
        if fault == "out-of-memory":
            raise EngineOutOfMemoryError("scripted")
        await asyncio.sleep(self._script.get("seconds", 0))
        await self.check_health()
        if "reply" in self._script:
            async for delta in self._token_by_token(self._script["reply"], self._script.get("tokens", 1)):
                yield delta
            return
        digest = f" {hashlib.sha256(image).hexdigest()[:12]}" if self._script.get("digest") else ""
        text = f"<text><loc_50><loc_50><loc_450><loc_450>{self._script.get('text', self.model)}{digest}</text>"
        while fault == "loop":
            yield Delta(text, 10)
            await asyncio.sleep(0)
        yield Delta(text[:-9], 9, finish="length") if fault == "truncate" else Delta(text, 10, finish="stop")

    async def check_health(self) -> None:
        if self._dead:
            raise EngineDeadError("scripted")

    def close(self) -> None:
        self._dead = True

    async def _token_by_token(self, reply: str, tokens: int) -> AsyncGenerator[Delta, None]:
        for number in range(1, tokens + 1):
            now = time.monotonic()
            self._next_token_at = max(self._next_token_at, now - CATCH_UP_S) + 1 / self._script.get("rate", math.inf)
            await asyncio.sleep(self._next_token_at - now)
            self._tokens += 1
            text = reply[len(reply) * (number - 1) // tokens : len(reply) * number // tokens]
            yield Delta(text, 1, (-0.01,), "stop" if number == tokens else None, (len(text),))
        self._log(at=time.monotonic(), cpu_s=time.process_time(), tokens=self._tokens)

    def _log(self, **facts: object) -> None:
        if "log" in self._script:
            with open(self._script["log"], "a") as log:
                print(json.dumps({"model": self.model, **facts}), file=log)

    def _is_held(self) -> bool:
        return "hold" in self._script and os.path.exists(self._script["hold"])

    def _take_fault(self, names: tuple[str, ...]) -> str | None:
        files = Path(self._script["faults"]).iterdir() if "faults" in self._script else ()
        for file in (file for file in files if file.stem in names):
            with suppress(FileNotFoundError):  # Another replica took it.
                file.unlink()
                return file.stem
        return None
