"""Pictures that stand across a gutter, with the columns narrowing to pass them."""

from collections.abc import Sequence

from pipelines.layout.geometry import overlap
from pipelines.layout.pieces import Island, Part, Piece
from pipelines.layout.tables.table import Table

LEAST_LINES = 4  # On each side.
REACH_EM = 3.0


def find_insets(parts: Sequence[Part], em: float) -> list[list[Part]]:
    """Each such picture with the caption under it. Left in place, it would cut both columns in two."""
    pieces = [part for part in parts if isinstance(part, Piece)]
    insets: list[list[Part]] = []
    for figure in parts:
        if not isinstance(figure, Island) or isinstance(figure, Table):
            continue
        level = [piece for piece in pieces if figure.top < piece.middle < figure.bottom]
        left = sum(-em < figure.left - piece.right < REACH_EM * em for piece in level)
        right = sum(-em < piece.left - figure.right < REACH_EM * em for piece in level)
        if min(left, right) < LEAST_LINES:
            continue
        in_line = [p for p in pieces if overlap((p.left, p.right), (figure.left, figure.right)) > em]
        from_left = [p for p in in_line if p.left < figure.left - em and p.right < figure.right - em and p.is_prose]
        from_right = [p for p in in_line if p.right > figure.right + em and p.left > figure.left + em and p.is_prose]
        if min(len(from_left), len(from_right)) >= 2:
            gutter = max(piece.right for piece in from_left)
            full = [p.top for p in from_left if p.top > figure.middle and p.right > gutter - REACH_EM * em]
            end = min(full, default=figure.bottom + REACH_EM * em)
            within = [p for p in in_line if figure.left - em < p.left and p.right < figure.right + em]
            taken = {part for inset in insets for part in inset}
            insets.append([figure, *(p for p in within if figure.middle < p.middle < end and p not in taken)])
    return insets
