"""MuPDF's paths, as operators and as the outlines of glyphs."""

from typing import Any

from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pymupdf import mupdf

from pipelines.documents.pdf.objects import numbers
from pipelines.documents.pdf.truetype import EM

CURVE_ERROR = 0.5  # In a font's units, when a cubic curve is made quadratic.
LARGEST_COORDINATE = 16_000  # TrueType stores the step from one point to the next in 16 bits.


def sides(rect: mupdf.fz_rect) -> str:
    return numbers(rect.x0, rect.y0, rect.x1, rect.y1)


def entries(matrix: mupdf.fz_matrix) -> str:
    return numbers(matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)


def path_operators(path: Any, matrix: mupdf.fz_matrix) -> str:
    a, b, c, d, e, f = matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f
    parts = []
    for operator, points in _Walker().segments(path):
        parts += [numbers(a * x + c * y + e, b * x + d * y + f) for x, y in points]
        parts.append(operator)
    return " ".join(parts) or "0 0 0 0 re"


def stroke_operators(stroke: mupdf.fz_stroke_state, scale: float = 1) -> str:
    dashes = numbers(*(scale * mupdf.floats_getitem(stroke.dash_list, n) for n in range(stroke.dash_len)))
    return (
        f"{numbers(scale * stroke.linewidth)} w {stroke.start_cap} J {stroke.linejoin} j "
        f"{numbers(max(stroke.miterlimit, 1))} M [{dashes}] {numbers(scale * stroke.dash_phase)} d"
    )


def glyph_outline(font: mupdf.fz_font, gid: int) -> Any:
    """As MuPDF draws it, so a font that the source did not embed has the shapes of its substitute."""
    scale = mupdf.fz_scale(EM, EM)
    found = mupdf.ll_fz_outline_glyph(font, gid, scale.internal())
    if not found:
        return None
    path = mupdf.FzPath(found)
    contours: list[list[tuple[str, Any]]] = []
    for operator, points in _Walker().segments(path.m_internal):
        if any(abs(value) > LARGEST_COORDINATE for point in points for value in point):
            raise ValueError("a glyph is too large for a font")
        if operator == "m":
            contours.append([])
        contours[-1].append((operator, points))
    glyph = TTGlyphPen(None)
    pen = Cu2QuPen(glyph, CURVE_ERROR)
    draw = {"m": pen.moveTo, "l": pen.lineTo, "c": pen.curveTo}
    for contour in contours:
        for operator, points in contour:
            if operator in draw:
                draw[operator](*points)
        pen.closePath()
    return glyph.glyph()


class _Walker(mupdf.FzPathWalker2):  # type: ignore[misc]
    """MuPDF turns every other kind of segment into these four."""

    def __init__(self) -> None:
        super().__init__()
        self.use_virtual_moveto()
        self.use_virtual_lineto()
        self.use_virtual_curveto()
        self.use_virtual_closepath()
        self._segments: list[tuple[str, tuple[tuple[float, float], ...]]] = []

    def segments(self, path: Any) -> list[tuple[str, tuple[tuple[float, float], ...]]]:
        mupdf.fz_walk_path(mupdf.FzPath(mupdf.ll_fz_keep_path(path)), self, self.m_internal)
        return self._segments

    def moveto(self, _: Any, x: float, y: float) -> None:
        self._segments.append(("m", ((x, y),)))

    def lineto(self, _: Any, x: float, y: float) -> None:
        self._segments.append(("l", ((x, y),)))

    def curveto(self, _: Any, x1: float, y1: float, x2: float, y2: float, x3: float, y3: float) -> None:
        self._segments.append(("c", ((x1, y1), (x2, y2), (x3, y3))))

    def closepath(self, _: Any) -> None:
        self._segments.append(("h", ()))
