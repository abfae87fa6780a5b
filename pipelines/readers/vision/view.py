"""A page as a vision model is shown it."""

import io
import math

from msgspec import Struct

from pipelines.documents.base import Document
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.vision.adapter import Adapter


class View(Struct, frozen=True):
    image: bytes  # A JPEG file.


def view_of(document: Document, page: int, scan: Scan, adapter: Adapter, max_pixels: int) -> View:
    facts, pixels = document.facts(page), min(adapter.pixels, max_pixels)
    file = io.BytesIO()
    image = document.render(page, 72 * math.sqrt(pixels / (facts.width_pt * facts.height_pt)), pixels)
    image.save(file, "JPEG", quality=95, subsampling=0)
    return View(file.getvalue())
