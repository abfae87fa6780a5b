"""Where a table's rows part: at its horizontal rules, and between lines of text that do not wrap into each other."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from pipelines.layout.geometry import Interval
from pipelines.layout.pieces import Piece
from pipelines.layout.sheet import Rect
from pipelines.layout.tables.columns import Border
from pipelines.layout.tables.lines import INDENT_EM, Lines, TextLine, reads_on, starts_afresh
from pipelines.layout.tables.rules import Rule, covered, lines_of

PADDING_EM = 0.09  # Rows that are set apart have at least this much more space than the lines of one cell.
SCANNED_PADDING_EM = 0.35
JITTER_EM = 0.1  # Browsers round the place of each line to a pixel.
STAGGER_EM = 0.15  # Lines that overlap by this much belong to cells of different heights, each centred in its row.
SHORTEST_WRAPPED_EM = 10.0  # In a table where no other line is seen to wrap.
WIDEST_LEADING_EM = 0.75


def ruled_borders(
    rows: Sequence[Sequence[Piece]],
    across: Sequence[Rule],
    spans: Sequence[Interval],
    rect: Rect,
    em: float,
    boxed: bool,
) -> list[Border]:
    """The rules between rows. `spans` are the columns, and `boxed` says whether rules part those."""
    middles = [row[0].middle for row in rows]
    borders: list[Border] = []
    for at, drawn in lines_of(across, 0.3 * em):
        below = bisect(middles, at)
        if below:
            drawn = [stretch for stretch in drawn if not _underlines(at, stretch, rows[below - 1], em)]
        if not rect[1] + 0.6 * em < at < rect[3] - 0.6 * em or not _marks_a_column(drawn, spans, em):
            continue
        # Two rules with nothing between them are one border, unless they leave room for a row to be filled in.
        above = borders[-1].at if borders else rect[1]
        has_text = bisect(middles, above) < below and (boxed or below < len(middles))
        if has_text or (boxed and at - above > em and covered(drawn, rect[::2]) > 0.5):
            borders.append(Border(at, drawn))
        elif borders and below < len(middles):
            borders[-1] = max(borders[-1], Border(at, drawn), key=lambda border: covered(border.drawn, rect[::2]))
    return borders


def _marks_a_column(drawn: Sequence[Interval], spans: Sequence[Interval], em: float) -> bool:
    return any(high - low > 3 * em for low, high in drawn) or any(covered(drawn, span) > 0.6 for span in spans)


def _underlines(at: float, stretch: Interval, row: Sequence[Piece], em: float) -> bool:
    return any(
        at < piece.bottom + 0.1 * em and piece.left - 0.2 * em < stretch[0] and stretch[1] < piece.right + 0.4 * em
        for piece in row
    )


class RowFinder:
    """Groups the lines between two rules into rows, by their spacing where that tells, and else by their words."""

    def __init__(self, bands: Sequence[Lines], extents: Sequence[Interval], em: float, scanned: bool) -> None:
        self.extents, self.em = extents, em
        self.cased = _opens_with_capitals([line for band in bands for line in band])
        pairs = [pair for band in bands for pair in pairwise(band) if not self._staggered(*pair)]
        wrapped = [gap for band in bands for gap in _wrapped_gaps(band, self.cased) if gap < WIDEST_LEADING_EM * em]
        gaps = [line.top - above.bottom for above, line in pairs]
        leading = median_low(wrapped) if wrapped else min([*gaps, 0.5 * em])
        self.wraps = bool(wrapped)
        self.tight = max(leading, 0) + (SCANNED_PADDING_EM if scanned else PADDING_EM) * em
        loose = sum(gap > self.tight for gap in gaps)
        close_records = sum(
            gap <= self.tight and self._both_records(*pair) for gap, pair in zip(gaps, pairs, strict=True)
        )
        self.padded = loose > 2 * close_records and 5 * loose >= len(gaps) - len(wrapped)

    def split(self, band: Lines) -> list[list[TextLine]]:
        if len(band) == 1:
            return [list(band)]
        groups: list[list[TextLine]] = []
        for line in band:
            if not groups or self._is_apart(groups[-1][-1], line):
                groups.append([])
            groups[-1].append(line)
        rows: list[list[TextLine]] = []
        for group in groups:
            if rows and _is_further_paragraph(rows[-1], group):
                rows[-1] += group
            else:
                rows += self._split_close(group)
        return rows

    def split_ruled(self, bands: Sequence[Lines], boxed: bool) -> list[list[list[TextLine]]]:
        """The rows of each band. Where rules part most rows, a band is one row unless it plainly holds several."""
        splits = [self.split(band) for band in bands]
        several = [_are_several(rows, boxed, self.cased) for rows in splits]
        ruled_rows = boxed or (len(bands) >= 3 and 4 * sum(several) <= len(bands))
        return [
            rows if many or not ruled_rows or (not boxed and _opens_section(rows)) else [list(band)]
            for band, rows, many in zip(bands, splits, several, strict=True)
        ]

    def _is_apart(self, above: TextLine, line: TextLine) -> bool:
        excess = line.top - above.bottom - self.tight
        if 0 < excess < JITTER_EM * self.em:
            return not any(
                reads_on(above.cells[c], piece, self.cased) for c, piece in line.cells.items() if c in above.cells
            )
        return excess > 0

    def _staggered(self, above: TextLine, line: TextLine) -> bool:
        return line.top - above.bottom < -STAGGER_EM * self.em and above.cells.keys().isdisjoint(line.cells)

    def _both_records(self, above: TextLine, line: TextLine) -> bool:
        shared = above.cells.keys() & line.cells.keys()
        pairs = [(above.cells[column], line.cells[column], self.extents[column]) for column in shared]
        if 0 not in shared or len(shared) < 2 or any(reads_on(a, b, self.cased) for a, b, _ in pairs):
            return False
        return any(starts_afresh(a, b, extent, self.cased) for a, b, extent in pairs)

    def _split_close(self, lines: Lines) -> list[list[TextLine]]:
        rows, cells = [[lines[0]]], dict(lines[0].cells)
        for index, line in enumerate(lines[1:], start=1):
            following = lines[index + 1] if index + 1 < len(lines) else None
            if not self._staggered(lines[index - 1], line) and self._opens_row(cells, line, following):
                rows.append([])
                cells = {}
            rows[-1].append(line)
            cells |= line.cells
        return rows

    def _opens_row(self, cells: dict[int, Piece], line: TextLine, following: TextLine | None) -> bool:
        """`cells` has the last piece in each column of the row so far."""
        shared = [column for column in line.cells if column in cells]
        going_on = {column for column in shared if reads_on(cells[column], line.cells[column], self.cased)}
        others = (column for column in shared if column not in going_on)
        fresh = {c for c in others if starts_afresh(cells[c], line.cells[c], self.extents[c], self.cased)}
        if 0 not in shared:
            if (line.label_only and not self.padded) or (line.labelled and line.figures & set(shared) and not going_on):
                return True
            if self.padded and not line.labelled:
                return False
            if following and following.labelled and self._staggered(line, following) and 0 in cells:
                return not going_on
            return len(fresh) > len(going_on) and (len(fresh) > 1 or bool(fresh & line.figures))
        if fresh & line.figures - {0}:
            is_aside = all(line.cells[column].text[0] == "(" for column in line.figures)  # As under a mean, its error.
            return not (going_on and (self.padded or is_aside))
        if len(cells) == 1 and cells[0].text.endswith(":"):
            return True
        if (len(cells) == 1 or line.label_only) and cells[0].bold != line.cells[0].bold and not going_on:
            return True
        if self.padded:
            return bool(fresh - {0}) and not going_on
        if 0 in going_on:
            return len(fresh) > 1
        if not self.wraps and cells[0].width < SHORTEST_WRAPPED_EM * self.em:
            return True
        if len(cells) == 1:  # A label alone: the title of a section, or the first line of a long one.
            return 0 in fresh or line.cells[0].left > cells[0].left + INDENT_EM * self.em
        if line.label_only:
            leads_on = (
                following is not None and following.labelled and reads_on(line.cells[0], following.cells[0], self.cased)
            )
            return 0 in fresh or leads_on or line.cells[0].left < cells[0].left - INDENT_EM * self.em
        return len(fresh) > len(going_on) or (not going_on and len(line.cells) >= len(cells))


def _opens_with_capitals(lines: Lines) -> bool:
    """False for a table whose body is all in lower case, so that a small letter is no sign of a wrapped line."""
    if len(lines) < 4 or any(piece.is_prose for piece in lines[0].cells.values()):
        return True
    return any(piece.text[0].isupper() for line in lines[2:] for piece in line.cells.values())


def _wrapped_gaps(band: Lines, cased: bool) -> list[float]:
    """The space between lines that are surely of one cell."""
    gaps = []
    last: dict[int, Piece] = {}
    for line in band:
        gaps += [
            piece.top - last[c].bottom
            for c, piece in line.cells.items()
            if c in last and reads_on(last[c], piece, cased)
        ]
        last |= line.cells
    return gaps


def _columns(row: Lines) -> set[int]:
    return {column for line in row for column in line.cells}


def _is_further_paragraph(row: Lines, group: Lines) -> bool:
    columns = _columns(group)
    if len(columns) > 1 or 0 in columns or group[0].figures:
        return False
    (column,) = columns
    above = next((line.cells[column] for line in reversed(row) if column in line.cells), None)
    return above is not None and not any(column in line.figures for line in row)


def _are_several(rows: Sequence[Lines], boxed: bool, cased: bool) -> bool:
    """Whether these rows, found between two rules, are too like each other to be the lines of one."""
    if len(rows) < 2:
        return False
    records = [row for row in rows if any(line.is_record for line in row)]
    labelled = sum(any(line.labelled for line in row) for row in records)
    if len(records) > max(1, 0.3 * len(rows)):
        second = [piece.text for line in records[1] for column, piece in line.cells.items() if column]
        is_aside = len(records) == 2 and all(text[0] == "(" for text in second)
        if boxed:
            return not is_aside and (labelled > 1 or len(records) > 2)
        return labelled > 1 or not is_aside
    if boxed and any(reads_on(above, piece, cased) for pair in pairwise(rows) for above, piece in _meeting(*pair)):
        return False
    full = [columns for row in rows if len(columns := _columns(row)) > 1 and 0 in columns]
    return len(full) >= max(3 if boxed else 2, 0.7 * len(rows))


def _meeting(above: Lines, row: Lines) -> list[tuple[Piece, Piece]]:
    """The last line of each cell of a row, with the first of the cell under it."""
    last = {column: piece for line in above for column, piece in line.cells.items()}
    first = {column: piece for line in reversed(row) for column, piece in line.cells.items()}
    return [(last[column], piece) for column, piece in first.items() if column in last]


def _opens_section(rows: Sequence[Lines]) -> bool:
    """Whether each row but the last is the title of a section."""
    if len(rows) < 2 or not all(line.label_only for row in rows[:-1] for line in row):
        return False
    return any(row[-1].cells[0].text.endswith(":") or row[-1].bold != rows[-1][0].bold for row in rows[:-1])
