"""Whether a glyph shows, told from the page's pixels with and without its text."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import median

import numpy as np
from numpy.typing import NDArray
from pymupdf import mupdf

from pipelines.documents.pdf.canvas import Canvas, RegionPixels
from pipelines.documents.pdf.covers import FAINT, Paint, Suspect, channels
from pipelines.documents.pdf.shades import CORE_EM, contrasts_of, core_of, count_edges, spread_of
from pipelines.documents.pdf.spans import Char, Line, Span, band, is_painted, is_type3, quarter_turn, size_of
from pipelines.layout.geometry import area, grown, holds, union
from pipelines.layout.sheet import Rect

COARSE_EM_PX = 8  # Enough for the colour of the ground, and for whether a scan has ink.
FINE_EM_PX = 18
AROUND_EM = -0.5, 1.1
SHORT_WORD = 3
UNCHANGED = 13  # Of 255. A box of 95% opacity lets this much through.
SAME_COLOUR = 4
MOSTLY = 0.7
THIN_GLYPH = 0.22  # In square ems.
BLENDED_SHARE = 0.65  # Of a glyph's ground. The rest may be a rule that runs behind it.
INK_STEP, SCANNED_INK_STEP = 32, 12  # From one pixel to the next. Scans can be faint.
DARK, DARK_INK_STEP = 80, 28  # A marker's ink has a grain of its own.
LEAST_GROUND = 0.3  # Of a word's box, in one shade: less is a photograph.
NEUTRAL = 40  # Channels this close make a grey, which no highlighter has.
LIKE_SIZE = 1.6

_WORD = re.compile(r"\S+")


class Sight:
    """Renders no more than it is asked about. `scans` are the images that fill most of the page."""

    def __init__(
        self, canvas: Canvas, lines: Sequence[Line], suspects: Sequence[Suspect], scans: Sequence[Rect]
    ) -> None:
        self._canvas, self._lines, self._suspects, self._scans = canvas, lines, suspects, scans
        self.doubtful = [suspect for suspect in suspects if not self._surely_shows(suspect)]

    def unseen(self, suspect: Suspect) -> list[Char]:
        """The glyphs of a doubtful span that a person does not see, and of which the page has no picture."""
        span = suspect.span
        covered = self._covered(suspect) if _is_covered(suspect) else set()
        found: list[Char] = []
        for word in _words(span):
            gone = _with_attached(word, covered | self._blended(suspect, word)) if is_painted(span) else word
            if gone and not self._is_pictured(suspect, word):
                found += gone
        return found

    def _surely_shows(self, suspect: Suspect) -> bool:
        span = suspect.span
        if not is_painted(span):
            return all(self._is_on_scan(word) and self._is_pictured(suspect, word) for word in _words(span))
        if _is_covered(suspect):
            return False
        ground = self._coarse.within(span["bbox"])
        return not ground.size or bool(contrasts_of(span, ground).min() > FAINT)

    def _blended(self, suspect: Suspect, word: Sequence[Char]) -> set[int]:
        """The ids of the glyphs that have the colour of their ground."""
        line, span, _, _ = suspect
        whole = self._bare.within(union(char["bbox"] for char in word))
        if not whole.size or contrasts_of(span, whole).min() > FAINT:
            return set()
        inked = [char for char in word if area(char["bbox"])]
        contrasts = []
        for char in inked:
            ground = np.sort(contrasts_of(span, self._bare.within(core_of(line, span, char))), axis=None)
            contrasts.append(ground[int(BLENDED_SHARE * ground.size)] if ground.size else 255)
        # Pale print on a photograph may lose a letter here and there, and a reader still has the word.
        limit = FAINT if max(contrasts, default=0) <= FAINT else SAME_COLOUR
        blended = [char for char, contrast in zip(inked, contrasts, strict=True) if contrast <= limit]
        if len(blended) >= MOSTLY * len(inked) and all(
            contrast <= limit or area(char["bbox"]) < THIN_GLYPH * span["size"] ** 2
            for char, contrast in zip(inked, contrasts, strict=True)
        ):
            blended = inked  # A narrow letter may stand on an upright rule.
        if not blended or (len(blended) == len(inked) and self._shows_anyway(suspect, word)):
            return set()
        return {id(char) for char in blended if not self._stands_on_glyph(suspect, char)}

    def _shows_anyway(self, suspect: Suspect, word: Sequence[Char]) -> bool:
        """By its outline, or by what is drawn through it."""
        rect = band(suspect.line, word[0], word[-1], _size(suspect), *CORE_EM)
        if any(span is not suspect.span and holds(rect, other["bbox"]) for span, other in self._glyphs_at(rect)):
            return False
        return count_edges(suspect.line, self._full.within(rect), INK_STEP) > max(
            len(word), 2
        ) and not self._is_on_scan(word)

    def _covered(self, suspect: Suspect) -> set[int]:
        """The ids of the glyphs that make no mark."""
        line, span, covers, veiled = suspect
        lost: set[int] = set()
        overprinted: list[tuple[Paint, Char]] = []
        clear: set[Paint] = set()
        for char in span["chars"]:
            if char["c"].isspace() or not area(char["bbox"]):
                continue
            core = core_of(line, span, char)
            over = [cover for cover in covers if holds(cover.rect, core)]
            if not (over or veiled):
                continue
            if self._leaves_no_mark(suspect, char, core):
                lost.add(id(char))
                continue
            # The mark may be that of other text, typed on the patch.
            sizes = self._sizes_over(char, core) if any(cover.opaque for cover in over) else []
            retyped = any(1 / LIKE_SIZE < size / _size(suspect) < LIKE_SIZE for size in sizes)
            for cover in over:
                if cover.opaque and sizes and (retyped or _is_neutral(cover.colour)):
                    overprinted.append((cover, char))
                elif not sizes and char["c"].isalnum() and _encloses(cover.rect, char["bbox"]):
                    clear.add(cover)
        return lost | {id(char) for cover, char in overprinted if cover not in clear}

    def _leaves_no_mark(self, suspect: Suspect, char: Char, core: Rect) -> bool:
        line, span, _, _ = suspect
        shown = self._full.within(core)
        if not shown.size:
            return False
        # Small type is paler in a rendering than it is when a reader zooms in.
        limit = UNCHANGED * min(_size(suspect) * self._full.scale / FINE_EM_PX, 1)
        if char["c"].isalnum():
            letter = self._full.within(band(line, char, char, _size(suspect), *CORE_EM))
            if spread_of(letter) <= limit:
                return True
        is_left_out = span["char_flags"] & mupdf.FZ_STEXT_FILLED and not is_type3(span)
        change = np.abs(shown - self._bare.within(core)).max() if is_left_out else spread_of(shown)
        return bool(change <= limit)

    def _is_pictured(self, suspect: Suspect, word: Sequence[Char]) -> bool:
        """Whether the page has marks like print where the word stands, as a scan has under its earlier OCR."""
        line, size = suspect.line, _size(suspect)
        letters = sum(char["c"].isalnum() for char in word)
        if self._is_on_scan(word):
            heights = CORE_EM if letters > 1 else (-0.2, 0.8)
            pixels = self._coarse.within(band(line, word[0], word[-1], size, *heights))
            least = DARK_INK_STEP if pixels.size and pixels.max() < DARK else SCANNED_INK_STEP
            if not letters or count_edges(line, pixels, least, row=1) > (letters > 2):
                return True
            # Earlier OCR may place a word a little beside its print.
            around = self._coarse.within(band(line, word[0], word[-1], size, *AROUND_EM))
            return (
                least == SCANNED_INK_STEP and letters <= SHORT_WORD and count_edges(line, around, INK_STEP, row=1) > 1
            )
        if is_painted(suspect.span):
            return False
        if suspect.span["char_flags"] & mupdf.FZ_STEXT_CLIPPED:
            return spread_of(self._full.within(band(line, word[0], word[-1], size))) > FAINT
        pixels = self._bare.within(band(line, word[0], word[-1], size))
        if not pixels.size or count_edges(line, pixels, INK_STEP) < max(letters, 1):
            return False
        return bool(np.bincount(pixels[..., 1].ravel() // INK_STEP).max() >= LEAST_GROUND * pixels[..., 1].size)

    def _is_on_scan(self, word: Sequence[Char]) -> bool:
        return any(holds(scan, word[0]["bbox"]) for scan in self._scans)

    def _stands_on_glyph(self, suspect: Suspect, char: Char) -> bool:
        """As a white number does on a black disc, which is left out of the bare page with all other glyphs."""
        for span, other in self._glyphs_at(core_of(suspect.line, suspect.span, char)):
            solid = not other["c"].isalnum() or size_of(span) > 2 * LIKE_SIZE * _size(suspect)
            if solid and span["color"] != suspect.span["color"] and _encloses(grown(other["bbox"], 1), char["bbox"]):
                return bool(spread_of(self._full.within(char["bbox"])) > FAINT)
        return False

    def _sizes_over(self, char: Char, core: Rect) -> list[float]:
        """Of the glyphs that are drawn later, and reach into this one."""
        order = self._positions[id(char)]
        return [
            size_of(span)
            for span, other in self._glyphs_at(core)
            if self._positions[id(other)] > order + 1 or (other is not char and holds(other["bbox"], core))
            if self._positions[id(other)] > order
        ]

    def _glyphs_at(self, rect: Rect) -> Iterator[tuple[Span, Char]]:
        spans, boxes = self._painted
        left, top, right, bottom = rect
        near = (boxes[0] < right) & (boxes[2] > left) & (boxes[1] < bottom) & (boxes[3] > top)
        for index in np.flatnonzero(near).tolist():
            for char in spans[index]["chars"]:
                x0, y0, x1, y1 = char["bbox"]
                if x0 < right and left < x1 and y0 < bottom and top < y1 and not char["c"].isspace():
                    yield spans[index], char

    @cached_property
    def _painted(self) -> tuple[list[Span], NDArray[np.float64]]:
        spans = [span for line in self._lines for span in line["spans"] if is_painted(span)]
        return spans, np.array([span["bbox"] for span in spans]).T

    @cached_property
    def _positions(self) -> dict[int, int]:
        chars = (char for line in self._lines for span in line["spans"] for char in span["chars"])
        return {id(char): position for position, char in enumerate(chars)}

    @cached_property
    def _coarse(self) -> RegionPixels:
        return self._snapshot(self._suspects, COARSE_EM_PX, text=False)

    @cached_property
    def _bare(self) -> RegionPixels:
        return self._snapshot(self.doubtful, FINE_EM_PX, text=False)

    @cached_property
    def _full(self) -> RegionPixels:
        return self._snapshot(self.doubtful, FINE_EM_PX, text=True)

    def _snapshot(self, suspects: Sequence[Suspect], em_px: float, text: bool) -> RegionPixels:
        size = max(median(map(_size, suspects)), 1.0)
        return self._canvas.snapshot(_region(suspects), em_px / size, text)


def _size(suspect: Suspect) -> float:
    return size_of(suspect.span, quarter_turn(suspect.line) == 0)


def _is_covered(suspect: Suspect) -> bool:
    return is_painted(suspect.span) and bool(suspect.covers or suspect.veiled)


def _region(suspects: Sequence[Suspect]) -> Rect:
    return union(grown(suspect.span["bbox"], _size(suspect)) for suspect in suspects)


def _words(span: Span) -> Iterator[list[Char]]:
    return (span["chars"][match.start() : match.end()] for match in _WORD.finditer(span["text"]))


def _with_attached(word: Sequence[Char], lost: set[int]) -> list[Char]:
    """The lost glyphs, the further letters of their ligatures, and a comma between them whose tail still shows."""
    gone: list[Char] = []
    for position, char in enumerate(word):
        follows = bool(gone) and gone[-1] is word[position - 1]
        between = not char["c"].isalnum() and any(id(after) in lost for after in word[position + 1 : position + 2])
        if id(char) in lost or (follows and (between or not area(char["bbox"]))):
            gone.append(char)
    return gone


def _encloses(outer: Rect, inner: Rect) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def _is_neutral(colour: int | None) -> bool:
    return colour is not None and max(channels(colour)) - min(channels(colour)) <= NEUTRAL
