"""New fonts, each with those glyphs of one of the source's fonts that some pages use."""

import ctypes
import re
from collections.abc import Callable
from string import ascii_uppercase
from typing import NamedTuple

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.archival.content import resources_of
from pipelines.documents.pdf.archival.paths import glyph_outline, sides
from pipelines.documents.pdf.objects import add_object, add_stream, numbers
from pipelines.documents.pdf.truetype import EM, SYMBOLIC, Face, TrueTypeFont, add_meanings

FIXED_PITCH, SERIF, ITALIC = 1, 2, 64  # A font descriptor's flags.
WIDEST = 10 * EM  # Of a TrueType glyph, which has 16 bits for it.
WIDEST_TYPE3 = 999 * EM  # Its em may be one dot of a printer.
TYPE3_CODES = 256

# Gives the operators of a Type 3 glyph, from its font, its number, and whether it has colours of its own.
GlyphDrawer = Callable[[mupdf.fz_font, int, bool], str]


class Glyph(NamedTuple):
    gid: int
    text: str
    x: float
    y: float
    advance: float  # In ems.


class OutlineSubset:
    """Any font of outlines becomes TrueType, so none of the faults of its program is handed on."""

    def __init__(self, pdf: pymupdf.Document, source: mupdf.FzFont, vertical: bool) -> None:
        self._source, self._vertical = source, vertical
        self._codes: dict[tuple[int, str, int], str] = {}
        self._font = TrueTypeFont(pdf, _face(source.m_internal, pdf.xref_length(), vertical))
        self.xref = self._font.xref

    def width(self, glyph: Glyph) -> int:
        return EM if self._vertical else min(max(round(glyph.advance * EM), 0), WIDEST)

    def code(self, glyph: Glyph, drawer: GlyphDrawer | None) -> str:
        key = glyph.gid, glyph.text, self.width(glyph)
        if key not in self._codes:
            outline = glyph_outline(self._source.m_internal, glyph.gid) if drawer else None
            self._codes[key] = self._font.add(glyph.text, self.width(glyph), outline)
        return self._codes[key]

    def embed(self) -> None:
        self._font.embed()


class Type3Subset:
    """Its glyphs are drawings or bitmaps, and keep their codes."""

    def __init__(self, pdf: pymupdf.Document, source: mupdf.FzFont) -> None:
        self._pdf, self._source = pdf, source
        self._glyphs: dict[int, tuple[Glyph, str]] = {}
        self.xref = add_object(pdf, "<<>>")

    def width(self, glyph: Glyph) -> int:
        return min(max(round(glyph.advance * EM), 0), WIDEST_TYPE3)

    def code(self, glyph: Glyph, drawer: GlyphDrawer | None) -> str:
        if glyph.gid not in self._glyphs:
            self._glyphs[glyph.gid] = glyph, f"{numbers(self.width(glyph))} 0 {self._procedure(glyph.gid, drawer)}"
        return f"{glyph.gid:02x}"

    def embed(self) -> None:
        pdf, widths = self._pdf, [0] * TYPE3_CODES
        names = procedures = ""
        for code, (glyph, procedure) in sorted(self._glyphs.items()):
            widths[code] = self.width(glyph)
            names += f" {code}/g{code}"
            procedures += f"/g{code} {add_stream(pdf, procedure.encode())} 0 R"
        resources = resources_of("".join(procedure for _, procedure in self._glyphs.values()))
        meanings = add_meanings(pdf, {code: glyph.text for code, (glyph, _) in self._glyphs.items()}, 1)
        pdf.update_object(
            self.xref,
            f"<</Type/Font/Subtype/Type3/FontBBox[0 0 0 0]/FontMatrix[{numbers(1 / EM, 0, 0, 1 / EM, 0, 0)}]"
            f"/Encoding<</Differences[{names}]>>/CharProcs<<{procedures}>>/Resources{resources}"
            f"/FirstChar 0/LastChar {TYPE3_CODES - 1}/Widths[{numbers(*widths)}]/ToUnicode {meanings} 0 R>>",
        )

    def _procedure(self, gid: int, drawer: GlyphDrawer | None) -> str:
        """From after the glyph's width."""
        font = self._source.m_internal
        flags = (ctypes.c_ushort * TYPE3_CODES).from_address(int(font.t3flags))[gid]
        is_coloured = bool(flags & mupdf.FZ_DEVFLAG_COLOR)
        operators = drawer(font, gid, is_coloured) if drawer else ""
        if is_coloured or not operators:
            return f"d0\n{operators}"
        return f"{sides(mupdf.fz_bound_glyph(self._source, gid, mupdf.fz_scale(EM, EM)))} d1\n{operators}"


def _face(font: mupdf.fz_font, serial: int, vertical: bool) -> Face:
    tag = "".join(ascii_uppercase[serial // 26**place % 26] for place in range(6))  # Tells one subset from another.
    name = re.sub(r"^[A-Z]{6}\+|[^A-Za-z0-9-]", "", font.name) or "Unnamed"
    style = font.flags
    flags = SYMBOLIC | FIXED_PITCH * style.is_mono | SERIF * style.is_serif | ITALIC * style.is_italic
    ascent, descent = (round(min(abs(extent), 2) * EM) for extent in (font.ascender, font.descender))
    return Face(f"{tag}+{name}", ascent, descent, flags, vertical)
