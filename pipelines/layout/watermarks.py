"""Watermarks: words that are printed across a page's text, once or in tiles."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pipelines.layout.geometry import area, intersection
from pipelines.layout.sheet import Rect, Run, Sheet

LEAST_TILES = 3
LEAST_LETTERS = 3
LARGE = 2.0  # Times the size of the text.
PALE = 0x90, 0xFA  # The mean of a colour's channels. Whiter text stands on something dark.
CROSSED_SHARE = 0.3  # Of a line's height.
CROSSED_LINES = 2
TRIED_TILES = 40

Style = tuple[str, float, int, bool]


def find_watermarks(sheet: Sheet) -> list[list[Run]]:
    """The runs of each. They are told by their style, so that a tile which the page's edge cuts goes with the rest."""
    styles: defaultdict[Style, list[Run]] = defaultdict(list)
    for sideways, runs in ((False, sheet.runs), (True, sheet.sideways)):
        for run in filter(None, runs):
            styles[run[0].font, run[0].size, run[0].colour, sideways].append(run)
    if len(styles) < 2 or sheet.scanned:
        return []
    _, em, _, _ = max(styles, key=lambda style: (not style[3] and not _is_pale(style[2]), sum(map(len, styles[style]))))
    return [runs for style, runs in styles.items() if _is_watermark(style, runs, sheet, em)]


def wording(runs: Sequence[Run]) -> Run:
    """One whole tile."""
    counts = Counter(map(_text, runs))
    return max(runs, key=lambda run: (counts[_text(run)] > 1, len(_text(run))))


def _is_watermark(style: Style, runs: Sequence[Run], sheet: Sheet, em: float) -> bool:
    _, size, colour, sideways = style
    pale, large = _is_pale(colour), size >= LARGE * em
    tiled = _is_tiled(runs)
    if sideways and pale and (tiled or large):
        return True
    if not (tiled or (large and (pale or sideways) and len(runs) <= LEAST_TILES and _has_word(runs))):
        return False
    own = set(map(id, runs))
    others = [_bounds(run) for run in sheet.runs if run and id(run) not in own]
    crossed = 0
    for tile in map(_bounds, runs[:TRIED_TILES]):
        crossed += sum(_crosses(tile, line) for line in others if line[1] < tile[3] and tile[1] < line[3])
        if crossed >= CROSSED_LINES:
            return True
    return False


def _is_tiled(runs: Sequence[Run]) -> bool:
    if len(runs) < LEAST_TILES:
        return False
    words = Counter([token.text for run in runs for token in run])
    repeated = sum(count for word, count in words.items() if count >= LEAST_TILES)
    return repeated >= 0.6 * words.total() and len(words) < 8 + len(runs) and _has_word(runs)


def _has_word(runs: Sequence[Run]) -> bool:
    return sum(map(str.isalpha, _text(max(runs, key=len)))) >= LEAST_LETTERS


def _is_pale(colour: int) -> bool:
    return PALE[0] <= ((colour >> 16) + (colour >> 8 & 255) + (colour & 255)) / 3 <= PALE[1]


def _crosses(tile: Rect, line: Rect) -> bool:
    shared, height = intersection(tile, line), min(line[3] - line[1], tile[3] - tile[1])
    return bool(area(shared)) and shared[3] - shared[1] > CROSSED_SHARE * height and shared[2] - shared[0] > height


def _bounds(run: Run) -> Rect:
    first, last = run[0].rect, run[-1].rect
    return min(first[0], last[0]), min(first[1], last[1]), max(first[2], last[2]), max(first[3], last[3])


def _text(run: Run) -> str:
    return " ".join(token.text for token in run)
