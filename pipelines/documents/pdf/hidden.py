"""Takes out of a page's lines the text that a person does not see on it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipelines.documents.base import DocumentError
from pipelines.documents.pdf.canvas import Canvas
from pipelines.documents.pdf.covers import find_suspects
from pipelines.documents.pdf.images import SCAN_SHARE
from pipelines.documents.pdf.listing import Listing
from pipelines.documents.pdf.overdraw import check_drawable
from pipelines.documents.pdf.sight import Sight
from pipelines.documents.pdf.spans import Char, Line, Span, blank, is_painted, is_type3, respell
from pipelines.documents.pdf.strokes import MOST_PATHS
from pipelines.layout.geometry import area
from pipelines.layout.sheet import Rect

SPECK_PT = 1.0  # Type no larger than this is a speck, unless a drawing is labelled with it.
DRAWING_PATHS = 200
TWIN_EM = 0.25  # From a letter to its own shadow or halo.
STRAY_LETTERS = 6  # Earlier OCR takes dust for a letter or two, which are no secret.


class HiddenGlyph(NamedTuple):
    text: str
    origin: tuple[float, float]
    painted: bool


def remove_hidden(listing: Listing) -> list[HiddenGlyph]:
    """Turns such glyphs into spaces. Returns them, unless they only repeat what shows, or say nothing."""
    canvas, lines, paths = listing.canvas, listing.lines, listing.paths
    images, intricate = listing.images, listing.intricate
    scans = _scans(listing)
    unseen = [] if intricate or len(paths) > DRAWING_PATHS else list(_specks(lines))
    suspects = find_suspects(lines, paths, images, canvas, intricate)
    is_heavy = intricate or len(paths) > MOST_PATHS
    if suspects and (not is_heavy or _is_drawable(canvas)):
        sight = Sight(canvas, lines, suspects, scans)
        unseen += [(suspect.span, char) for suspect in sight.doubtful for char in sight.unseen(suspect)]
    if not unseen:
        return []
    removed = {
        id(char): (span, HiddenGlyph(char["c"], char.get("pen") or char["origin"], is_painted(span)))
        for span, char in unseen
    }
    for _, char in unseen:
        blank(char)
    for span in {id(span): span for span, _ in unseen}.values():
        span["spaced"] = True
        respell(span)
    hidden = _without_twins(list(removed.values()), lines)
    listing.pruned = bool(hidden)
    letters = [glyph for glyph in hidden if glyph.text.isalnum()]
    if scans and len(letters) < STRAY_LETTERS and not any(glyph.painted for glyph in letters):
        return []
    return hidden if letters else []


def _scans(listing: Listing) -> list[Rect]:
    """The images of which the text may be earlier OCR: one that fills the page, or any if most text is invisible."""
    rects, (_, _, width, height) = [image.rect for image in listing.images], listing.canvas.bounds
    if large := [rect for rect in rects if area(rect) > SCAN_SHARE * width * height]:
        return large
    spans = [span for line in listing.lines for span in line["spans"]] if rects else []
    return rects if 2 * sum(map(is_painted, spans)) < len(spans) else []


def _specks(lines: Sequence[Line]) -> Iterator[tuple[Span, Char]]:
    for line in lines:
        for span in line["spans"]:
            if span["size"] <= SPECK_PT and is_painted(span) and not is_type3(span):
                sides = [max(c["bbox"][2] - c["bbox"][0], c["bbox"][3] - c["bbox"][1]) for c in span["chars"]]
                if max(sides) < 2 * SPECK_PT:  # A font's matrix can make large glyphs of a small size.
                    yield from ((span, char) for char in span["chars"] if not char["c"].isspace())


def _without_twins(removed: Sequence[tuple[Span, HiddenGlyph]], lines: Sequence[Line]) -> list[HiddenGlyph]:
    shown: defaultdict[str, list[complex]] = defaultdict(list)
    for line in lines:
        for span in line["spans"]:
            for char in span["chars"]:
                shown[char["c"]].append(complex(*char["origin"]))
    return [
        glyph
        for span, glyph in removed
        if not any(abs(complex(*glyph.origin) - place) < TWIN_EM * span["size"] for place in shown[glyph.text])
    ]


def _is_drawable(canvas: Canvas) -> bool:
    try:
        check_drawable(canvas.drawing)
    except DocumentError:
        return False
    return True
