"""Chinese and Japanese set in columns, of which MuPDF makes a line for every glyph."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipelines.documents.pdf.spans import Line, put_in_square, quarter_turn, respell
from pipelines.layout.geometry import union

LONGEST_CELL = 3  # Characters, as in a number that stands upright within a column.
LEAST_GLYPHS = 3
PITCH_EM = 0.35, 1.35  # The rows of a table are further apart.
SMALLEST_SCALE = 0.6  # A number is narrowed to fit its square. The readings beside a column are smaller still.
LOOSE_PITCH_EM = 1.7
MOSTLY, LEAST_PAGE_GLYPHS = 0.7, 20
OFF_CENTRE_EM = 0.7  # Stops and commas stand to one side.

_IDEOGRAPH = re.compile(
    "[\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]"
)
_VERTICAL_FORM = re.compile("[\ufe10-\ufe19\ufe30-\ufe48]")
_DOWNWARDS = {0: (0.0, 1.0), 90: (1.0, 0.0), 180: (0.0, -1.0), 270: (-1.0, 0.0)}  # By the turn of the glyphs.
_ALONG = {0: (1.0, 0.0), 90: (0.0, -1.0), 180: (-1.0, 0.0), 270: (0.0, 1.0)}


class _Square(NamedTuple):
    along: float
    across: float
    size: float
    centre: tuple[float, float]
    line: Line


def join_columns(lines: Sequence[Line]) -> list[Line]:
    """The lines, with the glyphs of each column made into one that runs the way in which they are read."""
    short = [line for line in lines if len(line["spans"][0]["text"]) <= LONGEST_CELL]
    if not any(not (text := line["spans"][0]["text"]).isascii() and _IDEOGRAPH.search(text) for line in short):
        return list(lines)
    by_direction: defaultdict[tuple[float, float], list[_Square]] = defaultdict(list)
    for line in short:
        if (turn := quarter_turn(line)) is not None and _is_cell(line):
            direction = _ALONG[turn] if line["wmode"] else _DOWNWARDS[turn]
            by_direction[direction].append(_cell(line, direction))
    # A page that is little else may be set more loosely.
    glyphs = sum(len(span["text"]) for line in lines for span in line["spans"])
    loose = sum(map(len, by_direction.values())) > max(MOSTLY * glyphs, LEAST_PAGE_GLYPHS)
    joined: list[Line] = []
    taken: set[int] = set()
    for direction, cells in by_direction.items():
        for column in _columns(cells, LOOSE_PITCH_EM if loose else PITCH_EM[1]):
            joined.append(_as_line(column, direction))
            taken.update(id(cell.line) for cell in column)
    return [*(line for line in lines if id(line) not in taken), *joined]


def _text(line: Line) -> str:
    return "".join(span["text"] for span in line["spans"]).strip()


def _is_cell(line: Line) -> bool:
    text = _text(line)
    return line["spans"][0]["size"] > 0 and (len(text) == 1 or (1 < len(text) <= LONGEST_CELL and text.isascii()))


def _cell(line: Line, direction: tuple[float, float]) -> _Square:
    span, (dx, dy) = line["spans"][0], line["dir"]
    left, top, right, bottom = union(char["bbox"] for char in span["chars"])
    x, y = (left + right) / 2, (top + bottom) / 2
    if not line["wmode"]:  # The middle of its square, wherever in that its ink is.
        rise = 0.38 * span["size"]
        x, y = (x, span["origin"][1] - dx * rise) if abs(dx) > abs(dy) else (span["origin"][0] + dy * rise, y)
    return _Square(x * direction[0] + y * direction[1], x * direction[1] - y * direction[0], span["size"], (x, y), line)


def _columns(cells: Sequence[_Square], widest_pitch_em: float) -> Iterator[list[_Square]]:
    stacks: list[list[_Square]] = []
    open_: list[list[_Square]] = []
    for cell in sorted(cells, key=lambda cell: cell.along):
        open_ = [stack for stack in open_ if cell.along - stack[-1].along <= widest_pitch_em * stack[-1].size]
        under = [stack for stack in open_ if _goes_on(stack, cell)]
        if under:
            min(under, key=lambda stack: abs(stack[0].across - cell.across)).append(cell)
        else:
            stacks.append([cell])
            open_.append(stacks[-1])
    counts = [sum(bool(_IDEOGRAPH.match(_text(cell.line))) for cell in stack) for stack in stacks]
    # Where there are columns, what is left between two Latin words, or at a paragraph's end, is one too.
    least = 1 if sum(count for count in counts if count >= LEAST_GLYPHS) > max(len(cells) / 2, 10) else LEAST_GLYPHS
    return (stack for stack, count in zip(stacks, counts, strict=True) if count >= max(least, len(stack) / 3))


def _goes_on(stack: Sequence[_Square], cell: _Square) -> bool:
    last = stack[-1]
    alike = min(cell.size, last.size) > SMALLEST_SCALE * max(cell.size, last.size)
    in_line = abs(cell.across - stack[0].across) < OFF_CENTRE_EM * cell.size
    return alike and in_line and cell.along - last.along > PITCH_EM[0] * cell.size


def _as_line(column: Sequence[_Square], direction: tuple[float, float]) -> Line:
    spans = []
    for cell in column:
        off = cell.across - column[0].across
        centre = cell.centre[0] - off * direction[1], cell.centre[1] + off * direction[0]
        for span in cell.line["spans"]:
            span["chars"] = [char for char in span["chars"] if not char["c"].isspace()]
            for char in span["chars"]:
                put_in_square(char, centre, direction, cell.size)
                if _VERTICAL_FORM.match(char["c"]):
                    char["c"] = unicodedata.normalize("NFKC", char["c"])[0]
            respell(span)
            spans += [span] if span["chars"] else []
    return {**column[0].line, "dir": direction, "wmode": 1, "spans": spans}
