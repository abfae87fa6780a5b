"""Running heads and footers, told from one page alone by their place, size and distance from the body."""

from collections.abc import Sequence
from itertools import pairwise

from pipelines.layout.columns import Band, bands_of
from pipelines.layout.patterns import CAPTION, LIST_MARKER, NOTE_MARKER, PAGE_NUMBER, SENTENCE_END, SOURCE_NOTE
from pipelines.layout.pieces import Part, Piece
from pipelines.layout.sheet import Sheet

MARGIN = 0.11  # Of the page's height.
NUMBERED_MARGIN = 0.2  # A page number marks a line as furniture even this far in.
SIDE_MARGIN = 0.12  # Of the page's width.
CLEARANCE_EM = 0.9
MOST_LINES = 3
LARGEST_SCALE = 1.15


def find_margins(parts: Sequence[Part], sheet: Sheet, em: float) -> tuple[list[Piece], list[Piece]]:
    """The pieces of the running head, and those of the footer."""
    edge = SIDE_MARGIN * sheet.width
    stamps = [p for p in parts if isinstance(p, Piece) and p.sideways and not edge < p.centre < sheet.width - edge]
    bands = bands_of([p for p in parts if p not in stamps and (isinstance(p, Piece) or p.height > 4 * em)])
    head = _furniture(bands, sheet, em, at_top=True)
    foot = _furniture(bands[::-1], sheet, em, at_top=False)
    return head + stamps, [piece for piece in foot if piece not in head]


def _furniture(bands: Sequence[Band], sheet: Sheet, em: float, at_top: bool) -> list[Piece]:
    """`bands` go from the page's edge inwards."""
    found: list[Piece] = []
    for band, inner in pairwise(bands[: MOST_LINES + 1]):
        pieces = [part for part in band.parts if isinstance(part, Piece)]
        depth = (band.bottom if at_top else sheet.height - band.top) / sheet.height
        numbered = any(PAGE_NUMBER.fullmatch(piece.text) and piece.size < 1.5 * em for piece in pieces)
        if len(pieces) < len(band.parts) or depth > (NUMBERED_MARGIN if numbered else MARGIN):
            break
        if not numbered and any(_is_content(piece, em, at_top) for piece in pieces):
            break
        found += pieces
        gap = inner.top - band.bottom if at_top else band.top - inner.bottom
        if gap > (0.4 if numbered and len(pieces) <= 2 else 1) * CLEARANCE_EM * em:
            return found
    return []


def _is_content(piece: Piece, em: float, at_top: bool) -> bool:
    text = piece.text
    if piece.size > LARGEST_SCALE * em or CAPTION.match(text) or SOURCE_NOTE.match(text):
        return True
    if piece.tokens[0].kind == "math" and "=" in text:
        return True
    if piece.size >= 0.97 * em and (SENTENCE_END.search(text) or LIST_MARKER.match(text) or text[0].islower()):
        return True
    if at_top:
        return piece.bold and piece.size >= 0.97 * em
    return bool(NOTE_MARKER.match(text) and (text.endswith(".") or "://" in text))
