"""Where a table's header ends."""

from collections.abc import Sequence

from pipelines.layout.geometry import Interval
from pipelines.layout.tables.columns import Border
from pipelines.layout.tables.lines import Lines, TextLine
from pipelines.layout.tables.rows import RowFinder
from pipelines.layout.tables.rules import DRAWN, covered

MOST_LINES = 10


def header_length(lines: Lines, ruled: Sequence[Border], extents: Sequence[Interval], finder: RowFinder) -> int:
    """How many of the lines are the header."""
    ends = [
        sum(line.middle < border.at for line in lines[: MOST_LINES + 1])
        for border in ruled[:MOST_LINES]
        if sum(covered(border.drawn, extent) > DRAWN for extent in extents[1:]) >= 0.8 * (len(extents) - 1)
    ]
    ends = [end for end in ends if 0 < end < min(len(lines), MOST_LINES + 1)]
    is_first_of_many = len(ends) > 1 and all(x.label_only or (x.is_record and not x.bold) for x in lines[: ends[0]])
    if not ends or is_first_of_many or not _could_head(lines[: ends[0]], finder):
        return _unruled_length(lines, 0, finder)
    length = ends[0]
    if length > 1 and _opens_section(lines[length - 1], lines[: length - 1]):  # The rule is the first stripe's edge.
        return length - 1
    for end in [*ends[1:], None]:
        if end is not None and _is_lower_tier(lines[:length], lines[length:end], finder):
            length = end
            continue
        unruled = _unruled_length(lines, length, finder)
        return unruled if _is_lower_tier(lines[:length], lines[length:unruled], finder) else length
    return length


def _opens_section(line: TextLine, above: Lines) -> bool:
    if not line.label_only or line.top < above[-1].bottom:
        return False
    return line.cells[0].text.endswith(":") or not any(other.labelled for other in above)


def _is_data(line: TextLine) -> bool:
    return line.is_record and line.labelled and len(line.figures - {0}) == len(line.cells) - 1


def _could_head(lines: Lines, finder: RowFinder) -> bool:
    """Headings may be figures too, but only on the last line, and not if their columns have headings already."""
    if any(_is_data(line) for line in lines[:-1]):
        return False
    if _is_data(lines[-1]) and any(lines[-1].figures <= line.cells.keys() for line in lines[:-1]):
        return False
    rows = finder.split(lines)
    full = sum(any(line.labelled for line in row) and any(not line.label_only for line in row) for row in rows)
    return full <= 2 and not (full == 2 and lines[-1].is_record and not lines[-1].bold)


def _is_lower_tier(above: Lines, lines: Lines, finder: RowFinder) -> bool:
    if not lines or any(line.is_record and line.labelled and not line.bold for line in lines):
        return False
    upper, lower = ({column for line in tier for column in line.cells if column} for tier in (above[-2:], lines))
    has_span = any(first < last for line in above[-2:] for _, first, last in line.placed)
    is_finer = len(lower) > max(len(line.cells.keys() - {0}) for line in above[-2:]) and (
        has_span or not lower <= upper
    )
    has_two_labels = any(line.labelled for line in lines) and any(x.labelled and not x.label_only for x in above)
    if has_two_labels and not all(line.bold for line in lines):
        return False
    return is_finer and _could_head(lines, finder) and not (_is_data(lines[-1]) and lower <= upper)


def _unruled_length(lines: Lines, start: int, finder: RowFinder) -> int:
    """With no rule under it, the header ends at the first figures, or at a second label."""
    length, labelled = start, False
    for row in finder.split(lines[start : start + MOST_LINES]):
        has_label, bold = any(line.labelled for line in row), all(line.bold for line in row)
        is_record = any(line.is_record for line in row) and not (bold and not has_label)
        if (
            is_record
            or all(line.label_only for line in row)
            or length + len(row) >= min(len(lines), start + MOST_LINES)
        ):
            break
        if has_label and (labelled or (length > start and lines[start].bold)) and not bold:
            break
        if has_label and not labelled and length > start and _fills_columns(lines[length - 1], row):
            break
        length, labelled = length + len(row), labelled or has_label
    return length


def _fills_columns(line: TextLine, row: Lines) -> bool:
    """Whether `line` has a heading for every column of a row of words, so that it needs no second tier."""
    columns = {column for other in row for column in other.cells if column}
    return (
        columns <= line.cells.keys() and not line.bold and not row[0].top - line.bottom < 0.3 * (line.bottom - line.top)
    )
