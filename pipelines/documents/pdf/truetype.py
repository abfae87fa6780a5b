"""A new TrueType font, whose program, widths and meanings agree because they are written from one list of glyphs."""

import io
from collections.abc import Mapping
from typing import Any, NamedTuple

import pymupdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from pipelines.documents.pdf.objects import add_object, add_stream

EM = 1000
SYMBOLIC = 4  # Among a font descriptor's flags.
MOST_GLYPHS = 65_000
PAIRS_A_SECTION = 100  # The most that a CMap allows.


class Face(NamedTuple):
    name: str  # In ASCII letters, digits, + and -.
    ascent: int
    descent: int  # Positive.
    flags: int = SYMBOLIC
    vertical: bool = False


class _Glyph(NamedTuple):
    text: str
    width: int
    outline: Any  # A glyph of fontTools.


class TrueTypeFont:
    """Codes are handed out as glyphs turn up, since two bytes could not hold every code point."""

    def __init__(self, pdf: pymupdf.Document, face: Face) -> None:
        self._pdf, self._face = pdf, face
        self._glyphs: list[_Glyph] = []
        self.xref = add_object(pdf, "<<>>")

    def add(self, text: str, width: int, outline: Any = None) -> str:
        """The new glyph's code, in hexadecimal. Without an outline it draws nothing."""
        if len(self._glyphs) >= MOST_GLYPHS:
            raise ValueError(f"a font would need more than {MOST_GLYPHS:,} glyphs")
        self._glyphs.append(_Glyph(text, width, outline or TTGlyphPen(None).glyph()))
        return f"{len(self._glyphs):04x}"

    def embed(self) -> None:
        """After the last text."""
        pdf, face, program = self._pdf, self._face, self._program()
        descriptor = add_object(
            pdf,
            f"<</Type/FontDescriptor/FontName/{face.name}/Flags {face.flags}/ItalicAngle 0/StemV 80"
            f"/FontBBox[0 {-face.descent} {EM} {face.ascent}]/Ascent {face.ascent}/Descent {-face.descent}"
            f"/CapHeight {face.ascent}/FontFile2 {add_stream(pdf, program, f'/Length1 {len(program)}')} 0 R>>",
        )
        widths = " ".join(str(glyph.width) for glyph in self._glyphs)
        descendant = add_object(
            pdf,
            f"<</Type/Font/Subtype/CIDFontType2/BaseFont/{face.name}/FontDescriptor {descriptor} 0 R/W[0[0 {widths}]]"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/CIDToGIDMap/Identity>>",
        )
        meanings = {code: glyph.text for code, glyph in enumerate(self._glyphs, 1)}
        pdf.update_object(
            self.xref,
            f"<</Type/Font/Subtype/Type0/BaseFont/{face.name}/Encoding/Identity-{'V' if face.vertical else 'H'}"
            f"/DescendantFonts[{descendant} 0 R]/ToUnicode {add_meanings(pdf, meanings, 2)} 0 R>>",
        )

    def _program(self) -> bytes:
        name, ascent, descent, *_ = self._face
        glyphs = {".notdef": _Glyph("", 0, TTGlyphPen(None).glyph())}
        glyphs |= {f"g{code}": glyph for code, glyph in enumerate(self._glyphs, 1)}
        font = FontBuilder(EM)
        font.setupGlyphOrder(list(glyphs))
        font.setupCharacterMap({})
        font.setupGlyf({key: glyph.outline for key, glyph in glyphs.items()})
        font.setupHorizontalMetrics({key: (glyph.width, glyph.outline.xMin) for key, glyph in glyphs.items()})
        font.setupHorizontalHeader(ascent=ascent, descent=-descent)
        font.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
        font.setupOS2(sTypoAscender=ascent, sTypoDescender=-descent, usWinAscent=ascent, usWinDescent=descent, fsType=0)
        font.setupPost(keepGlyphNames=False)
        data = io.BytesIO()
        font.save(data)
        return data.getvalue()


def add_meanings(pdf: pymupdf.Document, meanings: Mapping[int, str], code_bytes: int) -> int:
    """A font's ToUnicode table."""
    pairs = [
        f"<{code.to_bytes(code_bytes).hex()}> <{text.encode('utf-16-be', 'replace').hex()}>\n"
        for code, text in meanings.items()
        if text
    ]
    sections = (pairs[start : start + PAIRS_A_SECTION] for start in range(0, len(pairs), PAIRS_A_SECTION))
    table = (
        "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n"
        "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def\n"
        "/CMapName /Adobe-Identity-UCS def\n/CMapType 2 def\n"
        f"1 begincodespacerange\n<{'00' * code_bytes}> <{'ff' * code_bytes}>\nendcodespacerange\n"
        + "".join(f"{len(section)} beginbfchar\n{''.join(section)}endbfchar\n" for section in sections)
        + "endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend\n"
    )
    return add_stream(pdf, table.encode())
