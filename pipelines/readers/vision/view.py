"""A page as a vision model is shown it, with what is needed to check the reply."""

import io
import math

import numpy as np
from msgspec import Struct
from PIL.Image import Image

from pipelines.checks.language import with_language
from pipelines.checks.layer import judge_layer
from pipelines.documents.base import Document
from pipelines.documents.layer import Layer
from pipelines.model.page import Block, Content, PageFacts
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.text import MODEL as LAYER_MODEL
from pipelines.readers.text import read_layer
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.ink import InkMap, map_ink

_EARLIER_OCR_NOISE = 0.15
_VERTICAL_SCRIPTS = ("Hani", "Jpan", "Hang")


class View(Struct, frozen=True, eq=False):
    """Its boxes are on the page as shown, even where the image has been turned."""

    image: bytes  # A JPEG file: a tenth of the pixels' size, and the same input for every engine.
    ink: InkMap
    layer: tuple[Block, ...] = ()  # A second reading: of the text layer if the page has a usable one, or by OCR.
    layer_noise: float = 0.0  # The share of the page on which the layer may be the one that is wrong.
    rotation: int = 0  # Degrees clockwise by which the image was turned to set its text upright.
    truncated: bool = False  # Part of the image's file is missing.
    by_ocr: bool = False  # `layer` is OCR's reading.

    @property
    def witness(self) -> str:
        return "OCR" if self.by_ocr else "the text layer"


def view_of(
    document: Document, page: int, scan: Scan, adapter: Adapter, max_pixels: int, ocr: Content | None = None
) -> View:
    facts = document.facts(page)
    pixels = _pixels(facts, adapter, max_pixels)
    image = document.render(page, 72 * math.sqrt(pixels / (facts.width_pt * facts.height_pt)), pixels)
    # Where the OCR lane kept the text layer, the words are still the layer's.
    by_ocr = ocr is not None and not ocr.model.startswith(LAYER_MODEL)
    if ocr and by_ocr:
        blocks, noise, rotation = ocr.blocks, 0.0, _upright(ocr)
    else:
        blocks, noise, rotation = _evidence(scan.layer or document.layer(page))
    if rotation:
        image = image.rotate(-rotation, expand=True)
    return View(_jpeg(image), map_ink(scan.pixels, scan.glyph_px), blocks, noise, rotation, scan.truncated, by_ocr)


def view_of_image(image: Image) -> View:
    """For a picture that is already of the size that the model wants."""
    return View(_jpeg(image), map_ink(np.asarray(image.convert("L"))))


def _pixels(facts: PageFacts, adapter: Adapter, max_pixels: int) -> int:
    pixels = min(adapter.pixels, max_pixels)
    if adapter.long_edge_px is None:
        return pixels
    short, long = sorted((facts.width_pt, facts.height_pt))
    return min(pixels, math.ceil(adapter.long_edge_px**2 * short / long))


def _evidence(layer: Layer | None) -> tuple[tuple[Block, ...], float, int]:
    if layer is None or (verdict := judge_layer(layer)).trust == "unusable":
        return (), 1.0, 0
    # A layer that is doubtful for its fonts still places words, but cannot contradict a model.
    noise = 0.0 if verdict.trust == "sound" else _EARLIER_OCR_NOISE if layer.hidden > 0.5 else 1.0
    content = with_language(read_layer(layer, verdict), None)
    return content.blocks, noise, _upright(content)


def _upright(content: Content) -> int:
    """Vertical Chinese and Japanese is turned on its side to be read, and a model must see it as it stands."""
    return 0 if content.rotation == 270 and content.script in _VERTICAL_SCRIPTS else content.rotation


def _jpeg(image: Image) -> bytes:
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=95, subsampling=0)  # Full colour resolution, for coloured type.
    return file.getvalue()
