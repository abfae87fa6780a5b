"""Taking a page's own text out of searches, without changing a pixel of it."""

import math

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.objects import add_stream, set_contents

COMPARED_PIXELS = 2_000_000
EVERYWHERE = pymupdf.Rect(-1e5, -1e5, 1e5, 1e5)


def overrule(pdf: pymupdf.Document, index: int) -> None:
    """Text that does not show is removed. Text that does is marked as standing for nothing, as ActualText allows."""
    # All of it comes first, since earlier OCR may be ordinary text that lies under the scan.
    for which in (mupdf.PDF_REDACT_TEXT_REMOVE, mupdf.PDF_REDACT_TEXT_REMOVE_INVISIBLE):
        if _goes_unseen(pdf, index, which):
            _remove_text(pdf, index, which)
            break
    page = pdf[index]
    if page.get_text().strip():
        page.wrap_contents()
        start, end = add_stream(pdf, b"/Span <</ActualText ()>> BDC\n"), add_stream(pdf, b"\nEMC\n")
        set_contents(pdf, page, [start, *page.get_contents(), end])


def _goes_unseen(pdf: pymupdf.Document, index: int, which: int) -> bool:
    """Whether the page has such text, and looks the same without it."""
    with pymupdf.open() as trial:
        trial.insert_pdf(pdf, from_page=index, to_page=index, links=False, annots=False, widgets=False)
        text, pixels = trial[0].get_text(), _pixels(trial[0])
        _remove_text(trial, 0, which)
        return bool(trial[0].get_text() != text and _pixels(trial[0]) == pixels)


def _remove_text(pdf: pymupdf.Document, index: int, which: int) -> None:
    """From a copy of the page's content, with its annotations set aside: redaction would delete the links."""
    xref = pdf.page_xref(index)
    _, annotations = pdf.xref_get_key(xref, "Annots")
    pdf.xref_set_key(xref, "Annots", "null")
    page = pdf[index]
    set_contents(pdf, page, [add_stream(pdf, page.read_contents())])
    page.add_redact_annot(EVERYWHERE, fill=False, cross_out=False)  # type: ignore[arg-type]
    page.apply_redactions(mupdf.PDF_REDACT_IMAGE_NONE, mupdf.PDF_REDACT_LINE_ART_NONE, which)
    pdf.xref_set_key(xref, "Annots", annotations)


def _pixels(page: pymupdf.Page) -> bytes:
    scale = math.sqrt(COMPARED_PIXELS / abs(page.rect))
    digest: bytes = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), annots=False).digest
    return digest
