"""Tables that only the alignment of their text marks out."""

from collections.abc import Sequence
from math import inf

from pipelines.layout.geometry import union
from pipelines.layout.patterns import (
    CAPTION,
)
from pipelines.layout.pieces import Part, Piece
from pipelines.layout.tables.entries import is_figure, is_typed_rule
from pipelines.layout.tables.grid import build_table
from pipelines.layout.tables.lookalikes import (
    has_titles,
    is_contents,
    is_directory,
    is_list,
    is_mathematics,
    is_plot,
    leads_to_pages,
)
from pipelines.layout.tables.neighbours import rows_above
from pipelines.layout.tables.rules import Rules
from pipelines.layout.tables.sections import TITLE_SCALE, split_sections
from pipelines.layout.tables.strips import RowStrip, is_marker, is_note, strips_of
from pipelines.layout.tables.table import Table

ROW_GAP_EM = 2.6  # More space than this ends a table.
HEADER_DEPTH_EM = 4.0
MOST_HEADING_WORDS = 4
MOST_LONE_LINES = 8  # In a row, such as the further lines of a long cell.
LEAST_FILLED = 0.4


def find_aligned(pieces: Sequence[Piece], rules: Rules) -> list[Table]:
    """The tables within one column of a page."""
    if not pieces or max([piece.left for piece in pieces]) < min([piece.right for piece in pieces]):
        return []
    strips = strips_of(pieces)
    tables: list[Table] = []
    start = floor = 0
    while start < len(strips):
        is_split = len(strips[start].spans) > 1 and not is_note(strips[start].first)
        end = _run_end(strips, start) if is_split else start + 1
        if end - start > 1 and (found := _tables_in(strips[start:end], strips[floor:start], rules)):
            tables += found
            floor = end
        start = end
    return tables


def share_a_header(left: Sequence[Part], right: Sequence[Part], rules: Rules, em: float) -> bool:
    """Whether one rule runs under short headings on both sides of a gutter, which is then a table's."""
    top = max(min(part.top for part in side) for side in (left, right))
    gutter = max(part.right for part in left), min(part.left for part in right)
    for rule in rules.across:
        if top < rule.at < top + HEADER_DEPTH_EM * em and rule.low < gutter[0] - em and rule.high > gutter[1] + em:
            over = [[part for part in side if top - em < part.middle < rule.at] for side in (left, right)]
            if all(over) and all(_is_short(part, em) for side in over for part in side):
                return True
    return False


def _is_short(part: Part, em: float) -> bool:
    return isinstance(part, Piece) and len(part.tokens) <= MOST_HEADING_WORDS and part.size < TITLE_SCALE * em


def _run_end(strips: Sequence[RowStrip], start: int) -> int:
    """The strip after the last that keeps to the channels of those before it."""
    last = start
    for index in range(start + 1, len(strips)):
        strip, record = strips[index], strips[last]
        gaps, em = record.gaps, strip.first.size
        if any(CAPTION.match(piece.text) for piece in strip.pieces[1:2] if piece.is_prose):
            break
        if (
            is_note(strip.first)
            or index - last > MOST_LONE_LINES
            or strip.top - strips[index - 1].bottom > ROW_GAP_EM * em
        ):
            break
        if len(strip.spans) > 1:
            if max(strip.open_share(gaps), record.open_share(strip.gaps)) < 0.6 or _changes_subject(record, strip):
                break
            last = index
        elif is_typed_rule(strip.first):
            continue
        elif strip.spans[0][0] < record.spans[0][1] and strip.open_share(gaps[:1]) == 0:
            break
    end = last + 1
    while (
        end < len(strips)
        and len(strips[end].spans) == 1
        and _is_further_line(strips[end], strips[end - 1], strips[last])
    ):
        end += 1
    return end


def _changes_subject(record: RowStrip, strip: RowStrip) -> bool:
    """A numbered heading has a gap too, which may happen to line up with that of a table before or after it."""
    numbered = [
        len(s.pieces) == 2 and is_marker(s.first.text) and not is_figure(s.pieces[1].text) for s in (record, strip)
    ]
    if numbered[0] == numbered[1]:
        return False
    title, other = (record, strip) if numbered[0] else (strip, record)
    return not any(abs(title.pieces[1].left - piece.left) < 0.3 * piece.size for piece in other.pieces[1:])


def _is_further_line(strip: RowStrip, above: RowStrip, record: RowStrip) -> bool:
    piece = strip.first
    close = strip.top - above.bottom < 0.5 * piece.size and piece.size < TITLE_SCALE * record.first.size
    in_cell = piece.left > record.spans[0][1] or piece.text[0].islower() or strip.top - above.bottom < 0.3 * piece.size
    return close and in_cell and strip.open_share(record.gaps) == 1 and not is_note(piece)


def _tables_in(strips: Sequence[RowStrip], before: Sequence[RowStrip], rules: Rules) -> list[Table]:
    pieces = [piece for strip in strips for piece in strip.pieces]
    split = [strip.pieces for strip in strips if len(strip.spans) > 1]
    if len(split) < 2 or is_list(split) or is_mathematics(pieces) or has_titles(strips) or leads_to_pages(split):
        return []
    margin = min(row[0].left for row in split) + split[0][0].size
    text_lines = sum(len(strip.spans) == 1 and strip.first.left < margin for strip in strips)
    if text_lines > 1.5 * len(split) and not any(is_figure(row[-1].text) for row in split):
        return []  # Running text, with notes beside it.
    whole = _build(pieces, rules)
    if whole and (more := rows_above(whole, before, whole.size)):
        whole = _build([*more, *pieces], rules) or whole
    sections = split_sections(whole.source if whole else pieces, whole.width if whole else inf, boxed=False)
    if len(sections) > 1 or (whole and sections and len(sections[0]) < len(whole.source)):
        return [table for section in sections if (table := _build(section, rules))]
    return [whole] if whole else []


def _build(pieces: Sequence[Piece], rules: Rules) -> Table | None:
    table = build_table(pieces, rules, union(piece.rect for piece in pieces))
    if (
        table is None
        or is_contents(table)
        or is_plot(table)
        or any(token.kind == "field" for p in pieces for token in p.tokens)
    ):
        return None
    records = [row for row in table.rows if sum(bool(cell.pieces) for cell in row) > 1]
    numbers = sum(is_figure(cell.text) for cell in table.filled)
    is_pair = len(records) == 2 and table.column_count >= 3 and table.header_rows > 0
    enough = len(records) >= 3 or (is_pair and numbers >= 2 and len(table.filled) > 0.6 * len(table.cells))
    spanning = sum(cell.colspan > 1 for cell in table.filled if cell.row >= table.header_rows)
    clean = len(table.filled) >= LEAST_FILLED * len(table.cells) and spanning <= 0.2 * len(table.filled)
    return table if enough and clean and not is_directory(table) else None
