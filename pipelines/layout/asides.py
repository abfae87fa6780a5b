"""Line numbers and watermarks, set aside before layout so that they get into no sentence and no cell."""

from collections.abc import Sequence

from msgspec.structs import replace

from pipelines.layout.geometry import intersection, union
from pipelines.layout.line_numbers import find_line_numbers
from pipelines.layout.sheet import Run, Sheet, Token
from pipelines.layout.watermarks import find_watermarks, wording
from pipelines.model.page import Block, Line, Word


def set_aside(sheet: Sheet) -> tuple[Sheet, list[Block]]:
    """The sheet without them, and a `footer` block for each column of numbers and for each watermark."""
    watermarks = find_watermarks(sheet)
    sheet = _without(sheet, [token for runs in watermarks for run in runs for token in run])
    numbers = find_line_numbers(sheet)
    sheet = _without(sheet, [token for column in numbers for token in column])
    footers = [footer([wording(runs)], sheet) for runs in watermarks]
    footers += [footer([(token,) for token in column], sheet) for column in numbers]
    return sheet, footers


def _without(sheet: Sheet, tokens: Sequence[Token]) -> Sheet:
    if not tokens:
        return sheet
    gone = set(map(id, tokens))

    def kept(runs: Sequence[Run]) -> tuple[Run, ...]:
        return tuple(filter(None, (tuple(token for token in run if id(token) not in gone) for run in runs)))

    return replace(sheet, runs=kept(sheet.runs), sideways=kept(sheet.sideways))


def footer(runs: Sequence[Run], sheet: Sheet) -> Block:
    lines = []
    for run in runs:
        words = tuple(_word(token, sheet) for token in run)
        lines.append(Line(" ".join(word.text for word in words), union(word.box for word in words), words))
    return Block("footer", " ".join(line.text for line in lines), union(line.box for line in lines), lines=tuple(lines))


def _word(token: Token, sheet: Sheet) -> Word:
    left, top, right, bottom = intersection(token.rect, (0, 0, sheet.width, sheet.height))
    box = left / sheet.width, top / sheet.height, right / sheet.width, bottom / sheet.height
    return Word(token.text, box, token.confidence)
