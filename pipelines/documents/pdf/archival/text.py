"""Text set again, with each glyph at its place."""

from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.archival.fonts import Glyph, GlyphDrawer, OutlineSubset, Type3Subset
from pipelines.documents.pdf.archival.paths import entries
from pipelines.documents.pdf.truetype import EM

VERTICAL_ORIGIN = 0.5, 0.88  # PDF's default, in ems from the start of a glyph's baseline.
SAME_BASELINE_EM = 0.0005
LONGEST_RUN_EM = 10_000
GLYPHS_A_RUN = 1000  # PDF/A limits a string's length.
LETTERS_A_GLYPH = 100  # And a CMap that of a meaning.

Subset = OutlineSubset | Type3Subset


class Typesetter:
    """Holds the fonts of some pages of the new file."""

    def __init__(self, pdf: pymupdf.Document) -> None:
        self._pdf = pdf
        self._subsets: dict[tuple[int, bool, bool], Subset] = {}

    def operators(self, text: mupdf.fz_text, ctm: mupdf.fz_matrix, drawer: GlyphDrawer | None) -> str:
        """For the inside of a text object. Without a `drawer`, the glyphs are empty."""
        shown = []
        for span in _spans(text):
            subset = self._subset(span, is_drawn=drawer is not None)
            shown.append(f"/F{subset.xref} 1 Tf")
            for run in _runs(span, subset):
                first, _ = run[0]
                start = mupdf.FzMatrix(span.trm.a, span.trm.b, span.trm.c, span.trm.d, first.x, first.y)
                if span.wmode:
                    start = mupdf.fz_pre_translate(start, *VERTICAL_ORIGIN)
                codes = "".join((f">{kern}<" if kern else "") + subset.code(glyph, drawer) for glyph, kern in run)
                shown.append(f"{entries(mupdf.fz_concat(start, mupdf.FzMatrix(ctm)))} Tm [<{codes}>] TJ")
        return "\n".join(shown)

    def embed_fonts(self) -> None:
        for subset in self._subsets.values():
            subset.embed()

    def _subset(self, span: mupdf.fz_text_span, is_drawn: bool) -> Subset:
        is_vertical = bool(span.wmode)
        key = int(span.font.this), is_vertical, is_drawn
        if key not in self._subsets:
            font = mupdf.FzFont(mupdf.ll_fz_keep_font(span.font))  # Held, so that no other font takes its address.
            is_type3 = bool(span.font.t3procs)
            self._subsets[key] = (
                Type3Subset(self._pdf, font) if is_type3 else OutlineSubset(self._pdf, font, is_vertical)
            )
        return self._subsets[key]


def _spans(text: mupdf.fz_text) -> Iterator[mupdf.fz_text_span]:
    span = text.head
    while span:
        yield span
        span = span.next


def _glyphs(span: mupdf.fz_text_span) -> list[Glyph]:
    """MuPDF lists each further letter of a ligature as an item without a glyph."""
    glyphs: list[Glyph] = []
    for item in map(mupdf.FzTextSpan(span).items, range(span.len)):
        letter = chr(item.ucs) if 0 < item.ucs <= 0x10FFFF else ""
        if item.gid >= 0:
            glyphs.append(Glyph(item.gid, letter, item.x, item.y, item.adv))
        elif glyphs:
            glyphs[-1] = glyphs[-1]._replace(text=(glyphs[-1].text + letter)[:LETTERS_A_GLYPH])
    return glyphs


def _runs(span: mupdf.fz_text_span, subset: Subset) -> list[list[tuple[Glyph, int]]]:
    """Glyphs that share a baseline, each with the number that moves it to its place in a TJ array."""
    a, b, c, d = span.trm.a, span.trm.b, span.trm.c, span.trm.d
    if not (determinant := a * d - b * c):
        return []
    runs: list[list[tuple[Glyph, int]]] = []
    is_vertical, pen = span.wmode, 0
    for glyph in _glyphs(span):
        first = runs[-1][0][0] if runs else glyph
        dx, dy = glyph.x - first.x, glyph.y - first.y
        along, across = (dx * d - dy * c) / determinant, (dy * a - dx * b) / determinant
        if is_vertical:
            along, across = across, along
        if runs and abs(across) < SAME_BASELINE_EM and abs(along) < LONGEST_RUN_EM and len(runs[-1]) < GLYPHS_A_RUN:
            place = round(along * EM)
            runs[-1].append((glyph, pen - place))
        else:
            place = 0
            runs.append([(glyph, 0)])
        pen = place - EM if is_vertical else place + subset.width(glyph)
    return runs
