"""Tables that lines or shading mark out: full grids, and stacks of horizontal rules of one width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from pipelines.layout.columns import parts_prose, split_columns
from pipelines.layout.geometry import area, grown, holds, intersection, overlap, touches, union
from pipelines.layout.patterns import CAPTION, PAGE_NUMBER, SENTENCE_END, SOURCE_NOTE
from pipelines.layout.pieces import Piece, rows_of
from pipelines.layout.sheet import Rect
from pipelines.layout.tables.aligned import neighbouring_rows
from pipelines.layout.tables.grid import build_table, is_contents
from pipelines.layout.tables.rules import Rules
from pipelines.layout.tables.table import Table
from pipelines.layout.writing import count_words

TOUCH_EM = 0.4
SAME_WIDTH_EM = 1.0
NARROWEST_EM = 6.0
CAPTION_REACH_EM = 4.0
MOST_RULES = 2000  # More than this in one direction is hatching or a map.
LEAST_FILLED = 0.2  # Of the cells. Forms leave many empty; the grid of a chart leaves nearly all.
PAGE_COLUMN_LINES = 14
SENTENCE_WORDS = 7
DRAWN_OVER = 0.3  # Of a grid's area.
SCATTERED = 0.7  # Of its places.


@dataclass
class _RuleGroup:
    """Rules that touch each other, or several such groups in a stack."""

    rect: Rect
    levels: int  # Horizontal rules.
    divided: bool  # Has a vertical rule inside.
    closed: bool  # Is one group, with vertical rules down it.


def find_ruled(pieces: Sequence[Piece], rules: Rules, pictures: Sequence[Rect], em: float) -> list[Table]:
    tables: list[Table] = []
    stacks = _stack(_frames(rules, em), pieces, em)
    frames = [f for f in stacks if f.divided or f.levels >= 3 or (f.levels == 2 and _is_captioned(f, pieces, em))]
    # Smaller frames go first, so that a table is found before the border round its page.
    for frame in sorted(frames, key=lambda frame: area(frame.rect)):
        if any(area(intersection(frame.rect, table.rect)) > 0.2 * area(table.rect) for table in tables):
            continue
        inside = [piece for piece in pieces if holds(frame.rect, piece.rect)]
        table = build_table(inside, rules, frame.rect) if inside else None
        if table and (more := neighbouring_rows(table, [p for p in pieces if not holds(frame.rect, p.rect)], em)):
            inside += more
            table = build_table(inside, rules, union([frame.rect, *(piece.rect for piece in more)]))
        if table and _is_table(table) and not _is_chart(table, pictures):
            tables.append(table)
            pieces = [piece for piece in pieces if not holds(table.rect, piece.rect)]
    return tables


def _is_captioned(frame: _RuleGroup, pieces: Sequence[Piece], em: float) -> bool:
    near = grown(frame.rect, CAPTION_REACH_EM * em)
    return any(touches(near, p.rect) and (label := CAPTION.match(p.text)) and label["table"] for p in pieces)


def _frames(rules: Rules, em: float) -> list[_RuleGroup]:
    if not rules.across or max(len(rules.across), len(rules.down)) > MOST_RULES:
        return []
    slack = TOUCH_EM * em
    across, down = np.array(rules.across)[:, None], np.array(rules.down).reshape(1, -1, 3)
    meets = (
        (across[..., 1] - slack <= down[..., 0])
        & (down[..., 0] <= across[..., 2] + slack)
        & (down[..., 1] - slack <= across[..., 0])
        & (across[..., 0] <= down[..., 2] + slack)
    )
    frames = []
    left_over = np.ones(len(rules.across), bool)
    while left_over.any():
        group = np.arange(len(left_over)) == left_over.argmax()
        while (wider := group | meets[:, meets[group].any(axis=0)].any(axis=1)).sum() > group.sum():
            group = wider
        left_over &= ~group
        levels = list(compress(rules.across, group))
        posts = list(compress(rules.down, meets[group].any(axis=0)))
        rect = union([*((r.low, r.at, r.high, r.at) for r in levels), *((r.at, r.low, r.at, r.high) for r in posts)])
        if rect[2] - rect[0] >= NARROWEST_EM * em:
            divided = any(rect[0] + em < post.at < rect[2] - em for post in posts)
            frames.append(_RuleGroup(rect, len(levels), divided, closed=bool(posts)))
    return frames


def _stack(frames: list[_RuleGroup], pieces: Sequence[Piece], em: float) -> list[_RuleGroup]:
    stacks: list[_RuleGroup] = []
    for frame in sorted(frames, key=lambda frame: frame.rect[1]):
        left, top, right, _ = frame.rect
        alike = (s for s in reversed(stacks) if max(abs(s.rect[0] - left), abs(s.rect[2] - right)) < SAME_WIDTH_EM * em)
        above = next(alike, None)
        if above and _continues(above, frame, (left, above.rect[3], right, top), pieces, em):
            above.rect = union((above.rect, frame.rect))
            above.levels += frame.levels
            above.divided |= frame.divided
        else:
            stacks.append(frame)
    return stacks


def _continues(above: _RuleGroup, frame: _RuleGroup, gap: Rect, pieces: Sequence[Piece], em: float) -> bool:
    """Whether what lies between two frames could be rows of one table."""
    between = [p for p in pieces if gap[1] < p.middle < gap[3] and overlap((p.left, p.right), gap[::2]) > 0]
    if not between:
        return gap[3] - gap[1] < (0.6 if above.closed and frame.closed else 2) * em
    if any(
        p.left < gap[0] - em or p.right > gap[2] + em or CAPTION.match(p.text) or SOURCE_NOTE.match(p.text)
        for p in between
    ):
        return False
    rows = rows_of(between)
    if max(rows[0][0].top - gap[1], gap[3] - rows[-1][0].bottom) > 3 * em:
        return False
    lone = [row[0] for row in rows if len(row) == 1]
    if any(piece.is_prose and piece.width > 0.75 * (gap[2] - gap[0]) for piece in lone) and len(rows) > 1:
        return False
    tops = [*(row[0].top for row in rows[1:]), gap[3]]
    if any(len(row) == 1 and _stands_apart(row[0], top, gap, em) for row, top in zip(rows, tops, strict=True)):
        return False
    if len(lone) == len(rows):
        staggered = max(p.left for p in lone) > min(p.right for p in lone)
        return staggered or (len(rows) <= 2 and gap[3] - gap[1] < (1.3 * len(rows) + 1.2) * em)
    return len(rows) < PAGE_COLUMN_LINES or len(split_columns(between, parts_prose, backwards=False)) == 1


def _stands_apart(line: Piece, next_top: float, gap: Rect, em: float) -> bool:
    """A sentence between two tables, or the page number above the rule at the foot of a page."""
    space = (next_top - line.bottom) / em
    centred = abs(line.centre - (gap[0] + gap[2]) / 2) < em
    sentence = count_words(line.text) >= SENTENCE_WORDS and SENTENCE_END.search(line.text)
    apart = (sentence and (centred or line.left < gap[0] + em)) or (centred and PAGE_NUMBER.fullmatch(line.text))
    return space > (0.8 if apart else 3)


def _is_chart(table: Table, pictures: Sequence[Rect]) -> bool:
    """Grid lines with a curve drawn over them, and labels scattered about."""
    drawn_over = sum(area(intersection(table.rect, picture)) for picture in pictures) > DRAWN_OVER * area(table.rect)
    places = len(table.rows) * table.column_count
    return drawn_over and len(table.filled) < SCATTERED * places


def _is_table(table: Table) -> bool:
    if len(table.filled) < max(3, LEAST_FILLED * len(table.cells)) or is_contents(table):
        return False
    if not any(sum(bool(cell.pieces) for cell in row) > 1 for row in table.rows):
        return False
    tallest = max(len(cell.lines) for cell in table.filled)
    return tallest < PAGE_COLUMN_LINES or len(table.filled) > 6
