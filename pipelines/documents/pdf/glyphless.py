"""A font that draws nothing and spells anything: all codes share an empty glyph, and a table says what they mean."""

import io
from functools import cache

import pymupdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from pipelines.documents.pdf.objects import add_object, add_stream

NAME = "PeciaGlyphless"
EM = 1000
ASCENT, DESCENT, ADVANCE = 800, 200, 500
PAIRS_A_SECTION = 100  # The most that a CMap allows.


class Glyphless:
    """Codes are handed out as characters turn up, since two bytes could not hold every code point."""

    def __init__(self, pdf: pymupdf.Document) -> None:
        self._pdf = pdf
        self._codes: dict[str, int] = {}
        self.xref = add_object(pdf, "<<>>")

    def encoded(self, text: str) -> str:
        return f"<{''.join(f'{self._codes.setdefault(char, len(self._codes) + 1):04x}' for char in text)}>"

    def embed(self) -> None:
        """After the last text."""
        pdf, program = self._pdf, _program()
        descriptor = add_object(
            pdf,
            f"<</Type/FontDescriptor/FontName/{NAME}/Flags 5/FontBBox[0 -{DESCENT} {ADVANCE} {ASCENT}]/ItalicAngle 0"
            f"/Ascent {ASCENT}/Descent -{DESCENT}/CapHeight {ASCENT}/StemV 80"
            f"/FontFile2 {add_stream(pdf, program, f'/Length1 {len(program)}')} 0 R>>",
        )
        glyphs = add_stream(pdf, b"\0\0" + b"\0\1" * len(self._codes))
        descendant = add_object(
            pdf,
            f"<</Type/Font/Subtype/CIDFontType2/BaseFont/{NAME}/FontDescriptor {descriptor} 0 R/DW {ADVANCE}"
            f"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/CIDToGIDMap {glyphs} 0 R>>",
        )
        pdf.update_object(
            self.xref,
            f"<</Type/Font/Subtype/Type0/BaseFont/{NAME}/Encoding/Identity-H/DescendantFonts[{descendant} 0 R]"
            f"/ToUnicode {add_stream(pdf, self._meanings().encode())} 0 R>>",
        )

    def _meanings(self) -> str:
        pairs = [f"<{code:04x}> <{char.encode('utf-16-be', 'replace').hex()}>\n" for char, code in self._codes.items()]
        sections = (pairs[start : start + PAIRS_A_SECTION] for start in range(0, len(pairs), PAIRS_A_SECTION))
        return (
            "/CIDInit /ProcSet findresource begin\n12 dict begin\nbegincmap\n"
            "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def\n"
            "/CMapName /Adobe-Identity-UCS def\n/CMapType 2 def\n"
            "1 begincodespacerange\n<0000> <ffff>\nendcodespacerange\n"
            + "".join(f"{len(section)} beginbfchar\n{''.join(section)}endbfchar\n" for section in sections)
            + "endcmap\nCMapName currentdict /CMap defineresource pop\nend\nend\n"
        )


@cache
def _program() -> bytes:
    glyphs = [".notdef", "blank"]
    font = FontBuilder(EM)
    font.setupGlyphOrder(glyphs)
    font.setupCharacterMap({ord(" "): "blank"})
    font.setupGlyf({name: TTGlyphPen(None).glyph() for name in glyphs})
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (ADVANCE, 0)))
    font.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT)
    font.setupNameTable({"familyName": NAME, "styleName": "Regular", "psName": NAME})
    font.setupOS2(sTypoAscender=ASCENT, sTypoDescender=-DESCENT, usWinAscent=ASCENT, usWinDescent=DESCENT, fsType=0)
    font.setupPost()
    data = io.BytesIO()
    font.save(data)
    return data.getvalue()
