"""Sticky notes, and the comments on highlights and other marks, which a viewer shows only when they are opened."""

import html
import re
from collections.abc import Iterator, Sequence

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.canvas import Canvas, plain_colours
from pipelines.documents.pdf.forms import UNSEEN
from pipelines.documents.pdf.hidden import HiddenGlyph, remove_hidden
from pipelines.documents.pdf.listing import list_page
from pipelines.documents.pdf.streams import annotations, name_at, text_at
from pipelines.layout.geometry import grown, holds
from pipelines.layout.sheet import Rect
from pipelines.model.page import Block

STICKY_NOTE = "Text"
# Not FreeText, whose words are drawn on the page, nor Redact, which marks what is to go.
COMMENTED = frozenset(
    re.findall(
        r"\w+",
        "Text Highlight Underline Squiggly StrikeOut Caret Square Circle Line Polygon PolyLine Ink Stamp "
        "FileAttachment",
    )
)

_TAG = re.compile(r"<[^<>]*>")


@plain_colours()
def read_comments(page: pymupdf.Page, drawing: pymupdf.DisplayList) -> list[Block]:
    """A `footnote` for each, with the box of its mark."""
    found = [(one, text) for one in annotations(page) if _is_shown(one) and (text := _comment(one))]
    quoting: set[int] = set()
    if any(_kind(one) != STICKY_NOTE for one, _ in found):
        listing = list_page(Canvas(page, drawing, pymupdf.Matrix(1, 1)))
        quoting = set(map(_number, quoting_annotations(page, remove_hidden(listing))))
    return [_block(one, text, page.rect) for one, text in found if _number(one) not in quoting]


def quoting_annotations(page: pymupdf.Page, hidden: Sequence[HiddenGlyph]) -> Iterator[mupdf.PdfAnnot]:
    """Those that mark hidden text. Viewers copy the words under a highlight into its comment, even if it is black."""
    for annotation in annotations(page):
        rect = grown(_rect(annotation), 1)
        if _kind(annotation) not in (STICKY_NOTE, "FreeText") and any(holds(rect, g.origin * 2) for g in hidden):
            yield annotation


def _kind(annotation: mupdf.PdfAnnot) -> str:
    return name_at(mupdf.pdf_annot_obj(annotation), "Subtype")


def _number(annotation: mupdf.PdfAnnot) -> int:
    return int(mupdf.pdf_to_num(mupdf.pdf_annot_obj(annotation)))


def _rect(annotation: mupdf.PdfAnnot) -> Rect:
    bounds = mupdf.pdf_bound_annot(annotation)
    return bounds.x0, bounds.y0, bounds.x1, bounds.y1


def _is_shown(annotation: mupdf.PdfAnnot) -> bool:
    return _kind(annotation) in COMMENTED and not mupdf.pdf_annot_flags(annotation) & UNSEEN


def _comment(annotation: mupdf.PdfAnnot) -> str:
    entries = mupdf.pdf_annot_obj(annotation)
    text = text_at(entries, "Contents") or html.unescape(_TAG.sub(" ", text_at(entries, "RC")))
    return " ".join(text.split())


def _block(annotation: mupdf.PdfAnnot, text: str, page: pymupdf.Rect) -> Block:
    author = " ".join(text_at(mupdf.pdf_annot_obj(annotation), "T").split())
    sizes = (page.width, page.height) * 2
    left, top, right, bottom = (
        min(max(side / size, 0.0), 1.0) for side, size in zip(_rect(annotation), sizes, strict=True)
    )
    return Block(
        "footnote", f"Comment by {author}: {text}" if author else f"Comment: {text}", (left, top, right, bottom)
    )
