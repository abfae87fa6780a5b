"""Reading order: a region is cut along its best gutter, again and again, until single columns remain."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from math import inf
from operator import itemgetter

from pipelines.layout.geometry import Interval, merged
from pipelines.layout.patterns import EQUATION_NUMBER, PAGE_NUMBER
from pipelines.layout.pieces import Island, Part, Piece, body_size, rows_of
from pipelines.layout.tables.entries import is_value
from pipelines.layout.tables.table import Table

GUTTER_EM = 0.5
SECTION_GAP_EM = 3.5  # This much space across all columns ends them.
NARROWEST_COLUMN_EM = 4.5
NARROWEST_MEASURE_EM = 12.0
PROSE_LINES = 3
ALONE_LINES = 10
LEAST_ENTRIES = 5
PADDING_EM = 0.15
OPENING_EM = 0.7
TALLEST_ROW_EM = 10.0
DEEPEST_CUT = 40

GutterTest = Callable[[Sequence[Part], Sequence[Part], float], bool]


class Band:
    """Parts that no horizontal line can separate."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        if len(parts) == 1:
            self.top, self.bottom = parts[0].top, parts[0].bottom
            self.free = [(-inf, parts[0].left), (parts[0].right, inf)]
            return
        self.top, self.bottom = min([part.top for part in parts]), max([part.bottom for part in parts])
        edges = [(-inf, -inf), *merged([(part.left, part.right) for part in parts]), (inf, inf)]
        self.free = [(before[1], after[0]) for before, after in pairwise(edges)]

    def narrow(self, gutter: Interval, least: float) -> list[Interval]:
        """What is left of `gutter` after it has passed this band."""
        left, right = gutter
        strips = [(max(left, low), min(right, high)) for low, high in self.free if low < right and high > left]
        return [strip for strip in strips if strip[1] - strip[0] >= least]


def split_columns(parts: Sequence[Part], accept: GutterTest, backwards: bool, depth: int = 0) -> list[list[Part]]:
    """Regions in reading order. `accept` decides from what lies left and right of a gutter, and the type size."""
    pieces = [part for part in parts if isinstance(part, Piece)]
    if not pieces or depth > DEEPEST_CUT or not _are_offset(parts):
        return [list(parts)] if parts else []
    em, bands = body_size(pieces), bands_of(parts)
    cuts = []
    for x, start, end in _gutters(bands, em):
        inside = [part for band in bands[start:end] for part in band.parts]
        left, right = [part for part in inside if part.centre < x], [part for part in inside if part.centre >= x]
        if left and right:
            cuts.append((min(_height(left), _height(right)), start, end, left, right))
    for _, start, end, left, right in sorted(cuts, key=lambda cut: -cut[0]):
        if accept(left, right, em):
            above = [part for band in bands[:start] for part in band.parts]
            below = [part for band in bands[end:] for part in band.parts]
            regions = (above, right, left, below) if backwards else (above, left, right, below)
            return [column for region in regions for column in split_columns(region, accept, backwards, depth + 1)]
    return [list(parts)]


def _are_offset(parts: Sequence[Part]) -> bool:
    """Whether any part lies wholly to the side of another. If none does, there is no gutter to look for."""
    return max([part.left for part in parts]) > min([part.right for part in parts])


def parts_prose(left: Sequence[Part], right: Sequence[Part], em: float) -> bool:
    """Accept a gutter that cannot be a table's: prose on both sides, or on one and out of step with the other."""
    if not any(isinstance(part, Piece) and part.is_prose for part in (*left, *right)):
        return False
    sides = _facing(left, -1), _facing(right, 0)
    prose = [_is_running_text(side) for side in sides]
    paragraphs = _has_paragraph(sides[0], left) and _has_paragraph(sides[1], right)
    if (any(prose) or paragraphs) and _pair_off(left, right, em):
        return False
    if (paragraphs and not all(prose)) or _goes_on_alone(sides[0], left, right):
        return True
    if all(prose):
        return not _in_step(_openings(sides[0]), _openings(sides[1]), em, least=3)
    if not any(prose) or not parts_columns(left, right, em):
        return False
    text, other = sides if prose[0] else sides[::-1]
    if _runs_past(text, other, em):
        return True
    other = [line for line in other if text[0].top - em < line.middle < text[-1].bottom + em]
    figures = _figures(other)
    return not (
        _in_step(other, text, em)
        or _in_step(figures, text, 0.3 * em)
        or _in_step(_openings(other), _openings(text), em)
    )


def _figures(lines: Sequence[Piece]) -> list[Piece]:
    return [line for line in lines if is_value(line.text)]


