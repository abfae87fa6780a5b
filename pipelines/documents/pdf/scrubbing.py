"""Takes the text that a page hides out of the file, glyph by glyph, without changing how the page looks."""

import ctypes
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pymupdf
from pymupdf import mupdf

from pipelines.documents.base import DocumentError
from pipelines.documents.pdf.canvas import EVERYWHERE, Canvas, plain_colours
from pipelines.documents.pdf.comments import quoting_annotations
from pipelines.documents.pdf.hidden import HiddenGlyph, remove_hidden
from pipelines.documents.pdf.listing import list_page
from pipelines.documents.pdf.objects import add_stream, set_contents
from pipelines.documents.pdf.opening import FAULTS
from pipelines.documents.pdf.spans import is_painted
from pipelines.documents.pdf.stext import TEXT_BLOCK, TEXT_FLAGS
from pipelines.documents.pdf.streams import annotations, native, native_page
from pipelines.layout.geometry import area

PAGES_A_PURGE = 32  # MuPDF keeps decoded images and fonts for the whole process.
SAME_PLACE_PT = 0.2
UNPAINTED_MODES = (3, 7)


def scrub(pdf: pymupdf.Document, index: int) -> bool:
    """Whether the page hid any text. The file must then be saved anew, without the objects that are left unused."""
    try:
        page = pdf[index]
        covered, clipped = _hidden_glyphs(page)
    except FAULTS:  # A page that cannot be parsed has failed, and the export says so.
        return False
    finally:
        pymupdf.TOOLS.reset_mupdf_warnings()
        if index % PAGES_A_PURGE == PAGES_A_PURGE - 1:
            pymupdf.TOOLS.store_shrink(100)
    if not covered and not clipped:
        return False
    for annotation in quoting_annotations(page, covered):
        for key in ("Contents", "RC"):
            mupdf.pdf_dict_dels(mupdf.pdf_annot_obj(annotation), key)
    set_contents(pdf, page, [add_stream(pdf, page.read_contents())])  # Other pages may share the old ones.
    # Letters first, so that a glyph is not taken for the one that was typed in its place.
    for by_letter in (True, False):
        _remove(pdf, page, _Remover(page, [*covered, *clipped], by_letter))
        page = pdf.reload_page(page)
        covered, clipped = _hidden_glyphs(page)
        if not covered and not clipped:
            return True
    if not covered:  # What is left is off the page or clipped away, as the spare cells of a pattern are.
        return True
    raise DocumentError(
        "unsupported", f"page {index + 1} hides text that cannot be taken out of it; export it in another format"
    )


@plain_colours()
def _hidden_glyphs(page: pymupdf.Page) -> tuple[list[HiddenGlyph], list[HiddenGlyph]]:
    """Those that do not show where they stand, and those that are clipped away or off the page."""
    listing = list_page(Canvas(page, page.get_displaylist(), pymupdf.Matrix(1, 1)))
    inside = {char["origin"] for line in listing.lines for span in line["spans"] for char in span["chars"]}
    covered = remove_hidden(listing)
    outside = [glyph for glyph in _all_glyphs(listing.canvas) if glyph.origin not in inside]
    return covered, outside if any(glyph.text.isalnum() for glyph in outside) else []


def _all_glyphs(canvas: Canvas) -> list[HiddenGlyph]:
    bounds = mupdf.FzRect(*EVERYWHERE)
    found = mupdf.FzStextPage(bounds)
    device = mupdf.fz_new_stext_device(found, mupdf.FzStextOptions(TEXT_FLAGS))
    mupdf.fz_run_page(canvas.page.this, device, mupdf.FzMatrix(), mupdf.FzCookie())
    mupdf.fz_close_device(device)
    blocks = pymupdf.TextPage(found).extractRAWDICT()["blocks"]
    return [
        HiddenGlyph(char["c"], char["origin"], is_painted(span))
        for block in blocks
        for line in (block["lines"] if block["type"] == TEXT_BLOCK else ())
        if not line["wmode"]  # Their origins are moved when they are listed.
        for span in line["spans"]
        for char in span["chars"]
        if area(char["bbox"]) and not char["c"].isspace()  # A viewer may have the font of a glyph without ink.
    ]


def _remove(pdf: pymupdf.Document, page: pymupdf.Page, remover: "_Remover") -> None:
    options = pymupdf._make_PdfFilterOptions(recurse=0, instance_forms=1, sanitize=1, sopts=remover)
    mupdf.pdf_filter_page_contents(native(pdf), native_page(page), options)
    for annotation in annotations(page):
        remover.enter(annotation)
        mupdf.pdf_filter_annot_contents(native(pdf), annotation, options)


class _Remover(mupdf.PdfSanitizeFilterOptions2):  # type: ignore[misc]
    """MuPDF asks it about each glyph as it rewrites a stream."""

    def __init__(self, page: pymupdf.Page, glyphs: Sequence[HiddenGlyph], by_letter: bool) -> None:
        super().__init__()
        self.use_virtual_text_filter()
        self._by_letter = by_letter
        self._page_matrix = mupdf.FzMatrix()
        mupdf.pdf_page_transform(native_page(page), mupdf.FzRect(), self._page_matrix)
        self._matrix = self._page_matrix
        self._left: defaultdict[tuple[int, int], list[HiddenGlyph]] = defaultdict(list)
        for glyph in glyphs:
            self._left[round(glyph.origin[0]), round(glyph.origin[1])].append(glyph)

    def enter(self, annotation: mupdf.PdfAnnot) -> None:
        own = mupdf.pdf_xobject_matrix(mupdf.pdf_annot_ap(annotation))
        self._matrix = mupdf.fz_concat(mupdf.fz_concat(own, mupdf.pdf_annot_transform(annotation)), self._page_matrix)

    def text_filter(
        self, _: Any, codes: Any, count: int, text: Any, current: Any, bounds: Any, mode: int, fill: float, line: float
    ) -> int:
        x, y = text.e, text.f
        for m in (current, self._matrix):
            x, y = m.a * x + m.c * y + m.e, m.b * x + m.d * y + m.f
        letter = unicodedata.normalize("NFKD", chr(ctypes.c_int.from_address(int(codes)).value))[0] if count else ""
        painted = mode not in UNPAINTED_MODES and bool(line if mode == 1 else round(fill * 255))
        for cell in ((round(x) + dx, round(y) + dy) for dx in (0, -1, 1) for dy in (0, -1, 1)):
            for glyph in self._left.get(cell, ()):
                near = abs(complex(*glyph.origin) - complex(x, y)) < SAME_PLACE_PT
                alike = glyph.painted == painted and unicodedata.normalize("NFKD", glyph.text)[0] == letter
                if near and (alike or not self._by_letter):
                    self._left[cell].remove(glyph)
                    return 1
        return 0
