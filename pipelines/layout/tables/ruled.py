"""Tables that lines or shading mark out: full grids, and stacks of horizontal rules of one width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from pipelines.layout.columns import parts_prose, split_columns
from pipelines.layout.geometry import area, grown, holds, intersection, touches, union
from pipelines.layout.patterns import CAPTION, PAGE_NUMBER, SENTENCE_END, SOURCE_NOTE
from pipelines.layout.pieces import Piece, rows_of
from pipelines.layout.sheet import Rect
from pipelines.layout.tables.columns import WALL_SHARE
from pipelines.layout.tables.entries import is_figure, is_typed_rule, is_value
from pipelines.layout.tables.grid import build_table
from pipelines.layout.tables.lookalikes import is_contents, is_directory, is_plot
from pipelines.layout.tables.neighbours import neighbouring_rows
from pipelines.layout.tables.rules import Rules
from pipelines.layout.tables.sections import SENTENCE_WORDS, split_sections
from pipelines.layout.tables.table import Cell, Table
from pipelines.layout.writing import count_words

TOUCH_EM = 0.4
SAME_WIDTH_EM = 1.0
NARROWEST_EM = 6.0
CAPTION_REACH_EM = 4.0
MOST_RULES = 2000  # More than this in one direction is hatching or a map.
LEAST_FILLED = 0.2  # Of the cells. Forms leave many empty; the grid of a chart leaves nearly all.
LEAST_FILLED_UNHEADED = 0.3
PAGE_COLUMN_LINES = 14
DRAWN_OVER = 0.3  # Of a grid's area.
SCATTERED = 0.7  # Of its places.


@dataclass
class _RuleGroup:
    """Rules that touch each other, or several such groups in a stack."""

    rect: Rect
    levels: int  # Horizontal rules.
    divided: bool  # Has a vertical rule inside.
    is_grid: bool  # Its vertical rules run most of its height.


def find_ruled(
    pieces: Sequence[Piece], rules: Rules, pictures: Sequence[Rect], charts: Sequence[Rect], em: float
) -> list[Table]:
    tables: list[Table] = []
    stacks = _stack(_frames(rules, em), pieces, em)
    frames = [f for f in stacks if f.divided or f.levels >= 3 or (f.levels == 2 and _is_captioned(f, pieces, em))]
    for frame in sorted(frames, key=lambda frame: _turn(frame, frames, em)):
        if any(area(intersection(frame.rect, table.rect)) > 0.2 * area(table.rect) for table in tables):
            continue
        if any(area(intersection(frame.rect, chart)) > 0.6 * area(frame.rect) for chart in charts):
            continue
        inside = [piece for piece in pieces if holds(frame.rect, piece.rect)]
        if len(inside) < 2 or _lacks_its_labels(frame, inside, pieces):
            continue
        if frame.levels == 3 and not frame.divided and (single := _single_column(frame, inside, pieces, rules, em)):
            tables.append(single)
            continue
        for section in split_sections(inside, frame.rect[2] - frame.rect[0], frame.is_grid):
            for table in _tables_of(section, _bounds(section, inside, frame.rect), frame, pieces, rules, em):
                if _is_table(table, frame) and not _is_chart(table, pictures) and not _is_header(table, frame, pieces):
                    tables.append(table)
                    taken = set(table.source)
                    pieces = [piece for piece in pieces if piece not in taken]
    return tables


def _single_column(
    frame: _RuleGroup, inside: Sequence[Piece], pieces: Sequence[Piece], rules: Rules, em: float
) -> Table | None:
    """A heading over a list between three rules, which only its caption shows to be a table."""
    if any(len(row) > 1 for row in rows_of(inside)) or not _is_captioned(frame, pieces, em):
        return None
    head, *rest = sorted(inside, key=lambda piece: piece.middle)
    if not any(head.middle < rule.at < rest[0].middle for rule in rules.within(frame.rect, em).across):
        return None
    return Table(frame.rect, [Cell(0, 0, 1, 1, [head]), Cell(1, 0, 1, 1, rest)], 1, (), inside)


def _turn(frame: _RuleGroup, frames: Sequence[_RuleGroup], em: float) -> tuple[float, bool]:
    """Smaller frames go first, so that a table is found before the border round its page.

    But rules that leave out a table's first columns wait for those that take them in.
    """
    for other in () if frame.is_grid else frames:
        is_wider = other.rect[0] < frame.rect[0] - em and abs(other.rect[2] - frame.rect[2]) < SAME_WIDTH_EM * em
        if is_wider and other.rect[1] < frame.rect[3] and frame.rect[1] < other.rect[3]:
            return area(other.rect), True
    return area(frame.rect), False


def _is_header(table: Table, frame: _RuleGroup, pieces: Sequence[Piece]) -> bool:
    """Only the header is ruled or shaded, and the table goes on below it. Alignment will find the whole."""
    if len(table.rows) > 3 or any(is_value(cell.text) for cell in table.filled if cell.column):
        return False
    reach = (table.left, table.bottom, table.right, table.bottom + 6 * table.size)
    below = rows_of(piece for piece in pieces if holds(reach, piece.rect))
    if frame.is_grid:  # Shaded cells of two heights have edges inside, as a grid has.
        return len(table.rows) < 3 and any(len(row) > table.column_count and is_value(row[-1].text) for row in below)
    return any(len(row) > 1 for row in below)


def _tables_of(
    section: list[Piece], rect: Rect, frame: _RuleGroup, pieces: Sequence[Piece], rules: Rules, em: float
) -> list[Table]:
    """One table as a rule, but the rows that adjoin it may bring in a second."""
    table = _with_neighbours(section, rect, frame.rect, pieces, rules, em)
    if table is None:
        return []
    has_grown = len(table.source) > len(section) and not frame.is_grid
    parts = split_sections(table.source, table.width, boxed=False) if has_grown else []
    if len(parts) < 2:
        return [table]
    return [found for part in parts if (found := build_table(part, rules, _bounds(part, table.source, table.rect)))]


def _with_neighbours(
    inside: list[Piece], rect: Rect, frame: Rect, pieces: Sequence[Piece], rules: Rules, em: float
) -> Table | None:
    table = build_table(inside, rules, rect)
    others = [piece for piece in pieces if not holds(frame, piece.rect)]
    while table and (more := neighbouring_rows(table, others, em)):
        columns = table.column_count
        table = build_table([*table.source, *more], rules, union([table.rect, *(piece.rect for piece in more)]))
        if table and table.column_count == columns:  # Else the new columns may explain further rows.
            break
        others = [piece for piece in others if piece not in more]
    return table


def _bounds(section: Sequence[Piece], inside: Sequence[Piece], frame: Rect) -> Rect:
    """The part of a frame that one of its tables takes."""
    _, top, _, bottom = union(piece.rect for piece in section)
    if len(section) == len(inside):
        return frame
    has_above = any(piece.middle < top for piece in inside)
    has_below = any(piece.middle > bottom for piece in inside)
    return frame[0], top if has_above else frame[1], frame[2], bottom if has_below else frame[3]


def _lacks_its_labels(frame: _RuleGroup, inside: Sequence[Piece], pieces: Sequence[Piece]) -> bool:
    """Accounts often rule only their figures. A wider frame, or alignment, finds such a table with its labels."""
    left, top, _, bottom = frame.rect
    beside = [p for p in pieces if p.centre < left and top < p.middle < bottom]
    if not beside:
        return False
    rows = rows_of(inside)
    records = [row[0] for row in rows if is_value(row[0].text.removesuffix(" $"))]
    labelled = sum(any(abs(p.bottom - first.bottom) < 0.2 * p.size for p in beside) for first in records)
    worded = sum(not is_figure(row[0].text) and len(row) > 1 for row in rows)
    return labelled >= max(2, 0.8 * len(records)) and len(records) > 0.5 * worded and not _is_running(beside)


def _is_running(lines: Sequence[Piece]) -> bool:
    return 2 * sum(line.is_prose and line.text[0].islower() for line in lines) > len(lines)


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
            walls = [post for post in posts if rect[0] + em < post.at < rect[2] - em]
            is_grid = sum(post.high - post.low for post in walls) > WALL_SHARE * (rect[3] - rect[1])
            frames.append(_RuleGroup(rect, len(levels), bool(walls), is_grid and len(levels) > 1))
    return frames


def _stack(frames: list[_RuleGroup], pieces: Sequence[Piece], em: float) -> list[_RuleGroup]:
    stacks: list[_RuleGroup] = []
    for frame in sorted(frames, key=lambda frame: frame.rect[1]):
        left, top, right, _ = frame.rect
        alike = (s for s in reversed(stacks) if max(abs(s.rect[0] - left), abs(s.rect[2] - right)) < SAME_WIDTH_EM * em)
        above = next(alike, None)
        if above and _continues(above, frame, (left, above.rect[3], right, top), pieces, em):
            above.is_grid &= frame.is_grid and top - above.rect[3] < em
            above.rect = union((above.rect, frame.rect))
            above.levels += frame.levels
            above.divided |= frame.divided
        else:
            stacks.append(frame)
    return stacks


def _continues(above: _RuleGroup, frame: _RuleGroup, gap: Rect, pieces: Sequence[Piece], em: float) -> bool:
    """Whether what lies between two frames could be rows of one table."""
    level = (p for p in pieces if gap[1] < p.middle < gap[3])
    between = [p for p in level if p.right > gap[0] and p.left < gap[2] and not is_typed_rule(p)]
    if not between:
        return gap[3] - gap[1] < (0.6 if above.is_grid and frame.is_grid else 2) * em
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
        if above.levels == 2 and any(_is_captioned(group, pieces, em) for group in (above, frame)):
            return True
        staggered = max(p.left for p in lone) > min(p.right for p in lone)
        return staggered or (len(rows) <= 2 and gap[3] - gap[1] < (1.3 * len(rows) + 1.2) * em)
    header = rows_of(piece for piece in pieces if holds(above.rect, piece.rect)) if above.levels == 2 else []
    if 0 < len(header) <= 3 and max(map(len, header)) > 2:
        return True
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


def _is_table(table: Table, frame: _RuleGroup) -> bool:
    if len(table.filled) < max(3, LEAST_FILLED * len(table.cells)) or is_contents(table) or is_plot(table):
        return False
    if not any(sum(bool(cell.pieces) for cell in row) > 1 for row in table.rows):
        return False
    if not table.header_rows and len(table.filled) < LEAST_FILLED_UNHEADED * len(table.cells):
        return False
    if not frame.is_grid and is_directory(table):
        return False
    tall = {cell.column for cell in table.filled if len(cell.pieces) >= PAGE_COLUMN_LINES}
    return not tall or len(table.filled) > 6 or (frame.is_grid and frame.levels > 2 and len(tall) == 1)
