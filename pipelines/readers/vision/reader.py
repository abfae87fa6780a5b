"""Reads a page with a vision model, and judges the reply."""

import math

from pipelines.page import Content
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.elements import assemble
from pipelines.readers.vision.engine import Engine
from pipelines.readers.vision.view import View

FAULTY_CONFIDENCE = 0.3


class VisionReader:
    def __init__(self, adapter: Adapter, engine: Engine) -> None:
        self._adapter = adapter
        self.engine = engine
        self.tokens = 0

    async def read(self, view: View) -> Content:
        deltas = [delta async for delta in self.engine.stream(view.image, {})]
        text, logprobs = "".join(d.text for d in deltas), [p for d in deltas for p in d.logprobs]
        self.tokens += sum(delta.tokens for delta in deltas)
        blocks = assemble(element.block for element in self._adapter.parse(text))
        faults = {
            "the model's reply was cut off": deltas[-1].finish != "stop",
            "the model found nothing on a page with ink": not blocks,
        }
        doubts = tuple(doubt for doubt, found in faults.items() if found)
        confidence = min(math.exp(sum(logprobs) / max(len(logprobs), 1)), FAULTY_CONFIDENCE if doubts else 1.0)
        return Content(blocks, confidence, doubts, self.engine.model, self.engine.revision, raw=text)
