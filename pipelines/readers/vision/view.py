"""A page as a vision model is shown it."""

import math

from msgspec import Struct
from PIL.Image import Image

from pipelines.documents.base import Document
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.vision.adapter import Adapter


class View(Struct, frozen=True):
    image: Image


def view_of(document: Document, page: int, scan: Scan, adapter: Adapter, max_pixels: int) -> View:
    facts, pixels = document.facts(page), min(adapter.pixels, max_pixels)
    return View(document.render(page, 72 * math.sqrt(pixels / (facts.width_pt * facts.height_pt)), pixels))
