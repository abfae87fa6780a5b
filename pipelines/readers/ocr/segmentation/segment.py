"""From the detector's first look at an upright scan to the strips that are worth reading."""

from typing import NamedTuple

from pipelines.imaging.ink import Ink, Pixels, find_ink
from pipelines.layout.sheet import Gutter, Rect, Token
from pipelines.readers.ocr.recognition.transcript import Recogniser
from pipelines.readers.ocr.segmentation.detect import Detector
from pipelines.readers.ocr.segmentation.drawing import find_drawing
from pipelines.readers.ocr.segmentation.gutters import part_columns
from pipelines.readers.ocr.segmentation.initials import with_initials
from pipelines.readers.ocr.segmentation.missed_lines import with_missed_lines
from pipelines.readers.ocr.segmentation.stacks import with_stacks_joined
from pipelines.readers.ocr.segmentation.tick_boxes import find_tick_boxes, is_ideograph, without_tick_boxes
from pipelines.readers.ocr.segmentation.watermarks import Watermark, find_watermark
from pipelines.readers.ocr.strip import Strip


class Segments(NamedTuple):
    pixels: Pixels  # Without a watermark.
    ink: Ink
    strips: list[Strip]
    gutters: tuple[Gutter, ...]
    rules: tuple[Rect, ...]
    pictures: tuple[Rect, ...]
    tick_boxes: list[Token]
    watermark: Watermark | None


def segment(pixels: Pixels, strips: list[Strip], detector: Detector, scale: float, recogniser: Recogniser) -> Segments:
    """For a level page, whose `strips` were found at `scale`."""
    ink = find_ink(pixels)
    watermark = find_watermark(pixels, ink, strips)
    if watermark and watermark.cleaned is not None:
        pixels = watermark.cleaned
        ink, strips = find_ink(pixels), detector.find(pixels, scale)
    strips = with_missed_lines(pixels, ink, strips, detector, scale)
    rules, pictures = find_drawing(pixels, ink, strips)
    strips, gutters = part_columns(ink.mask, strips)
    boxes = [box for box in find_tick_boxes(ink, strips) if not is_ideograph(box, ink, pixels, recogniser)]
    strips = with_stacks_joined(with_initials(ink, without_tick_boxes(strips, boxes)))
    return Segments(pixels, ink, strips, tuple(gutters), rules, pictures, boxes, watermark)
