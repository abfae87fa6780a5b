"""A font that draws nothing and spells anything."""

import pymupdf

from pipelines.documents.pdf.truetype import Face, TrueTypeFont

ASCENT, DESCENT, ADVANCE = 800, 200, 500


class Glyphless(TrueTypeFont):
    def __init__(self, pdf: pymupdf.Document) -> None:
        super().__init__(pdf, Face("PeciaGlyphless", ASCENT, DESCENT))
        self._codes: dict[str, str] = {}

    def encoded(self, text: str) -> str:
        for char in text:
            if char not in self._codes:
                self._codes[char] = self.add(char, ADVANCE)
        return f"<{''.join(self._codes[char] for char in text)}>"
