"""A PDF's pages as facts, text layers and pixels."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pymupdf
from PIL import Image

from pipelines.documents.base import MAX_SIDE_PX, DocumentError
from pipelines.documents.layer import Layer
from pipelines.documents.pdf.extract import extract_layer
from pipelines.documents.pdf.images import POINTS_PER_INCH, find_scan
from pipelines.documents.pdf.opening import FAULTS, open_pdf
from pipelines.documents.pdf.overdraw import check_drawable
from pipelines.model.page import PageFacts

METADATA_KEYS = ("title", "author", "subject", "keywords", "creator", "producer", "creationDate", "modDate", "format")


class PdfDocument:
    def __init__(self, path: Path, passwords: Sequence[str] = ()) -> None:
        self._pdf = open_pdf(path, passwords)
        self._last: tuple[int, pymupdf.Page, pymupdf.DisplayList] | None = None
        self.page_count: int = self._pdf.page_count
        found = self._pdf.metadata or {}
        self.metadata = {key: text for key in METADATA_KEYS if (text := _storable(found.get(key)))}

    def facts(self, page: int) -> PageFacts:
        with self._page(page) as (source, drawing):
            rect = source.rect
            return PageFacts(rect.width, rect.height, _label(source), find_scan(source, drawing))

    def layer(self, page: int) -> Layer:
        with self._page(page) as (source, drawing):
            return extract_layer(source, drawing)

    def render(self, page: int, dpi: float, max_pixels: int) -> Image.Image:
        with self._page(page) as (source, drawing):
            check_drawable(drawing)
            rect = source.rect
            width, height = _fit(rect.width, rect.height, dpi / POINTS_PER_INCH, max_pixels)
            matrix = pymupdf.Matrix(width / rect.width, height / rect.height)
            pixmap = drawing.get_pixmap(matrix=matrix, colorspace=pymupdf.csRGB, alpha=False)
            image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)
            return image if image.size == (width, height) else image.crop((0, 0, width, height))

    def close(self) -> None:
        self._last = None
        if not self._pdf.is_closed:
            self._pdf.close()
            pymupdf.TOOLS.store_shrink(100)  # MuPDF keeps decoded images and fonts for the whole process.

    @contextmanager
    def _page(self, page: int) -> Iterator[tuple[pymupdf.Page, pymupdf.DisplayList]]:
        """A page and what it draws. The last one is kept, as its facts, layer and pixels are asked for in turn."""
        if not 1 <= page <= self.page_count:
            raise IndexError(f"page {page} is not among the {self.page_count} of this file")
        try:
            if self._last is None or self._last[0] != page:
                source = self._pdf.load_page(page - 1)
                self._last = page, source, source.get_displaylist()
            yield self._last[1:]
        except FAULTS as fault:
            raise DocumentError("damaged", f"page {page} is damaged ({fault}); try another copy of the file") from fault
        finally:
            pymupdf.TOOLS.reset_mupdf_warnings()  # They pile up in a list otherwise.


def _fit(width: float, height: float, scale: float, max_pixels: int) -> tuple[int, int]:
    scale = min(scale, MAX_SIDE_PX / max(width, height))
    across, down = max(round(width * scale), 1), max(round(height * scale), 1)
    if across * down > max_pixels:
        scale = math.sqrt(max_pixels / (width * height))
        across, down = max(int(width * scale), 1), max(int(height * scale), 1)
    return min(across, max_pixels), min(down, max_pixels)


def _label(page: pymupdf.Page) -> str | None:
    with suppress(*FAULTS, KeyError, TypeError):  # A broken list of labels is no reason to lose the page.
        return _storable(page.get_label()) or None
    return None


def _storable(text: str | None) -> str:
    """Without the lone surrogates and NULs that badly encoded strings leave, which Parquet and JSON refuse."""
    return (text or "").encode(errors="ignore").decode().replace("\0", "").strip()
