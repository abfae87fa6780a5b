"""Finds the gutters between close columns, and cuts the strips that the detector ran across them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from pipelines.imaging.ink import Pixels
from pipelines.layout.sheet import Gutter
from pipelines.readers.ocr.strip import Strip, is_long, usual_height

# In heights of a line.
_MIN_GAP = 0.4
_MAX_GAP = 3.0
_MIN_COLUMN = 6.0
_IN_LINE = 0.35  # Lines that start this close to one vertical start a column.
_REACH = 4.0  # From one such line to the next. Between them are indents and short lines.
_NEXT_LINE = 1.1
_LEAN = 0.02  # A gutter may drift by this share of its height.
_INSET = 0.25  # From the first letters of a column back into its gutter.

_RULED = 0.9  # Of a row of pixels across a gutter.
_MIN_EVIDENCE = 8  # Typescript has spaces over one another in up to six or seven lines.
_DETECTED = 2  # The evidence of a gap at which the detector parted a line. One within a strip gives 1.


class _Start(NamedTuple):
    """Where a line of a column starts, to the right of a line of another."""

    x: float
    y: float
    evidence: int


class _Line(NamedTuple):
    strip: Strip
    stretches: list[tuple[float, float]]  # Of its ink, between its wider gaps.

    def gap_at(self, x: float, slack: float) -> tuple[float, float] | None:
        gaps = ((before[1], after[0]) for before, after in pairwise(self.stretches))
        return next((gap for gap in gaps if gap[0] - slack <= x <= gap[1] + slack), None)

    def blocks(self, x: float, slack: float) -> bool:
        return any(left + 2 * slack < x < right - 2 * slack for left, right in self.stretches)


class _Page(NamedTuple):
    mask: Pixels
    lines: list[_Line]
    height: float  # Of a line.

    def barriers(self, start: _Start, top: float, bottom: float) -> list[float]:
        """The heights at which text or a rule lies across the gutter before a start."""
        x = start.x - _INSET * self.height
        near = (line for line in self.lines if line.strip.left < x < line.strip.right)
        texts = [line.strip.y_at(x) for line in near if line.blocks(x, _IN_LINE * self.height)]
        first = max(0, round(top))
        window = self.mask[first : max(0, round(bottom)), max(0, round(x - self.height)) : round(x + self.height)]
        if not window.size:
            return []
        leaning = cv2.dilate(window, np.ones((3, 1), np.uint8))
        rules = first + np.flatnonzero(leaning.mean(axis=1) > _RULED)
        return [y for y in (*texts, *rules.tolist()) if top < y < bottom]

    def is_open(self, above: _Start, below: _Start) -> bool:
        return not self.barriers(below._replace(x=(above.x + below.x) / 2), above.y, below.y)


def part_columns(mask: Pixels, strips: Sequence[Strip]) -> tuple[list[Strip], list[Gutter]]:
    """`mask` is the ink of a level page."""
    if sum(map(is_long, strips)) < _MIN_EVIDENCE // 2:
        return list(strips), []
    height = usual_height(strips)
    page = _Page(mask, [_Line(strip, _stretches(mask, strip, height)) for strip in strips], height)
    chains = [
        piece
        for chain in _chains(sorted(_starts(page.lines, height), key=lambda start: start.y), height)
        if _evidence(chain) >= _MIN_EVIDENCE
        for piece in _unblocked(chain, page)
        if _evidence(piece) >= _MIN_EVIDENCE
    ]
    gutters = [_gutter(chain, page) for chain in _joined(chains, page)]
    return [part for line in page.lines for part in _cut(line, gutters, height)], gutters


def _stretches(mask: Pixels, strip: Strip, height: float) -> list[tuple[float, float]]:
    xs = np.arange(max(0, round(strip.left)), min(mask.shape[1], round(strip.right)))
    if strip.length < strip.height or not xs.size:
        return [(strip.left, strip.right)]
    middles = strip.y + (xs - strip.x) * np.tan(np.radians(strip.angle))
    rows = (middles + np.linspace(-0.75, 0.75, 16)[:, None] * strip.height).astype(int).clip(0, len(mask) - 1)
    samples = mask[rows, xs].astype(np.bool_)
    is_rule = np.convolve(samples.mean(axis=0) > 0.8, np.ones(5), "full")[2:-2] > 0  # With its ragged edges.
    inked = xs[samples[5:11].any(axis=0) & ~is_rule]
    if not inked.size:
        return [(strip.left, strip.right)]
    breaks = np.flatnonzero(np.diff(inked) > _MIN_GAP * max(height, strip.height))
    stretches = zip(inked[np.r_[0, breaks + 1]].tolist(), inked[np.r_[breaks, -1]].tolist(), strict=True)
    return [(left, right) for left, right in stretches if right - left > 0.12 * height] or [(strip.left, strip.right)]


def _starts(lines: Sequence[_Line], height: float) -> Iterator[_Start]:
    long = [line for line in lines if line.stretches[-1][1] - line.stretches[0][0] >= _MIN_COLUMN * height]
    ends = np.array([(line.stretches[-1][1], line.strip.y_at(line.strip.right)) for line in long]).reshape(-1, 2)
    for strip, stretches in long:
        left, right = stretches[0][0], stretches[-1][1]
        gaps, rises = (left - ends[:, 0]) / height, abs(strip.y_at(left) - ends[:, 1]) / height
        if ((gaps > -_IN_LINE) & (gaps < _MAX_GAP) & (rises < 0.8)).any():
            yield _Start(left, strip.y_at(left), _DETECTED)
        for (_, end), (start, _) in pairwise(stretches):
            if min(end - left, right - start) >= _MIN_COLUMN * height:
                yield _Start(start, strip.y_at(start), 1)


def _chains(starts: Sequence[_Start], height: float) -> list[list[_Start]]:
    chains: list[list[_Start]] = []
    for start in starts:
        near = [
            chain
            for chain in chains
            if start.y - chain[-1].y < _REACH * height and abs(start.x - chain[-1].x) < _IN_LINE * height
        ]
        if near:
            max(near, key=len).append(start)
        else:
            chains.append([start])
    return chains


def _evidence(chain: Sequence[_Start]) -> int:
    return sum(start.evidence for start in chain)


def _unblocked(chain: Sequence[_Start], page: _Page) -> list[list[_Start]]:
    pieces = [[chain[0]]]
    for above, below in pairwise(chain):
        if below.y - above.y > _NEXT_LINE * page.height and not page.is_open(above, below):
            pieces.append([])
        pieces[-1].append(below)
    return pieces


def _joined(chains: Sequence[list[_Start]], page: _Page) -> list[list[_Start]]:
    joined: list[list[_Start]] = []
    for chain in sorted(chains, key=lambda chain: chain[0].y):
        for above in joined:
            drift = 2 * _IN_LINE * page.height + _LEAN * abs(chain[0].y - above[-1].y)
            if abs(chain[0].x - above[-1].x) < drift and page.is_open(above[-1], chain[0]):
                above[:] = sorted(above + chain, key=lambda start: start.y)
                break
        else:
            joined.append(list(chain))
    return joined


def _gutter(chain: Sequence[_Start], page: _Page) -> Gutter:
    """It reaches up and down to what lies across it."""
    first, last, margin = chain[0], chain[-1], page.height / 4
    top = max(page.barriers(first, 0, first.y - margin), default=0) + margin
    bottom = min(page.barriers(last, last.y + margin, len(page.mask)), default=len(page.mask)) - margin
    return Gutter(top, bottom, tuple((start.y, start.x - _INSET * page.height) for start in chain))


def _cut(line: _Line, gutters: Sequence[Gutter], height: float) -> list[Strip]:
    """Also trims an end that reaches over a gutter, where a rule would be read as a letter."""
    strip = line.strip
    if strip.length < strip.height:
        return [strip]
    spans = [[strip.left, strip.right]]
    beside = [gutter for gutter in gutters if gutter.top <= strip.y <= gutter.bottom]
    for x in sorted(gutter.x_at(strip.y) for gutter in beside):
        if not strip.left < x < strip.right:
            continue
        start, end = line.stretches[0][0], line.stretches[-1][1]
        if gap := line.gap_at(x, _IN_LINE * height):
            room = min(_INSET * height, (gap[1] - gap[0]) / 3)
            spans[-1:] = [spans[-1][0], gap[0] + room], [gap[1] - room, strip.right]
        elif x < start + _IN_LINE * height:
            spans[-1][0] = min(x, start - 1)
        elif x > end - _IN_LINE * height:
            spans[-1][1] = min(strip.right, end + _INSET * height)
    if spans == [[strip.left, strip.right]]:
        return [strip]
    return [strip.between(left, right) for left, right in spans if right - left > height / 2]
