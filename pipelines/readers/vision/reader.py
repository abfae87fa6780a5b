"""Reads a page with a vision model, and judges the reply."""

import math

from pipelines.page import Content
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.engine import Engine
from pipelines.readers.vision.view import View

FAULTY_CONFIDENCE = 0.3


class VisionReader:
    def __init__(self, adapter: Adapter, engine: Engine) -> None:
        self._adapter = adapter
        self.engine = engine

    async def read(self, view: View) -> Content:
        reply = await self.engine.generate(view.image)
        blocks = self._adapter.parse(reply.text)
        faults = {
            "the model's reply was cut off": not reply.finished,
            "the model found nothing on a page with ink": not blocks,
        }
        doubts = tuple(doubt for doubt, found in faults.items() if found)
        confidence = min(math.exp(reply.mean_logprob or 0.0), FAULTY_CONFIDENCE if doubts else 1.0)
        return Content(blocks, confidence, doubts, self.engine.model, self.engine.revision, raw=reply.text)
