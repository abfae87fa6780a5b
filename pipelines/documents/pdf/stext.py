"""MuPDF's structured text, in the coordinates that the caller wants."""

import pymupdf
from pymupdf import mupdf

TEXT_BLOCK, VECTOR_BLOCK = mupdf.FZ_STEXT_BLOCK_TEXT, mupdf.FZ_STEXT_BLOCK_VECTOR
TEXT_FLAGS = mupdf.FZ_STEXT_USE_CID_FOR_UNKNOWN_UNICODE | mupdf.FZ_STEXT_ACCURATE_BBOXES

pymupdf.TOOLS.unset_quad_corrections(True)  # Or PyMuPDF puts the font's height in place of that of a glyph's ink.


def structured_text(drawing: pymupdf.DisplayList, matrix: pymupdf.Matrix, flags: int) -> pymupdf.TextPage:
    """`Page.get_textpage` ignores /Rotate, and `DisplayList.get_textpage` takes no matrix."""
    rect = drawing.rect * matrix
    bounds = mupdf.FzRect(rect.x0, rect.y0, rect.x1, rect.y1)
    page = mupdf.FzStextPage(bounds)
    device = mupdf.fz_new_stext_device(page, mupdf.FzStextOptions(flags | mupdf.FZ_STEXT_CLIP))
    transform = mupdf.FzMatrix(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)
    mupdf.fz_run_display_list(drawing.this, device, transform, bounds, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return pymupdf.TextPage(page)
