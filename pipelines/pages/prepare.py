"""The second look at a page, for those whose pixels must be read: render it, and see what is on it."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from cluster.settings import ReadingSettings
from pipelines.checks.layer import judge_layer
from pipelines.documents.base import Document, DocumentError
from pipelines.documents.images import TRUNCATED
from pipelines.imaging.blank import is_blank
from pipelines.imaging.ink import find_ink
from pipelines.model.page import PageFacts, Route
from pipelines.readers.ocr.scan import Scan
from pipelines.routing.pixels import dense_reasons

# Sizes on paper cannot be trusted, so a page is rendered to a number of pixels and then to the size of its letters.
_USUAL_PIXELS = 3_700_000  # A letter page at 200 dpi.
_PICTURE_PIXELS = 2_400_000  # At 160 dpi, which few pictures on born-digital pages exceed.
_MIN_GLYPH_PX = 9  # Smaller letters lose their shapes.
_AMPLE_GLYPH_PX = 13
_MIN_GAIN = 1.4  # In pixels, for a second rendering to be worth its cost.


class Prepared(Struct, frozen=True):
    route: Route
    scan: Scan | None  # None for a page with nothing on it.


def prepare_page(document: Document, page: int, route: Route, settings: ReadingSettings) -> Prepared:
    facts, layer = document.facts(page), document.layer(page)
    verdict = judge_layer(layer) if layer else None
    if verdict and verdict.trust == "sound" and verdict.pictures:  # The survey has routed it by its layer.
        scan = _render(document, page, facts, min(_PICTURE_PIXELS, settings.max_pixels))
        return Prepared(route, replace(scan, layer=layer))
    scan = _render(document, page, facts, min(_USUAL_PIXELS, settings.max_pixels))

    ink = find_ink(scan.pixels)
    if is_blank(scan.pixels, ink):
        if scan.truncated:
            raise DocumentError("damaged", "the image file is cut off, and the part that is left is empty")
        return Prepared(route, None)
    if 0 < ink.glyph_px < _MIN_GLYPH_PX:
        source_pixels = facts.image.width_px * facts.image.height_px if facts.image else math.inf
        pixels = min(scan.pixels.size * (_AMPLE_GLYPH_PX / ink.glyph_px) ** 2, source_pixels, settings.max_pixels)
        if pixels >= _MIN_GAIN * scan.pixels.size:
            scan = _render(document, page, facts, int(pixels))
            ink = find_ink(scan.pixels)

    if reasons := dense_reasons(ink, settings.quality):
        route = Route("dense", route.fallback, tuple(dict.fromkeys(route.reasons + reasons)))
    to_check = layer if verdict and (verdict.trust == "doubtful" or verdict.partly_readable) else None
    return Prepared(route, replace(scan, glyph_px=ink.glyph_px, layer=to_check))


def _render(document: Document, page: int, facts: PageFacts, pixels: int) -> Scan:
    image = document.render(page, 72 * math.sqrt(pixels / (facts.width_pt * facts.height_pt)), pixels)
    return Scan(np.asarray(image.convert("L")), truncated=TRUNCATED in image.info)