def _has_paragraph(lines: Sequence[Piece], side: Sequence[Part]) -> bool:
    """Whether some sentences run on over the whole width of a side, as they do in a column of the page."""
    width = max(part.right for part in side) - min(part.left for part in side)
    pairs = (pair for pair in pairwise(lines) if pair[0].width > 0.8 * width > NARROWEST_MEASURE_EM * pair[0].size)
    return sum(above.is_prose and line.text[0].islower() for above, line in pairs) >= PROSE_LINES - 1


def _goes_on_alone(lines: Sequence[Piece], side: Sequence[Part], other: Sequence[Part]) -> bool:
    """Whether a column of text goes on far below the last, short column of a page."""
    end = max(part.bottom for part in other)
    below = [line for line in lines if line.top > end]
    is_wide = max(part.right for part in other) - min(part.left for part in other) > 0.6 * max(p.width for p in side)
    return len(below) > ALONE_LINES and len(other) > PROSE_LINES and is_wide and _has_paragraph(below, side)


def _runs_past(text: Sequence[Piece], other: Sequence[Piece], em: float) -> bool:
    """Whether figures stand beside the middle of sentences. A table's stand beside the start or the end of a label."""
    middles = [line for line, below in pairwise(text) if line.text[0].islower() and below.text[0].islower()]
    figures = _figures(other)
    return _level_count(figures, middles, 2 * em) >= max(PROSE_LINES, 0.25 * len(figures))


def parts_columns(left: Sequence[Part], right: Sequence[Part], em: float) -> bool:
    """Accept any gutter but those of lists, numbered equations and labelled values, which are read across."""
    if any(all(isinstance(part, Island) for part in side) for side in (left, right)):
        return True
    if any(_height([part for part in side if isinstance(part, Table)]) > 0.6 * _height(side) for side in (left, right)):
        return min(len(left), len(right)) > 1  # A table with its caption or its note.
    if any(max(p.right for p in side) - min(p.left for p in side) < NARROWEST_COLUMN_EM * em for side in (left, right)):
        return False
    before, after = _facing(left, -1), _facing(right, 0)
    if min(len(before), len(after)) < 2:
        fewer, more = sorted((before, after), key=len)
        return len(more) > 1 and not _in_step(fewer, more, em, least=1)
    offset = abs(min(part.top for part in left) - min(part.top for part in right))
    if min(len(before), len(after)) <= PROSE_LINES and offset > 2 * em:
        return False  # A few scattered lines, such as centred headings above short answers.
    if 2 * sum(bool(PAGE_NUMBER.fullmatch(p.text) or EQUATION_NUMBER.fullmatch(p.text)) for p in after) > len(after):
        return False
    if 2 * sum(p.text.endswith(":") for p in before) > len(before) or any(
        t.kind == "field" for p in after for t in p.tokens
    ):
        return False
    return not _in_step(_openings(before), _openings(after), em, least=3)


def _pair_off(left: Sequence[Part], right: Sequence[Part], em: float, padding_em: float = PADDING_EM) -> bool:
    """Whether both sides break for space at the same heights, again and again, as the cells of a table do."""
    sides = [sorted((part.top, part.bottom) for part in side) for side in (left, right)]
    start, end = max(side[0][0] for side in sides) - 2 * em, min(side[-1][1] for side in sides) + 2 * em
    sides = [[span for span in side if span[1] > start and span[0] < end] for side in sides]
    gaps = [below[0] - above[1] for side in sides for above, below in pairwise(side) if below[0] > above[1] - 0.2 * em]
    # No row begins in the middle of a sentence.
    going_on = [(p.top - em, p.bottom) for p in (*left, *right) if isinstance(p, Piece) and p.text[0].islower()]
    spans = [*sides[0], *sides[1], *(span for span in going_on if span[1] > start and span[0] < end)]
    rows = merged(spans, max(min(gaps, default=0), 0) + padding_em * em)
    paired = []
    for low, high in rows:
        cells = [[span for span in side if low <= span[0] < high] for side in sides]
        if all(cells) and high - low < TALLEST_ROW_EM * em:
            top, bottom = (cells[0][0][0] - cells[1][0][0]), (cells[0][-1][1] - cells[1][-1][1])
            if min(abs(top), abs(bottom), abs(top + bottom) / 2) < 0.2 * em:
                paired.append(high - low)
    return len(paired) >= 3 and sum(paired) >= 0.75 * sum(high - low for low, high in rows)


def are_independent(left: Sequence[Piece], right: Sequence[Piece], em: float) -> bool:
    """Whether two columns of many entries each break between them at their own heights, as a table's cannot."""
    fewer, more = sorted((_openings(left), _openings(right)), key=len)
    return (
        len(fewer) >= LEAST_ENTRIES
        and _level_count(fewer, more, em) < 0.5 * len(fewer)
        and not _pair_off(left, right, em, OPENING_EM / 2)
    )


