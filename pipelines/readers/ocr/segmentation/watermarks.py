"""Watermarks and stamps that lie across the text of a scan."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pipelines.imaging.ink import Ink, Pixels
from pipelines.readers.ocr.strip import Strip, covered, cut_out, is_long, usual_height

_SLANT_DEGREES = 10
_LARGE = 2.5  # Times the height of the page's lines.
_MIN_ASPECT = 2.0
_MIN_CONTRAST = 20
_PALE = 0.6  # Of the text's contrast.
_HEADROOM = 1.25  # Over the watermark's contrast, for the grain of the scan.
_CELL_PX = 8
_MIN_CROSSED = 0.03  # Of a strip.


class Watermark(NamedTuple):
    strips: list[Strip]
    cleaned: Pixels | None  # The page without it, unless it is as dark as the text.


def find_watermark(pixels: Pixels, ink: Ink, strips: Sequence[Strip]) -> Watermark | None:
    """For a level page."""
    lines = [strip for strip in strips if is_long(strip) and abs(strip.angle) < _SLANT_DEGREES]
    if not lines:
        return None
    height = usual_height(lines)
    lines = [strip for strip in lines if strip.height < _LARGE * height]
    odd = [
        s
        for s in strips
        if s.length >= _MIN_ASPECT * s.height and (abs(s.angle) >= _SLANT_DEGREES or s.height >= _LARGE * height)
    ]
    if not odd:
        return None
    text = float(np.median([_contrast(ink, strip, 0.9) for strip in lines[:: -(-len(lines) // 9)]]))
    tones = {strip: _contrast(ink, strip, 0.6) for strip in odd}
    pale = [strip for strip in odd if 0 < tones[strip] < _PALE * text]
    cores = covered(pixels.shape, [strip._replace(height=strip.height / 2) for strip in lines], _CELL_PX)
    crossing = [strip for strip in odd if _share_crossed(cores, strip, pixels) >= _MIN_CROSSED]
    slanted = [strip for strip in pale if abs(strip.angle) >= _SLANT_DEGREES]
    if len(slanted) > 2 or not set(pale).isdisjoint(crossing):
        tone = _HEADROOM * float(np.median([tones[strip] for strip in pale]))
        faint = [strip for strip in lines if _contrast(ink, strip, 0.9) < _PALE * text]  # Such as a note in pencil.
        return Watermark(pale, _erased(pixels, ink, tone, text, faint))
    dark = [strip for strip in crossing if abs(strip.angle) >= _SLANT_DEGREES and strip.height > height]
    return Watermark(dark, None) if dark else None


def _contrast(ink: Ink, strip: Strip, quantile: float) -> float:
    contrast = cut_out(ink.contrast, strip)
    inked = contrast[contrast > _MIN_CONTRAST]
    return float(np.quantile(inked, quantile)) if inked.size else 0.0


def _share_crossed(cores: Pixels, strip: Strip, pixels: Pixels) -> float:
    own = covered(pixels.shape, [strip._replace(height=strip.height / 2)], _CELL_PX) > 0
    return float(cores[own].mean()) if own.any() else 0.0


def _erased(pixels: Pixels, ink: Ink, tone: float, text: float, spared: Sequence[Strip]) -> Pixels:
    levels = 255 - np.interp(np.arange(256), (tone, max(text, tone + 1)), (0, 255))
    cleaned = np.asarray(cv2.LUT(ink.contrast, levels.astype(np.uint8)), np.uint8)
    kept = covered(pixels.shape, spared, 1) > 0
    cleaned[kept] = 255 - ink.contrast[kept]
    return cleaned
