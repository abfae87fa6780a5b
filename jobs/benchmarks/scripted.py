"""A vision engine that reads nothing, for benchmarks and tests. It replies in DocTags, as granite-docling does.

A lane's `engine` settings are its script:

    seconds   its time for a page, however many it holds
    text      what it replies
    digest    if true, the reply ends with a digest of the image, so that each page has a text of its own
    hold      a file; while it exists, no reply comes
    faults    a folder; a file in it named loop, truncate, out-of-memory or die, with any ending, spoils one reply
"""

import asyncio
import hashlib
import os
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cluster.settings import VisionSettings
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.engine import Delta, EngineDeadError, EngineOutOfMemoryError

HOLD_POLL_S = 0.1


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

    async def stream(self, image: bytes, changes: Mapping[str, Any]) -> AsyncGenerator[Delta, None]:
        while self._is_held():  # noqa: ASYNC110 (Another process ends the wait.)
            await asyncio.sleep(HOLD_POLL_S)
        fault = self._take_fault()
        self._dead |= fault == "die"
        if fault == "out-of-memory":
            raise EngineOutOfMemoryError("scripted")
        await asyncio.sleep(self._script.get("seconds", 0))
        await self.check_health()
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

    def _is_held(self) -> bool:
        return "hold" in self._script and os.path.exists(self._script["hold"])

    def _take_fault(self) -> str | None:
        for file in Path(self._script["faults"]).iterdir() if "faults" in self._script else ():
            with suppress(FileNotFoundError):  # Another replica took it.
                file.unlink()
                return file.stem
        return None
