"""The `ocr` lane: a page read from its pixels."""

import math

from cluster.settings import ReadingSettings
from pipelines.layout.analyse import analyse
from pipelines.layout.boxes import map_boxes
from pipelines.layout.sheet import Sheet
from pipelines.page import Content
from pipelines.readers.ocr.detect import Detector
from pipelines.readers.ocr.models import RECOGNISER
from pipelines.readers.ocr.recognise import Recogniser
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.ocr.view import View
from pipelines.readers.ocr.words import find_words

_DETECTED_PIXELS = 800_000


class OcrReader:
    def __init__(self, settings: ReadingSettings, use_gpu: bool = False) -> None:
        self._detector = Detector(use_gpu)
        self._recogniser = Recogniser(RECOGNISER, use_gpu)

    def read(self, scan: Scan) -> Content:
        view = View(scan.pixels, 0)
        strips = self._detector.find(view.pixels, math.sqrt(_DETECTED_PIXELS / view.pixels.size))
        lines = [line for strip in strips if (line := self._recogniser.read(view.pixels, strip)).text]
        runs = tuple(find_words(view.pixels, line).tokens for line in lines)
        height, width = view.pixels.shape
        blocks = map_boxes(analyse(Sheet(width, height, runs, scanned=True)), view.as_shown)
        confidence = sum(line.confidence for line in lines) / len(lines) if lines else 1.0
        return Content(blocks, confidence, model=RECOGNISER, revision=self._recogniser.network.checksum[:12])
