"""Line numbers in a margin, as pleadings, transcripts, bills and manuscripts have them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from pipelines.layout.geometry import overlap, union
from pipelines.layout.patterns import SENTENCE_END
from pipelines.layout.sheet import Run, Sheet, Token

LEAST_NUMBERS = {1: 5, 2: 5, 3: 4, 4: 4, 5: 3, 10: 3}  # By the step from one to the next.
MOST_DIGITS = 4
CLEARANCE_EM = 0.4
PROSE_WORDS = 5
RUNNING_SHARE = 0.3  # Of the numbered lines, those that go on from the line above. Items of a list do not.
CELL_SHARE = 0.7
PLEADING_NUMBERS, PLEADING_HEIGHT = 20, 0.6


def find_line_numbers(sheet: Sheet) -> list[list[Token]]:
    """Each column of them, from the top down."""
    ends = {id(token): token for run in sheet.runs for token in _numbers_at_ends(run)}
    if len(ends) < min(LEAST_NUMBERS.values()):
        return []
    return [
        series
        for column in _columns(list(ends.values()))
        if (series := _series(column)) and _numbers_lines(series, sheet)
    ]


def _numbers_at_ends(run: Run) -> Iterator[Token]:
    for token, inner in ((run[0], run[1:2]), (run[-1], run[-2:-1])) if run else ():
        if token.text.isdecimal() and len(token.text) <= MOST_DIGITS:
            apart = (-overlap(token.rect[::2], other.rect[::2]) for other in inner)
            if all(gap >= CLEARANCE_EM * token.size for gap in apart):
                yield token


def _columns(tokens: list[Token]) -> list[list[Token]]:
    columns: list[list[Token]] = []
    right = 0.0
    for token in sorted(tokens, key=lambda token: token.rect[0]):
        if not columns or token.rect[0] > right:
            columns.append([])
        columns[-1].append(token)
        right = max(right, token.rect[2])
    return [sorted(column, key=lambda token: token.rect[1]) for column in columns]


def _series(column: list[Token]) -> list[Token]:
    """The numbers that rise by one step, which a page number above or below them does not."""
    by_step: defaultdict[int, dict[int, Token]] = defaultdict(dict)
    for above, below in pairwise(column):
        by_step[int(below.text) - int(above.text)] |= {id(above): above, id(below): below}
    for step, least in LEAST_NUMBERS.items():
        if len(by_step[step]) >= max(least, len(column) - 2):
            return list(by_step[step].values())
    return []


def _numbers_lines(series: Sequence[Token], sheet: Sheet) -> bool:
    """Whether they stand apart, beside running text, and are not the first column of a table or a list."""
    left, top, right, bottom = union(token.rect for token in series)
    own = set(map(id, series))
    runs = [words for run in sheet.runs if (words := [token for token in run if id(token) not in own])]
    level = [run for run in runs if run[0].rect[3] > top and run[0].rect[1] < bottom]
    if any(token.rect[0] < right and token.rect[2] > left for run in level for token in run):
        return False
    after, before = [run for run in level if run[0].rect[0] >= right], [run for run in level if run[0].rect[0] < right]
    return any(
        _is_running_text(series, side, sheet) and not _are_cells(series, other)
        for side, other in ((after, before), (before, after))
    )


def _rows(series: Sequence[Token], runs: Sequence[list[Token]]) -> list[list[list[Token]]]:
    """The runs that are level with each number."""
    return [[run for run in runs if overlap(run[0].rect[1::2], n.rect[1::2]) > 0.4 * n.size] for n in series]


def _are_cells(series: Sequence[Token], runs: Sequence[list[Token]]) -> bool:
    """A table's years may have the page's other column on one side, but have their own cells on the other."""
    lines = [_nearest_line(number, row) for number, row in zip(series, _rows(series, runs), strict=True) if row]
    return sum(len(line) < PROSE_WORDS for line in lines) > CELL_SHARE * len(series)


def _is_running_text(series: Sequence[Token], runs: Sequence[list[Token]], sheet: Sheet) -> bool:
    rows = _rows(series, runs)
    lines = [_nearest_line(number, row) for number, row in zip(series, rows, strict=True) if row]
    prose = [line for line in lines if len(line) >= PROSE_WORDS and sum(t.text.isalpha() for t in line) > len(line) / 2]
    running = sum(line[0].text[0].islower() for line in prose)
    if running >= max(RUNNING_SHARE * len(lines), 2):
        return True
    pitches = [below.rect[1] - above.rect[1] for above, below in pairwise(series)]
    if max(pitches) > 1.2 * median(pitches):
        return False
    if int(series[1].text) - int(series[0].text) >= 5:  # Verse, which starts each line with a capital.
        return 2 * len(prose) > len(lines) and len(runs) >= 3 * len(series) and all(len(row) <= 1 for row in rows)
    # A transcript has short lines, or is all in capitals, and its numbers go on to the foot whatever stands there.
    tall = series[-1].rect[3] - series[0].rect[1] > PLEADING_HEIGHT * sheet.height
    if not (tall and series[0].text == "1" and len(series) >= PLEADING_NUMBERS and lines):
        return False
    ended = sum(bool(SENTENCE_END.search(max(row, key=lambda run: run[-1].rect[2])[-1].text)) for row in rows if row)
    return len(lines) < 0.8 * len(series) or (ended >= 0.2 * len(lines) and sum(map(len, rows)) <= 2 * len(lines))


def _nearest_line(number: Token, row: Sequence[list[Token]]) -> list[Token]:
    """With the runs that only a stretched space parts from it."""
    lines: list[list[Token]] = []
    for run in sorted(row, key=lambda run: run[0].rect[0]):
        if lines and run[0].rect[0] - lines[-1][-1].rect[2] < 1.2 * run[0].size:
            lines[-1] += run
        else:
            lines.append(list(run))
    return lines[0] if lines[0][0].rect[0] > number.rect[0] else lines[-1]
