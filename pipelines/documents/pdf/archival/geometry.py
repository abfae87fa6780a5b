"""A new page is the old one as a viewer shows it: cropped, upright, and of a size that PDF/A allows."""

import pymupdf
from pymupdf import mupdf

from pipelines.documents.base import DocumentError

SHORTEST, LONGEST = 3.01, 14_399  # A page's sides in its own units, with a margin for rounding.


def unit_pt(page: pymupdf.Page) -> float:
    short, long = sorted((page.rect.width, page.rect.height))
    if long * SHORTEST > short * LONGEST:
        raise DocumentError("unsupported", f"page {page.number + 1} is too long and narrow for PDF/A")
    return float(max(long / LONGEST, min(short / SHORTEST, 1)))


def to_new_page(page: pymupdf.Page) -> mupdf.FzMatrix:
    """From points below the top left, as MuPDF gives them."""
    scale = 1 / unit_pt(page)
    return mupdf.FzMatrix(scale, 0, 0, -scale, 0, page.rect.height * scale)


def on_new_page(rect: pymupdf.Rect, page: pymupdf.Page) -> mupdf.FzRect:
    return mupdf.fz_transform_rect(mupdf.FzRect(rect.x0, rect.y0, rect.x1, rect.y1), to_new_page(page))
