"""What was entered in a form's fields, as words on the page."""

from collections.abc import Iterator

import pymupdf
from msgspec.structs import replace
from pymupdf import mupdf

from pipelines.documents.pdf.streams import native_page
from pipelines.layout.geometry import holds
from pipelines.layout.sheet import Rect, Run, Token

TICKED, UNTICKED = "☒", "☐"
LARGEST_PT = 11.0
TICK_BOXES = (mupdf.PDF_WIDGET_TYPE_CHECKBOX, mupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
ENTRIES = (mupdf.PDF_WIDGET_TYPE_TEXT, mupdf.PDF_WIDGET_TYPE_COMBOBOX, mupdf.PDF_WIDGET_TYPE_LISTBOX)
UNSEEN = mupdf.PDF_ANNOT_IS_HIDDEN | mupdf.PDF_ANNOT_IS_NO_VIEW


def with_fields(runs: tuple[Run, ...], page: pymupdf.Page, matrix: pymupdf.Matrix) -> tuple[Run, ...]:
    """Mark the words that fields show, and put a sign for each tick box in place of the glyph that draws its tick."""
    entries: list[Rect] = []
    boxes: list[Token] = []
    for widget in _widgets(page):
        bounds, kind = mupdf.pdf_bound_widget(widget), mupdf.pdf_widget_type(widget)
        rect: Rect = tuple(pymupdf.Rect(bounds.x0, bounds.y0, bounds.x1, bounds.y1) * matrix)
        if kind in TICK_BOXES:
            sign = TICKED if _is_ticked(mupdf.pdf_annot_obj(widget)) else UNTICKED
            boxes.append(Token(sign, rect, min(rect[3] - rect[1], LARGEST_PT), kind="field"))
        elif kind in ENTRIES and mupdf.pdf_annot_field_value(widget):
            entries.append(rect)
    if not entries and not boxes:
        return runs
    marked = (
        tuple(
            replace(token, kind="field") if any(holds(rect, token.rect) for rect in entries) else token
            for token in run
            if len(token.text) > 1 or not any(holds(box.rect, token.rect) for box in boxes)
        )
        for run in runs
    )
    return (*filter(None, marked), *((box,) for box in boxes))


def _widgets(page: pymupdf.Page) -> Iterator[mupdf.PdfAnnot]:
    """`Page.widgets` reads every property and script of every field, and fails on one that is malformed."""
    widget = mupdf.pdf_first_widget(native_page(page))
    while widget.m_internal:
        if not mupdf.pdf_annot_flags(widget) & UNSEEN:
            yield widget
        widget = mupdf.pdf_next_widget(widget)


def _is_ticked(field: mupdf.PdfObj) -> bool:
    """The buttons of a radio group share one value, so each is judged by the appearance that it shows."""
    state = mupdf.pdf_to_name(mupdf.pdf_dict_gets(field, "AS")) or mupdf.pdf_field_value(field)
    return state not in ("", "Off")
