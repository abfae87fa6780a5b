"""A page in the coordinates of its sheet, with what is costly to learn about it worked out once and only if asked."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pymupdf
from numpy.typing import NDArray
from pymupdf import mupdf

from pipelines.documents.pdf.images import Placement, placements
from pipelines.layout.geometry import area, intersection
from pipelines.layout.sheet import Rect

MOST_PIXELS = 6_000_000
EVERYWHERE = -1e6, -1e6, 1e6, 1e6


@contextmanager
def plain_colours() -> Iterator[None]:
    """Setting up a conversion between colour profiles takes longer than reading a page, and contrast needs none."""
    mupdf.fz_disable_icc()
    try:
        yield
    finally:
        mupdf.fz_enable_icc()


class RegionPixels:
    """The pixels of a region, in RGB."""

    def __init__(self, pixmap: pymupdf.Pixmap, scale: float) -> None:
        self._pixels = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, 3)
        self._left, self._top = pixmap.x, pixmap.y
        self.scale = scale

    def within(self, rect: Rect) -> NDArray[np.int16]:
        """At least one pixel, unless the rectangle is off the region."""
        left, right = round(rect[0] * self.scale) - self._left, round(rect[2] * self.scale) - self._left
        top, bottom = round(rect[1] * self.scale) - self._top, round(rect[3] * self.scale) - self._top
        rows, columns = slice(max(top, 0), max(bottom, top + 1, 0)), slice(max(left, 0), max(right, left + 1, 0))
        return self._pixels[rows, columns].astype(np.int16)


class Canvas:
    def __init__(self, page: pymupdf.Page, drawing: pymupdf.DisplayList, matrix: pymupdf.Matrix) -> None:
        self.page, self.drawing, self.matrix = page, drawing, matrix
        self.bounds: Rect = tuple(page.rect * matrix)

    @cached_property
    def content(self) -> bytes:
        """The page's own operators, without those of the forms that it draws."""
        content: bytes = self.page.read_contents()
        return content

    @cached_property
    def strokes(self) -> list[dict[str, Any]]:
        """The stroked paths with their points, which `place` brings onto the sheet."""
        return [path for path in self.page.get_cdrawings() if "s" in path["type"] and path["stroke_opacity"]]

    def images(self) -> tuple[list[Placement], int]:
        return placements(self.drawing, self.matrix)

    def place(self, rect: Rect) -> Rect:
        """From the page before any /Rotate. PyMuPDF's own rectangles would take ten times as long."""
        a, b, c, d, e, f = self._from_unrotated
        x0, x1 = sorted((a * rect[0] + c * rect[1] + e, a * rect[2] + c * rect[3] + e))
        y0, y1 = sorted((b * rect[0] + d * rect[1] + f, b * rect[2] + d * rect[3] + f))
        return x0, y0, x1, y1

    def snapshot(self, region: Rect, scale: float, text: bool = True) -> RegionPixels:
        """Without `text`, filled glyphs are left out. Outlines may stay."""
        region = intersection(region, self.bounds)
        scale = min(scale, math.sqrt(MOST_PIXELS / max(area(region), 1)))
        left, top = math.floor(region[0] * scale), math.floor(region[1] * scale)
        right, bottom = max(math.ceil(region[2] * scale), left + 1), max(math.ceil(region[3] * scale), top + 1)
        pixmap = pymupdf.Pixmap(pymupdf.csRGB, (left, top, right, bottom), False)
        pixmap.clear_with(255)
        devices = [mupdf.fz_new_draw_device(mupdf.FzMatrix(), pixmap.this)]
        if not text:
            everywhere = mupdf.FzRect(*EVERYWHERE)
            culled = mupdf.vector_fz_rect([everywhere.internal()])
            devices.insert(0, mupdf.fz_new_culling_device_with_rects2(devices[0], culled))
        transform = mupdf.FzMatrix(*(self.matrix * pymupdf.Matrix(scale, scale)))
        scissor = mupdf.FzRect(left, top, right, bottom)
        mupdf.fz_run_display_list(self.drawing.this, devices[0], transform, scissor, mupdf.FzCookie())
        for device in devices:
            mupdf.fz_close_device(device)
        return RegionPixels(pixmap, scale)

    @cached_property
    def _from_unrotated(self) -> tuple[float, ...]:
        return tuple(self.page.rotation_matrix * self.matrix)
