"""Whether a page that was drawn again looks as it did."""

import math

import cv2
import numpy as np
import pymupdf
from PIL import Image, ImageChops

COMPARED_PIXELS = 1_000_000
MARK_LEVELS = 110  # Of 255. A pixel this unlike all those around its place in the other page is a mark that differs.
PATCH_PX, PATCH_LEVELS = 32, 12  # A square whose mean differs by more has changed its colour.
NEIGHBOURS = np.ones((3, 3), np.uint8)  # An edge may fall a pixel further on.


def look_alike(first: pymupdf.DisplayList, second: pymupdf.DisplayList) -> bool:
    scale = math.sqrt(COMPARED_PIXELS / abs(first.rect))
    size = max(round(first.rect.width * scale), 1), max(round(first.rect.height * scale), 1)
    one, other = _pixels(first, size), _pixels(second, size)
    patches = ImageChops.difference(one.reduce(PATCH_PX), other.reduce(PATCH_PX))
    if np.asarray(patches).max() > PATCH_LEVELS:
        return False
    return max(_strongest_mark(one, other), _strongest_mark(other, one)) <= MARK_LEVELS


def _strongest_mark(image: Image.Image, other: Image.Image) -> int:
    pixels, others = np.asarray(image), np.asarray(other)
    darker = cv2.subtract(cv2.erode(others, NEIGHBOURS), pixels)
    lighter = cv2.subtract(pixels, cv2.dilate(others, NEIGHBOURS))
    return int(max(darker.max(), lighter.max()))


def _pixels(drawing: pymupdf.DisplayList, size: tuple[int, int]) -> Image.Image:
    matrix = pymupdf.Matrix(size[0] / drawing.rect.width, size[1] / drawing.rect.height)
    pixmap = drawing.get_pixmap(matrix=matrix, colorspace=pymupdf.csRGB, alpha=False)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples_mv).crop((0, 0, *size))
