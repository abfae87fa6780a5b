"""Where one table ends and the next begins, when rules of one width or shared columns run through both."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from pipelines.layout.geometry import overlap
from pipelines.layout.patterns import CAPTION, SOURCE_NOTE
from pipelines.layout.pieces import Piece, body_size, rows_of
from pipelines.layout.tables.entries import is_value

PROSE_SHARE = 0.75  # Of the width.
TITLE_SCALE = 1.12
NEW_HEADER_GAP_EM = 1.0
TITLE_GAP_EM = 0.3  # The lines of a heading that wraps are closer.
SENTENCE_WORDS = 7
MOST_HEADER_LINES = 7

_NOTE_MARK = re.compile(r"[(⁽].{1,2}[)⁾]")

Row = Sequence[Piece]


def split_sections(pieces: Sequence[Piece], width: float, boxed: bool) -> list[list[Piece]]:
    """The pieces of each table, without the captions, notes and paragraphs round them."""
    if any(piece.sideways for piece in pieces):
        return [list(pieces)]
    rows, em = rows_of(pieces), body_size(pieces)
    runs: Sequence[Sequence[Row]] = [rows]
    if not boxed:
        runs = [run for part in _between_notes(rows, width) for run in _between_paragraphs(part, width)]
        runs = [part for run in runs for stack in _at_new_columns(run, em) for part in _at_headers(stack, em)]
    return [[piece for row in kept for piece in row] for run in runs if (kept := _trimmed(run, width, em, boxed))]


def _between_notes(rows: Sequence[Row], width: float) -> list[list[Row]]:
    runs: list[list[Row]] = [[]]
    in_note = False
    for number, row in enumerate(rows):
        goes_on = in_note and len(row) == 1 and row[0].top - rows[number - 1][0].bottom < 0.5 * row[0].size
        if _is_footnote(row, width) and not is_value(row[-1].text):
            in_note = in_note or any(len(above) > 1 and is_value(above[-1].text) for above in rows[:number][-2:])
        else:
            in_note = goes_on
        if not in_note:
            runs[-1].append(row)
        elif runs[-1]:
            runs.append([])
    return [run for run in runs if run]


def _between_paragraphs(rows: Sequence[Row], width: float) -> list[list[Row]]:
    runs: list[list[Row]] = [[]]
    margin = min(row[0].left + 2 * row[0].size for row in rows)
    for is_lone, group in groupby(rows, key=lambda row: len(row) == 1):
        lines = list(group)
        wide = [n for n, row in enumerate(lines) if is_lone and row[0].left < margin and _is_wide(row[0], width)]
        if len(wide) < 2:
            runs[-1] += lines
            continue
        runs[-1] += lines[: wide[0]]
        runs.append([row for row in lines[wide[-1] + 1 :] if row[0].left > lines[wide[-1]][0].left + row[0].size])
    return runs


def _is_wide(line: Piece, width: float) -> bool:
    return line.width > PROSE_SHARE * width and line.is_prose


def _trimmed(rows: Sequence[Row], width: float, em: float, boxed: bool) -> Sequence[Row]:
    split = [number for number, row in enumerate(rows) if len(row) > 1 and (boxed or not _is_footnote(row, width))]
    if not split:
        return rows if boxed else ()
    start, end = 0, len(rows)
    titles = [n for n in range(split[0]) if _is_caption(rows[n][0]) or (not boxed and _introduces(rows[n][0], em))]
    if not boxed and split[0] and _is_title(rows[split[0] - 1], rows[split[0] :], em):
        titles.append(split[0] - 1)
    if titles:
        title, start = rows[titles[-1]][0], titles[-1] + 1
        while start < split[0] and not title.text.endswith((":", ".")) and _goes_with(title, rows[start][0]):
            start += 1
    for number in range(split[-1] + 1, len(rows)):
        line = rows[number][0]
        is_remark = _is_wide(line, width) and line.left < rows[split[-1]][0].right
        is_apart = len(split) > 1 and line.top - rows[number - 1][0].bottom > NEW_HEADER_GAP_EM * em
        is_outside = is_remark or is_apart or _is_footnote(rows[number], width)
        if (is_outside and not boxed) or SOURCE_NOTE.match(line.text) or _is_caption(line):
            end = number
            break
    return rows[start:end]


def _introduces(line: Piece, em: float) -> bool:
    """A title in larger type, or a sentence."""
    is_sentence = len(line.tokens) >= SENTENCE_WORDS and line.text.endswith((":", "."))
    return is_sentence or line.size > TITLE_SCALE * em


def _is_title(line: Row, table: Sequence[Row], em: float) -> bool:
    """A line at the margin, in bold or larger type, that stands clear of the column headings under it."""
    title, header = line[0], table[0]
    is_marked = len(line) == 1 and (title.bold or title.size > TITLE_SCALE * em) and not title.text.startswith("(")
    is_clear = header[0].top - title.bottom > TITLE_GAP_EM * em
    if not (is_marked and is_clear) or len(header) < 2 or any(is_value(piece.text) for piece in header):
        return False
    margin = min(row[0].left for row in table)
    return title.left < margin + em and any(_in_line(header[-1], figure, em) for figure in _values(table))


def _is_footnote(row: Row, width: float) -> bool:
    """A note's mark in brackets, and then a sentence."""
    return len(row) <= 2 and bool(_NOTE_MARK.match(row[0].text)) and row[-1].is_prose and row[-1].width > 0.4 * width


