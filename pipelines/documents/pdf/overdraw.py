"""Refuses at once a page that would take minutes to draw. MuPDF cannot be stopped, except with its process."""

import pymupdf
from pymupdf import mupdf

from pipelines.documents.base import DocumentError
from pipelines.documents.pdf.stext import VECTOR_BLOCK, structured_text

# A path costs as much as its bounds are large, so a map of a million short strokes is quick, and as many long ones not.
MOST_OVERDRAW = 2000  # The area of all paths' bounds, in pages. That takes some 20 s.
FEW_PATHS_BYTES = 120_000  # MuPDF's memory for about as many paths as that.
SAMPLED = 61  # One path in this many is measured.


def check_drawable(drawing: pymupdf.DisplayList) -> None:
    flags = mupdf.FZ_STEXT_COLLECT_VECTORS | mupdf.FZ_STEXT_LAZY_VECTORS
    found = structured_text(drawing, pymupdf.Matrix(1, 1), flags)
    if mupdf.ll_fz_pool_size(found.this.m_internal.pool) < FEW_PATHS_BYTES:
        return
    block, count, area = found.this.m_internal.first_block, 0, 0.0
    while block is not None:
        count += 1
        if count % SAMPLED == 0 and block.type == VECTOR_BLOCK:
            box = block.bbox
            area += SAMPLED * (pymupdf.Rect(box.x0, box.y0, box.x1, box.y1) & drawing.rect).get_area()
        block = block.next
    if area > MOST_OVERDRAW * drawing.rect.get_area():
        raise DocumentError(
            "too_large", f"the page has some {count:,} paths, too many and too long to draw; export it as an image"
        )