def bands_of(parts: Sequence[Part]) -> list[Band]:
    groups: list[list[Part]] = []
    reach = -inf
    for top, bottom, part in sorted(map(_core, parts), key=itemgetter(0)):
        if top > reach:
            groups.append([])
        groups[-1].append(part)
        reach = max(reach, bottom)
    return [Band(group) for group in groups]


def _core(part: Part) -> tuple[float, float, Part]:
    """The boxes of neighbouring lines may overlap; their middles do not."""
    margin = 0.25 * min(part.height, part.size if isinstance(part, Piece) else 0)
    return part.top + margin, part.bottom - margin, part


def _gutters(bands: Sequence[Band], em: float) -> Iterator[tuple[float, int, int]]:
    """Each white strip: where it is, its first band and the band after its last."""
    least = GUTTER_EM * em
    seen: set[tuple[int, Interval]] = set()
    active: list[tuple[Interval, int]] = []
    for index in range(len(bands) + 1):
        band = bands[index] if index < len(bands) else None
        carried: list[tuple[Interval, int]] = []
        passable = band if band and active and not _parted(bands, index, em) else None
        for gutter, start in active:
            rest = passable.narrow(gutter, least) if passable else []
            carried += [(strip, start) for strip in rest]
            if gutter[0] > -inf and gutter[1] < inf and not any(low > -inf and high < inf for low, high in rest):
                while start and not _parted(bands, start, em) and (above := bands[start - 1].narrow(gutter, least)):
                    gutter, start = max(above, key=lambda strip: strip[1] - strip[0]), start - 1
                if (start, gutter) not in seen:
                    seen.add((start, gutter))
                    x = (gutter[0] + gutter[1]) / 2
                    yield x, *_trimmed(bands, start, index, x, em)
        if band:
            fresh = [free for free in band.free if free[1] - free[0] >= least]
            for (low, high), _ in carried:
                fresh = [free for free in fresh if free[0] >= high or free[1] <= low]
            active = carried + [(free, index) for free in fresh]


def _parted(bands: Sequence[Band], index: int, em: float) -> bool:
    return bands[index].top - bands[index - 1].bottom > SECTION_GAP_EM * em


def _trimmed(bands: Sequence[Band], start: int, end: int, x: float, em: float) -> tuple[int, int]:
    """Leave out a short line above or below the columns, such as a date or the next section's heading."""

    def gap_above(index: int) -> float:
        return bands[index].top - bands[index - 1].bottom

    for last in range(end - 1, max(start, end - 4), -1):
        if end == len(bands) or any(part.centre >= x for part in bands[last].parts):
            break
        if gap_above(last) > max(gap_above(end), em):
            end = last
            break
    # The short last line of a paragraph that spans the columns belongs to that paragraph.
    one_sided = len({part.centre < x for part in bands[start].parts}) == 1
    if start and end - start > 1 and one_sided and gap_above(start) + 0.3 * em < min(gap_above(start + 1), em):
        start += 1
    while end - start > 1 and all(p.centre >= x for p in bands[start].parts) and gap_above(start + 1) > 2 * em:
        start += 1
    return start, end


def _height(parts: Sequence[Part]) -> float:
    return sum(bottom - top for top, bottom in merged((part.top, part.bottom) for part in parts))


def _facing(side: Sequence[Part], end: int) -> list[Piece]:
    """The piece of each row that is next to the gutter."""
    return [row[end] for row in rows_of(part for part in side if isinstance(part, Piece) and not part.sideways)]


def _is_running_text(lines: Sequence[Piece]) -> bool:
    prose = [line for line in lines if line.is_prose]
    if len(prose) < PROSE_LINES or 2 * len(prose) < len(lines):
        return False
    # The labels of a table are as long, but ragged.
    measure = sorted(line.width for line in prose)[len(prose) * 3 // 4]
    full = sum(abs(line.width - measure) < 0.15 * measure for line in prose)
    # Where it flows round a picture, justified text has several measures.
    justified = sum(abs(above.width - line.width) < 0.2 * line.size for above, line in pairwise(prose))
    return max(full, justified) >= max(PROSE_LINES, 0.4 * len(lines))


def _openings(lines: Sequence[Piece]) -> list[Piece]:
    """The lines that have space above them."""
    return [*lines[:1], *(line for above, line in pairwise(lines) if line.top - above.bottom > OPENING_EM * line.size)]


def _in_step(lines: Sequence[Piece], others: Sequence[Piece], em: float, least: int = 2) -> bool:
    """Whether nearly all of `lines` stand level with one of `others`."""
    return _level_count(lines, others, em) >= max(least, 0.8 * len(lines))


def _level_count(lines: Sequence[Piece], others: Sequence[Piece], em: float) -> int:
    return sum(any(abs(line.middle - other.middle) < 0.3 * em for other in others) for line in lines)
