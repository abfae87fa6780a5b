"""Measures of the pixels where a glyph or a word stands."""

import numpy as np
from numpy.typing import NDArray

from pipelines.documents.pdf.covers import channels
from pipelines.documents.pdf.spans import Char, Line, Span, band, quarter_turn, size_of
from pipelines.layout.geometry import grown, holds
from pipelines.layout.sheet import Rect

CORE_EM = 0.05, 0.55  # Above the baseline. A letter that is covered there is lost, though its tips may show.
CORE_INSET = 0.12  # Of its width, at either side.
BUSY_ROW = 0.7  # A quantile.


def core_of(line: Line, span: Span, char: Char) -> Rect:
    """The part of a letter that a cover must hide, and in which its neighbours leave no ink."""
    ink: Rect = char["bbox"]
    if quarter_turn(line) is None or not char["c"].isalnum():
        return ink
    size = size_of(span, quarter_turn(line) == 0)
    left, top, right, bottom = core = band(line, char, char, size, *CORE_EM)
    if not holds(grown(ink, 0.1 * size), core):  # As with a raised figure.
        return ink
    if quarter_turn(line) in (0, 180):
        inset = CORE_INSET * (right - left)
        return left + inset, top, right - inset, bottom
    inset = CORE_INSET * (bottom - top)
    return left, top + inset, right, bottom - inset


def contrasts_of(span: Span, ground: NDArray[np.int16]) -> NDArray[np.float64]:
    apart = np.abs(ground - np.array(channels(span["color"]), np.int16))
    # Reducing along so short an axis takes NumPy ten times as long.
    return np.asarray(np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2]) * (span["alpha"] / 255))


def spread_of(pixels: NDArray[np.int16]) -> int:
    return max(int(pixels[..., n].max() - pixels[..., n].min()) for n in range(3)) if pixels.size else 255


def count_edges(line: Line, pixels: NDArray[np.int16], least: int, row: float = BUSY_ROW) -> int:
    """The steps of shade along a word, in its busier rows. A rule that runs through it makes too few rows busy."""
    rows = pixels if abs(line["dir"][0]) > abs(line["dir"][1]) else pixels.swapaxes(0, 1)
    shades = np.minimum(np.minimum(rows[..., 0], rows[..., 1]), rows[..., 2])
    steps = np.abs(shades[:, 1:] - shades[:, :-1]) >= least
    counts = sorted(steps.sum(axis=1).tolist())
    return int(counts[round(row * (len(counts) - 1))]) if counts else 0
