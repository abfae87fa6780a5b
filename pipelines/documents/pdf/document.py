"""A PDF's pages as facts, text layers and pixels."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pymupdf
from PIL import Image
from pymupdf import mupdf

from pipelines.documents.base import MAX_SIDE_PX, DocumentError
from pipelines.documents.layer import Layer
from pipelines.documents.pdf.attachments import has_collection
from pipelines.documents.pdf.comments import read_comments
from pipelines.documents.pdf.extract import extract_layer
from pipelines.documents.pdf.fingerprints import page_digests
from pipelines.documents.pdf.images import POINTS_PER_INCH, find_scan
from pipelines.documents.pdf.opening import FAULTS, open_pdf
from pipelines.documents.pdf.overdraw import check_drawable
from pipelines.documents.pdf.streams import from_catalogue, storable
from pipelines.documents.pdf.xfa import form_entries, is_dynamic
from pipelines.model.page import Block, PageFacts

METADATA_KEYS = ("title", "author", "subject", "keywords", "creator", "producer", "creationDate", "modDate", "format")

PORTFOLIO_COVER = "this is only the cover of a portfolio, whose content is in the files attached to it"
XFA_DATA_ONLY = "this is an XFA form, which only some viewers draw; what was entered is read, but not its pages"
XFA_UNREAD = "this is an XFA form, which only some viewers draw, and no entries could be read from it"


class PdfDocument:
    def __init__(self, path: Path, passwords: Sequence[str] = ()) -> None:
        self._pdf = open_pdf(path, passwords)
        self._last: tuple[int, pymupdf.Page, pymupdf.DisplayList] | None = None
        self._last_layer: tuple[int, Layer] | None = None
        self.page_count: int = self._pdf.page_count
        found = self._pdf.metadata or {}
        self.metadata = {key: text for key in METADATA_KEYS if (text := storable(found.get(key)))}

    def facts(self, page: int) -> PageFacts:
        with self._page(page) as (source, drawing):
            rect = source.rect
            notes, warnings = self._stand_in() if page == 1 else ((), ())
            notes = (*read_comments(source, drawing), *notes)
            return PageFacts(rect.width, rect.height, self._label(source), find_scan(source, drawing), notes, warnings)

    def layer(self, page: int) -> Layer:
        """The last one is kept, as a page that ends within a word looks at the next before that has its turn."""
        if self._last_layer is None or self._last_layer[0] != page:
            with self._page(page) as (source, drawing):
                self._last_layer = page, extract_layer(source, drawing)
        return self._last_layer[1]

    def render(self, page: int, dpi: float, max_pixels: int) -> Image.Image:
        with self._page(page) as (source, drawing):
            check_drawable(drawing)
            rect = source.rect
            width, height = _fit(rect.width, rect.height, dpi / POINTS_PER_INCH, max_pixels)
            matrix = pymupdf.Matrix(width / rect.width, height / rect.height)
            pixmap = drawing.get_pixmap(matrix=matrix, colorspace=pymupdf.csRGB, alpha=False)
            image = Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv)
            return image if image.size == (width, height) else image.crop((0, 0, width, height))

    def digests(self, on_page: Callable[[], None]) -> Iterator[bytes | None]:
        return page_digests(self._pdf, on_page)

    def close(self) -> None:
        self._last = self._last_layer = None
        if not self._pdf.is_closed:
            self._pdf.close()
            pymupdf.TOOLS.store_shrink(100)  # MuPDF keeps decoded images and fonts for the whole process.

    def _label(self, page: pymupdf.Page) -> str | None:
        with suppress(*FAULTS, KeyError, TypeError):  # A broken list of labels is no reason to lose the page.
            if mupdf.pdf_is_dict(from_catalogue(self._pdf, "PageLabels")):
                return storable(page.get_label()) or None
        return None

    def _stand_in(self) -> tuple[tuple[Block, ...], tuple[str, ...]]:
        """The notes and the warnings of a first page that only stands in for the file's content."""
        if has_collection(self._pdf):
            return (), (PORTFOLIO_COVER,)
        if not is_dynamic(self._pdf):
            return (), ()
        entries: list[str] = []
        with suppress(*FAULTS):
            entries = form_entries(self._pdf)
        if not entries:
            return (), (XFA_UNREAD,)
        return (Block("form_field", "\n".join(entries), (0, 0, 1, 1)),), (XFA_DATA_ONLY,)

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
