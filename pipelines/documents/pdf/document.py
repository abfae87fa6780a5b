"""Opening a PDF, and its pages as facts, text layers and pixels."""

import math
from collections.abc import Sequence
from pathlib import Path

import pymupdf
from PIL import Image

from pipelines.documents.base import DocumentError
from pipelines.documents.layer import Layer
from pipelines.documents.pdf.extract import extract_layer
from pipelines.page import PageFacts

POINTS_PER_INCH = 72
MAX_SIDE_PX = 30_000  # OpenCV and JPEG both stop a little above this.
METADATA_KEYS = ("title", "author", "subject", "keywords", "creator", "producer", "creationDate", "modDate", "format")
# PyMuPDF reports a broken file through all of these.
FAULTS = (RuntimeError, ValueError, IndexError, pymupdf.mupdf.FzErrorBase)

pymupdf.TOOLS.mupdf_display_errors(False)
pymupdf.TOOLS.mupdf_display_warnings(False)


class PdfDocument:
    def __init__(self, path: Path, passwords: Sequence[str] = ()) -> None:
        self._pdf = pymupdf.open(stream=path.read_bytes(), filetype="pdf")
        if self._pdf.needs_pass and not any(self._pdf.authenticate(word) for word in passwords):
            raise DocumentError("password", "the file needs a password; give it with --password")
        self.page_count = self._pdf.page_count
        self.metadata = {}

    def facts(self, page: int) -> PageFacts:
        rect = self._pdf[page - 1].rect
        return PageFacts(rect.width, rect.height)

    def layer(self, page: int) -> Layer:
        return extract_layer(self._pdf[page - 1])

    def render(self, page: int, dpi: float, max_pixels: int) -> Image.Image:
        source = self._pdf[page - 1]
        scale = min(dpi / 72, 0.99 * math.sqrt(max_pixels / abs(source.rect)))
        pixmap = source.get_pixmap(matrix=pymupdf.Matrix(scale, scale))
        return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)

    def close(self) -> None:
        self._pdf.close()
