"""Invisible text, with each word stretched over its box."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.glyphless import ADVANCE, DESCENT, Glyphless
from pipelines.documents.pdf.objects import add_stream, numbers, set_contents
from pipelines.documents.pdf.truetype import EM
from pipelines.layout.writing import RIGHT_TO_LEFT
from pipelines.model.page import Box

LEAST_PT = 0.5  # Readers drop text that has no size.
SPACE_EM = 0.1  # Narrow enough never to reach the next word.

_STRETCH = re.compile(r"[A-Za-z\d]+(?:[.,:/]\d+)*|.", re.DOTALL)  # Numbers and Latin letters keep their own order.


class HiddenWord(NamedTuple):
    text: str
    box: Box
    turn: int  # Degrees clockwise by which the page as shown must be turned to set the word upright.
    spaced: bool  # Whether a space stands at its right.


def add_words(pdf: pymupdf.Document, page: pymupdf.Page, words: Iterable[HiddenWord], font: Glyphless) -> None:
    native = mupdf.pdf_specifics(pdf.this) if isinstance(pdf.this, mupdf.FzDocument) else pdf.this
    matrix = _from_shown(mupdf.pdf_load_object(native, page.xref))
    name = f"Pecia{font.xref}"  # The source may be an earlier export, whose font has other codes.
    width, height = page.rect.width, page.rect.height
    operators = "".join(_operators(word, width, height, font) for word in words)
    placed = numbers(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)
    text = f"\nq {placed} cm BT 3 Tr 0 Tc 0 Tw 0 Ts 100 Tz /{name} 1 Tf\n{operators}ET Q\n"
    page.wrap_contents()  # Or whatever transformation the page ends with would move the words.
    set_contents(pdf, page, [*page.get_contents(), add_stream(pdf, text.encode())])
    dictionary = mupdf.pdf_load_object(native, page.xref)  # Only now, since setting a key replaces it.
    resources = mupdf.pdf_dict_gets_inheritable(dictionary, "Resources")
    if not mupdf.pdf_is_dict(resources):
        resources = mupdf.pdf_dict_puts_dict(dictionary, "Resources", 1)
    mupdf.pdf_dict_putp(resources, f"Font/{name}", mupdf.pdf_new_indirect(native, font.xref, 0))


def _from_shown(page: mupdf.PdfObj) -> pymupdf.Matrix:
    """`Page.transformation_matrix` forgets the crop box's corner and the unit when the page is rotated."""
    matrix = mupdf.FzMatrix()
    mupdf.pdf_page_obj_transform(page, mupdf.FzRect(), matrix)
    inverse: pymupdf.Matrix = ~pymupdf.Matrix(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)
    return inverse


def _operators(word: HiddenWord, width: float, height: float, font: Glyphless) -> str:
    left, top, right, bottom = word.box[0] * width, word.box[1] * height, word.box[2] * width, word.box[3] * height
    # Points are complex numbers, as PyMuPDF's own would take most of a page's time. Times -1j turns one anticlockwise.
    corners = complex(left, bottom), complex(right, bottom), complex(right, top), complex(left, top)
    start, end, _, above = (corners[(word.turn // 90 + n) % 4] for n in range(4))
    length, size = max(abs(end - start), LEAST_PT), max(abs(above - start), LEAST_PT)
    along = size * (-1j) ** (word.turn // 90)
    up = along * -1j
    origin = start + up * DESCENT / EM
    # A PDF holds glyphs from left to right, and readers work out the order of reading from that.
    text = "".join(reversed(_STRETCH.findall(word.text))) if RIGHT_TO_LEFT.search(word.text) else word.text
    stretch = 100 * EM / ADVANCE  # In per cent, for a glyph as wide as it is high.
    place = numbers(along.real, along.imag, up.real, up.imag, origin.real, origin.imag)
    space = f" {numbers(stretch * SPACE_EM)} Tz {font.encoded(' ')} Tj" if word.spaced else ""
    return f"{place} Tm {numbers(stretch * length / size / len(text))} Tz {font.encoded(text)} Tj{space}\n"