def _is_caption(piece: Piece) -> bool:
    return bool(CAPTION.match(piece.text))


def _goes_with(title: Piece, line: Piece) -> bool:
    return abs(line.left - title.left) < line.size or abs(line.centre - title.centre) < 0.3 * line.size


def _at_new_columns(rows: Sequence[Row], em: float) -> list[Sequence[Row]]:
    """Cut before bold headings that stand apart, over other columns than those above. Forms stack tables so."""
    parts, start = [], 0
    for number in range(2, len(rows) - 1):
        header, over = rows[number], rows[number - 1]
        if len(header) < 2 or not _is_bold(header) or any(is_value(piece.text) for piece in header):
            continue
        cut = number - 1 if len(over) == 1 and over[0].bold else number  # Its title goes with it.
        records = [row for row in rows[start:cut] if len(row) > 1 and not _is_bold(row)]
        if len(records) < 2 or _is_bold(rows[number + 1]) or _is_bold(rows[cut - 1]):
            continue
        is_apart = rows[cut][0].top - rows[cut - 1][0].bottom > NEW_HEADER_GAP_EM * em
        above = [piece for row in records[-2:] for piece in row]
        if is_apart and any(not any(_is_flush(piece, other, em) for other in above) for piece in rows[number + 1][1:]):
            parts.append(rows[start:cut])
            start = cut
    return [*parts, rows[start:]]


def _is_bold(row: Row) -> bool:
    return all(piece.bold for piece in row)


def _is_flush(a: Piece, b: Piece, em: float) -> bool:
    return min(abs(a.left - b.left), abs(a.right - b.right), abs(a.centre - b.centre)) < em


def _at_headers(rows: Sequence[Row], em: float) -> list[Sequence[Row]]:
    """Cut before each header that comes after rows of figures."""
    records = [number for number, row in enumerate(rows) if any(is_value(piece.text) for piece in row[1:])]
    parts, start = [], 0
    for index in range(1, len(records) - 2):
        last, following = records[index], records[index + 1]
        between = rows[last + 1 : following]
        if not 0 < len(between) <= MOST_HEADER_LINES or records[index - 1] < start:
            continue
        above, below = (
            _values(rows[n] for n in side) for side in (records[index - 1 : index + 1], records[index + 1 : index + 3])
        )
        is_titled = len(between) > 1 and _is_title(between[0], rows[last + 2 :], em)
        if is_titled or _is_header(between, rows[start], rows[last], above, below, em):
            cut = last + 1
            while len(rows[cut]) == 1 and rows[cut][0].text[0].islower() and cut + 1 < following:
                cut += 1
            parts.append(rows[start:cut])
            start = cut
    return [*parts, rows[start:]]


def _values(rows: Iterable[Row]) -> list[Piece]:
    """The figures of the fullest of these rows."""
    return max(([piece for piece in row[1:] if is_value(piece.text)] for row in rows), key=len)


def _is_header(
    lines: Sequence[Row], first_row: Row, last_record: Row, above: Sequence[Piece], below: Sequence[Piece], em: float
) -> bool:
    """`above` and `below` are the figures on either side of `lines`."""
    headings = [piece for row in lines for piece in row if piece.left > below[0].left - 8 * em or piece is not row[0]]
    if [piece.text for piece in lines[0]] == [piece.text for piece in first_row] and headings:
        return True
    headed = sum(any(_in_line(heading, figure, em) for heading in headings) for figure in below)
    if headed < max(2, 0.7 * len(below)) or any(heading.text[0].islower() for heading in headings[:1]):
        return False
    unlike = sum(not any(_in_line(figure, other, 0) for other in above) for figure in below) >= 2
    spaced = lines[0][0].top - last_record[0].bottom > NEW_HEADER_GAP_EM * em
    return (unlike or spaced) and (len(lines) > 1 or all(heading.bold for heading in headings))


def _in_line(a: Piece, b: Piece, slack: float) -> bool:
    return overlap((a.left, a.right), (b.left, b.right)) > -slack
