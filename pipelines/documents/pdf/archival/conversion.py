"""The steps from a PDF to one that lacks only its XMP to be PDF/A-2b."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pymupdf
from PIL import Image

from pipelines.documents.base import DocumentError
from pipelines.documents.pdf.archival.colours import srgb_profile
from pipelines.documents.pdf.archival.content import resources_of
from pipelines.documents.pdf.archival.devices import PageDevice, TextDevice
from pipelines.documents.pdf.archival.geometry import on_new_page, unit_pt
from pipelines.documents.pdf.archival.likeness import look_alike
from pipelines.documents.pdf.archival.navigation import copy_annotations, copy_bookmarks, copy_labels
from pipelines.documents.pdf.archival.paths import sides
from pipelines.documents.pdf.archival.pictures import Pictures
from pipelines.documents.pdf.archival.text import Typesetter
from pipelines.documents.pdf.attachments import has_collection
from pipelines.documents.pdf.document import PdfDocument
from pipelines.documents.pdf.image_pages import HELD_BYTES
from pipelines.documents.pdf.objects import add_object, add_stream, extended, numbers
from pipelines.documents.pdf.opening import FAULTS, open_pdf
from pipelines.documents.pdf.overdraw import check_drawable
from pipelines.documents.pdf.xfa import is_dynamic

PAGES_A_STEP = 32  # They share fonts and images.
RENDERED_DPI, RENDERED_PIXELS = 300, 40_000_000
MOST_OBJECTS = 8_000_000  # PDF/A allows 8,388,607, and the last step adds a few.


class Conversion(NamedTuple):
    source: Path
    target: Path


class Progress(NamedTuple):
    done: int  # How many of the file's pages are drawn.
    rendered: list[int]  # The positions, from 0, of those of this step that became images.


def begin(files: Conversion, passwords: Sequence[str]) -> None:
    """Writes the output intent, bookmarks and labels, and every page empty, so that a link can lead to a later one."""
    with open_pdf(files.source, passwords) as source, extended(files.target) as pdf:
        if has_collection(source):
            raise DocumentError("unsupported", "it is a portfolio, and PDF/A-2 could hold only its cover")
        if is_dynamic(source):
            raise DocumentError("unsupported", "it is an XFA form, which PDF/A forbids")
        catalogue = pdf.pdf_catalog()
        tree = int(pdf.xref_get_key(catalogue, "Pages")[1].split()[0])
        pages = [add_object(pdf, f"<</Type/Page/Parent {tree} 0 R/Resources<<>>>>") for _ in range(source.page_count)]
        pdf.update_object(tree, f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{n} 0 R' for n in pages)}]>>")
        profile = add_stream(pdf, srgb_profile(), "/N 3")
        intent = f"/Type/OutputIntent/S/GTS_PDFA1/OutputConditionIdentifier(sRGB)/DestOutputProfile {profile} 0 R"
        pdf.update_object(catalogue, f"<</Type/Catalog/Pages {tree} 0 R/OutputIntents[<<{intent}>>]>>")
        copy_bookmarks(source, pdf)
        copy_labels(source, pdf)


def draw_pages(files: Conversion, start: int, passwords: Sequence[str], after_page: Callable[[], None]) -> Progress:
    """As many as memory should hold. One that cannot be drawn again to look the same becomes an image."""
    with open_pdf(files.source, passwords) as source, extended(files.target) as pdf:
        typesetter, pictures = Typesetter(pdf), Pictures(pdf)
        is_drawn: dict[int, bool] = {}
        for index in range(start, min(start + PAGES_A_STEP, source.page_count)):
            with _page(source, index) as (page, _):
                is_drawn[index] = _redraw(page, pdf, PageDevice(pdf, typesetter, pictures, page))
            after_page()
            if pictures.held_bytes > HELD_BYTES:
                break
        typesetter.embed_fonts()  # Only now can the new pages be looked at.
        rendered = []
        for index, drawn in is_drawn.items():
            with _page(source, index) as (page, drawing):
                if not (drawn and look_alike(drawing, pdf[index].get_displaylist())):
                    _show_image(page, pdf, pictures.of_pixels(_rendering(files.source, index + 1, passwords)))
                    rendered.append(index)
                copy_annotations(page, drawing, pdf)
            after_page()
        if pdf.xref_length() > MOST_OBJECTS:
            raise DocumentError("too_large", "it has more objects than PDF/A allows; export it in parts, with --pages")
        return Progress(start + len(is_drawn), rendered)


@contextmanager
def _page(source: pymupdf.Document, index: int) -> Iterator[tuple[pymupdf.Page, pymupdf.DisplayList]]:
    try:
        page = source[index]
        drawing = page.get_displaylist()
        check_drawable(drawing)
        yield page, drawing
    except FAULTS as fault:
        raise DocumentError("damaged", f"page {index + 1} cannot be drawn ({fault})") from fault


def _redraw(page: pymupdf.Page, pdf: pymupdf.Document, device: PageDevice) -> bool:
    with suppress(*FAULTS):
        _fill(page, pdf, device.record(page))
        return True
    return False


def _rendering(source: Path, page: int, passwords: Sequence[str]) -> Image.Image:
    with closing(PdfDocument(source, passwords)) as document:
        scan = document.facts(page).image
        return document.render(page, max(RENDERED_DPI, (scan and scan.dpi) or 0), RENDERED_PIXELS)


def _show_image(page: pymupdf.Page, pdf: pymupdf.Document, image: int) -> None:
    typesetter, box = Typesetter(pdf), on_new_page(page.rect, page)
    text = TextDevice(pdf, typesetter).record(page)
    typesetter.embed_fonts()
    _fill(page, pdf, f"q {numbers(box.x1, 0, 0, box.y1, 0, 0)} cm /X{image} Do Q\n{text}")


def _fill(page: pymupdf.Page, pdf: pymupdf.Document, operators: str) -> None:
    """Gives the new page the size of the old, and its content."""
    xref = pdf.page_xref(page.number)
    pdf.xref_set_key(xref, "MediaBox", f"[{sides(on_new_page(page.rect, page))}]")
    if (unit := unit_pt(page)) != 1:
        pdf.xref_set_key(xref, "UserUnit", numbers(unit))
    pdf.xref_set_key(xref, "Resources", resources_of(operators))
    pdf.xref_set_key(xref, "Contents", f"{add_stream(pdf, f'{operators} '.encode())} 0 R")
