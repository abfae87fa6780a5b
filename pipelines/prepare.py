"""The second look at a page, for those that need their pixels read: render it, and see what is on it."""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from cluster.settings import ReadingSettings
from pipelines.checks.layer import judge_layer
from pipelines.documents.base import Document
from pipelines.documents.images import TRUNCATED
from pipelines.page import PageFacts, Route
from pipelines.readers.ocr.scan import Scan
from pipelines.routing.ink import Pixels, find_ink

_USUAL_PIXELS = 3_700_000  # A letter page at 200 dpi.


class Prepared(Struct, frozen=True):
    route: Route
    scan: Scan | None  # None for a page with nothing on it.


class _Render(NamedTuple):
    pixels: Pixels
    truncated: bool


def prepare_page(document: Document, page: int, route: Route, settings: ReadingSettings) -> Prepared:
    facts, layer = document.facts(page), document.layer(page)
    if layer is not None and judge_layer(layer).trust == "unusable":
        layer = None
    render = _render(document, page, facts, min(_USUAL_PIXELS, settings.max_pixels))
    ink = find_ink(render.pixels)
    if not ink.mask.any():
        return Prepared(route, None)
    return Prepared(route, Scan(render.pixels, ink.glyph_px, layer, render.truncated))


def _render(document: Document, page: int, facts: PageFacts, pixels: int) -> _Render:
    dpi = 72 * math.sqrt(pixels / (facts.width_pt * facts.height_pt))
    image = document.render(page, dpi, pixels)
    return _Render(np.asarray(image.convert("L")), TRUNCATED in image.info)
