"""Where the words of a line stand, from their spelling and the gaps in its ink.

Tesseract's own boxes overlap and change places when it reads a bare line.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from pipelines.imaging.ink import Pixels

_NARROW, _BROAD = "iljtfrI1!|.,:;'’‘()[]-ιіïاآأإוין", "mwMWшщжюШЩЖЮω—"
_CORE = 0.3, 0.72  # Of the line's height: the rows that the lines above and below do not reach.
_GAP_WEIGHT = 2.0  # What a gap as wide as a letter is worth, in letters by which a word misses its expected width.


def place_words(words: Sequence[str], ink: Pixels) -> list[tuple[float, float]]:
    """The columns at which each word starts and ends. `words` stand from left to right."""
    if not words:
        return []
    height, width = ink.shape
    inked = np.flatnonzero(ink[round(_CORE[0] * height) : round(_CORE[1] * height) + 1].any(axis=0))
    left, right = (int(inked[0]), int(inked[-1]) + 1) if inked.size else (0, width)
    sizes = np.array([max(0.4, sum(map(_width, word))) for word in words])
    breaks = np.flatnonzero(np.diff(inked) > 1)
    if len(words) == 1 or breaks.size < len(words) - 1:
        edges = left + (right - left) * np.r_[0, np.cumsum(sizes)] / sizes.sum()
        return list(pairwise(edges.tolist()))
    ends, starts = inked[breaks] + 1, inked[breaks + 1]
    gaps = np.sort(starts - ends)[::-1]
    letter = max(1.0, (right - left - gaps[: len(words) - 1].sum()) / sizes.sum())
    # A word runs from the line's start or the end of a gap to a later gap or the line's end.
    starts, ends = np.r_[left, starts], np.r_[ends, right]
    spans = (ends - starts[:, None]) / letter
    worth = np.r_[_GAP_WEIGHT * np.minimum((starts[1:] - ends[:-1]) / letter, 1.2), 0]
    costs, origins = np.r_[0, np.full(len(starts) - 1, np.inf)], []
    for size in sizes:
        totals = np.where(spans > 0, costs[:, None] + (spans - size) ** 2 / (1 + size), np.inf) - worth
        origins.append(totals.argmin(axis=0))
        costs = np.r_[np.inf, totals.min(axis=0)[:-1]]
    places, last = [], len(ends) - 1
    for origin in reversed(origins):
        places.append((float(starts[origin[last]]), float(ends[last])))
        last = origin[last] - 1
    return places[::-1]


@cache
def _width(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    return 0.55 if character in _NARROW else 1.5 if character in _BROAD else 1.25 if character.isupper() else 1
