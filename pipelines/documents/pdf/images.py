"""The images on a page: where they are, whether one is a scan, and whether they look as if they held text."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pymupdf
from pymupdf import mupdf

from pipelines.documents.layer import Picture
from pipelines.documents.pdf.stext import TEXT_BLOCK, structured_text
from pipelines.documents.pdf.streams import resources
from pipelines.documents.pdf.thumbnail import measure_print
from pipelines.layout.geometry import area, clusters, holds, intersection
from pipelines.layout.sheet import Rect, Sheet
from pipelines.model.page import SourceImage

POINTS_PER_INCH = 72
SCAN_SHARE = 0.5  # Of the page.
COVER_GRID = 64
SMALLEST_SHARE = 0.03  # Of the page. Smaller images are logos and icons.
MOST_MEASURED = 6
THUMBNAIL_PX = 640  # Along the page's longer side, where print of 8 points is still a row of marks.


class Placement(NamedTuple):
    rect: Rect
    width_px: int
    height_px: int
    dpi: float
    masked: bool = False
    over: tuple[Rect, ...] = ()  # The parts of it under which text was drawn.


# A page's facts and its layer both need the list.
_listed: WeakKeyDictionary[pymupdf.DisplayList, dict[tuple[float, ...], tuple[list[Placement], int]]] = (
    WeakKeyDictionary()
)


def placements(drawing: pymupdf.DisplayList, matrix: pymupdf.Matrix) -> tuple[list[Placement], int]:
    """The images in the order of drawing, and the number of characters that a later, opaque image covers."""
    known, key = _listed.setdefault(drawing, {}), (matrix.a, matrix.b, matrix.c, matrix.d, matrix.e, matrix.f)
    if key not in known:
        known[key] = _placements(drawing, matrix)
    return known[key]


def _placements(drawing: pymupdf.DisplayList, matrix: pymupdf.Matrix) -> tuple[list[Placement], int]:
    found = structured_text(drawing, matrix, mupdf.FZ_STEXT_PRESERVE_IMAGES)
    page: Rect = tuple(drawing.rect * matrix)
    images, covers = [], []
    texts = [(number, tuple(rect), text) for *rect, text, number, kind in found.extractBLOCKS() if kind == TEXT_BLOCK]
    for image in found.extractIMGINFO():
        rect = intersection(image["bbox"], page)
        a, b, c, d, _, _ = image["transform"]
        if area(rect) and (placed := abs(a * d - b * c)):
            dpi = POINTS_PER_INCH * math.sqrt(image["width"] * image["height"] / placed)
            under = (intersection(rect, text) for number, text, _ in texts if number < image["number"])
            over = tuple(filter(area, under))
            images.append(Placement(rect, image["width"], image["height"], dpi, image["has-mask"], over))
            if area(rect) > SCAN_SHARE * area(page) and image["size"] and not image["has-mask"]:
                covers.append((image["number"], rect))
    buried = sum(
        len("".join(text.split()))
        for number, rect, text in texts
        if any(number < later and holds(cover, rect) for later, cover in covers)
    )
    return images, buried


def names_images(page: pymupdf.Page) -> bool:
    """`Page.get_images` describes every font and image of the page, and most pages have no XObject at all."""
    return bool(mupdf.pdf_dict_len(resources(page, "XObject")) and page.get_images())


def find_scan(page: pymupdf.Page, drawing: pymupdf.DisplayList) -> SourceImage | None:
    """The finest of the images that fill most of the page: a compressed scan may have a coarse one beneath."""
    if not names_images(page) and (mupdf.pdf_dict_len(resources(page, "Font")) or page.get_fonts()):
        return None
    images, _ = placements(drawing, pymupdf.Matrix(1, 1))
    large = [image for image in images if area(image.rect) >= SCAN_SHARE * area(tuple(page.rect))]
    if not large:
        return None
    scan = max(large, key=lambda image: image.dpi)
    return SourceImage(scan.width_px, scan.height_px, round(scan.dpi, 1))


def cover(rects: Sequence[Rect], width: float, height: float) -> float:
    """The share of the page under the rectangles, which may overlap."""
    grid = np.zeros((COVER_GRID, COVER_GRID), bool)
    across, down = COVER_GRID / width, COVER_GRID / height
    for left, top, right, bottom in rects:
        grid[round(top * down) : round(bottom * down), round(left * across) : round(right * across)] = True
    return float(grid.mean())


def measure(
    rects: Sequence[Rect], drawing: pymupdf.DisplayList, matrix: pymupdf.Matrix, sheet: Sheet
) -> tuple[Picture, ...]:
    """The larger images, with tiles joined, each judged where the text layer has no words over it."""
    regions = [rect for rect, _ in clusters(rects, 1, 1) if area(rect) >= SMALLEST_SHARE * sheet.width * sheet.height]
    scale = THUMBNAIL_PX / max(sheet.width, sheet.height)
    words = [token.rect for run in (*sheet.runs, *sheet.sideways) for token in run] if regions else []
    pictures = []
    for region in sorted(regions, key=area, reverse=True)[:MOST_MEASURED]:
        clip = pymupdf.Rect(region) * ~matrix
        pixmap = drawing.get_pixmap(
            matrix=matrix * pymupdf.Matrix(scale, scale), colorspace=pymupdf.csGRAY, alpha=False, clip=clip
        )
        grey = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)
        known = np.zeros(grey.shape, bool)
        for word in (word for word in words if area(intersection(word, region))):
            left, top, right, bottom = (
                round(side * scale) - origin for side, origin in zip(word, (pixmap.x, pixmap.y) * 2, strict=True)
            )
            known[max(top - 2, 0) : max(bottom + 2, 0), max(left - 2, 0) : max(right + 2, 0)] = True
        pictures.append(Picture(region, *measure_print(grey, known)))
    return tuple(pictures)
