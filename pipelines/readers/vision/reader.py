"""Reads a page with a vision model: asks, watches the reply, judges it, and asks again if it is broken."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import aclosing
from functools import partial
from typing import Any

from msgspec.structs import replace

from cluster.errors import PeciaError
from pipelines.layout.boxes import turn_back
from pipelines.layout.markdown import to_text
from pipelines.model.page import Content
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.elements import Element, Parser
from pipelines.readers.vision.engine import Engine, EngineDeadError, EngineError
from pipelines.readers.vision.judge import Judgement, judge
from pipelines.readers.vision.known_page import TEXT, draw_known_page, is_known_text
from pipelines.readers.vision.loops import LoopWatch
from pipelines.readers.vision.reply import Reply
from pipelines.readers.vision.throttle import Throttle
from pipelines.readers.vision.view import View, view_of_image

# Changes to the sampling. `top_p` is opened up too, as a narrow one leaves temperature nothing to choose from.
ATTEMPTS: tuple[Mapping[str, Any], ...] = ({}, {"temperature": 0.3, "top_p": 0.95}, {"temperature": 0.7, "top_p": 0.95})

log = logging.getLogger(__name__)


class VisionReader:
    def __init__(self, adapter: Adapter, engine: Engine, throttle: Throttle | None = None) -> None:
        self.engine = engine
        self.tokens = 0  # All that were generated, also in attempts that came to nothing.
        self._adapter = adapter
        self._throttle = throttle or Throttle()

    async def read(self, view: View) -> Content:
        """A bad reading has a low confidence, and doubts. Raises EngineDeadError, or EngineError if there is none."""
        judgement = await self._read(view)
        return replace(judgement.content, model=self.engine.model, revision=self.engine.revision)

    async def self_test(self) -> None:
        """Raises PeciaError unless the model reads a known page right."""
        failed = f"{self.engine.model} failed its self-test"
        try:
            content, faulty, contradicted = await self._read(view_of_image(draw_known_page()))
        except (EngineError, EngineDeadError) as error:
            raise PeciaError(f"{failed}: {error}") from error
        text = " ".join(to_text(content.blocks).split())
        if faulty or contradicted or not is_known_text(text):
            doubts = "".join(f"; {doubt}" for doubt in content.doubts)
            raise PeciaError(
                f"{failed}: it read {(text or content.raw or '')[:100]!r} for {TEXT[:100]!r}{doubts}. "
                "Check that the lane's adapter, model and revision belong together"
            )

    async def _read(self, view: View) -> Judgement:
        parse = partial(_parse_as_shown, self._adapter.parse, view.rotation)
        faulty: list[Judgement] = []
        for changes in ATTEMPTS:
            try:
                reply = await self._throttle.run(partial(self._ask, view, parse, changes))
            except EngineError:
                if not faulty:
                    raise
                break
            judgement = await asyncio.to_thread(judge, reply, parse, view)
            if not judgement.faulty:
                return judgement
            log.warning("try %d of %d was in vain: %s", len(faulty) + 1, len(ATTEMPTS), judgement.content.doubts[0])
            faulty.append(judgement)
        return max(faulty, key=lambda judgement: judgement.content.confidence)

    async def _ask(self, view: View, parse: Parser, changes: Mapping[str, Any]) -> Reply:
        reply, watch = Reply(), LoopWatch(parse, view)
        async with aclosing(self.engine.stream(view.image, changes)) as deltas:
            async for delta in deltas:
                self.tokens += delta.tokens
                reply.add(delta)
                if watch.look(reply.text) is not None:
                    break
        return reply


def _parse_as_shown(parse: Parser, rotation: int, reply: str) -> list[Element]:
    elements = parse(reply)
    if not rotation:
        return elements
    return [replace(e, block=replace(e.block, box=turn_back(e.block.box, rotation))) for e in elements]
