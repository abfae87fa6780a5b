"""The lines of one column, grouped into paragraphs."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from statistics import median_low

from pipelines.layout.geometry import union
from pipelines.layout.patterns import (
    BULLETS,
    CAPTION,
    LEADER,
    LIST_MARKER,
    NOTE_MARKER,
    SECTION_NUMBER,
    SENTENCE_END,
    SOURCE_NOTE,
)
from pipelines.layout.pieces import Part, Piece, body_size
from pipelines.layout.writing import HYPHENS, is_right_to_left, join_lines
from pipelines.model.page import BlockType

EXTRA_SPACE_EM = 0.3  # Beyond the usual space between lines.
WIDEST_LEADING_EM = 1.7  # The space between double-spaced lines.
INDENT_EM = 0.7
SIZE_STEP = 1.06
SCANNED_SIZE_STEP = 1.3  # OCR's sizes wander with the ascenders and descenders that a line happens to have.


class Paragraph(Part):
    def __init__(self, lines: Sequence[Piece], column: tuple[float, float], role: BlockType = "paragraph") -> None:
        super().__init__(union(line.rect for line in lines))
        self.lines, self.column, self.role = lines, column, role
        self.size = body_size(lines)
        self.tokens = [token for line in lines for token in line.tokens]
        self.level: int | None = None

    @cached_property
    def text(self) -> str:
        return join_lines(line.text for line in self.lines)


def group_lines(lines: Sequence[Piece], scanned: bool) -> list[Paragraph]:
    if not lines:
        return []
    column = min(line.left for line in lines), max(line.right for line in lines)
    gaps = [_gap_em(above, line) for above, line in pairwise(lines)]
    running = [gap for gap, above, line in zip(gaps, lines, lines[1:], strict=False) if _runs_on(above, line, column)]
    leading = min(median_low(running), WIDEST_LEADING_EM) if running else 0.4
    groups = [[lines[0]]]
    for index, line in enumerate(lines[1:], start=1):
        following = lines[index + 1] if index + 1 < len(lines) else None
        allowed = max(leading, 0.1) + EXTRA_SPACE_EM * (1.5 if scanned or line.text[0].islower() else 1)
        if (
            gaps[index - 1] > allowed
            or _changes_style(groups[-1], line, column, scanned)
            or _opens(groups[-1], line, following, column)
        ):
            groups.append([])
        groups[-1].append(line)
    return [Paragraph(group, column) for group in groups]


def is_entry(line: Piece) -> bool:
    """Whether a line is an entry of a table of contents: a title, then dots or a wide gap, then a page number."""
    if len(line.tokens) < 2 or not line.text[-1].isalnum():
        return False
    last = line.tokens[-1]
    apart = last.rect[0] - line.tokens[-2].rect[2] > 2 * line.size
    return (apart and last.text.isdecimal()) or bool(LEADER.search(line.text[-24:]))


def _gap_em(above: Piece, line: Piece) -> float:
    return (line.middle - above.middle) / ((above.size + line.size) / 2) - 1


def _is_full(above: Piece, line: Piece, column: tuple[float, float]) -> bool:
    """Whether `above` had no room for the first word of `line`."""
    word = line.words[0]
    needed = (word.rect[2] - word.rect[0]) / (1 if " " in line.text else len(word.text)) + 1.5 * line.size
    room = above.left - column[0] if is_right_to_left(above.text) else column[1] - above.right
    return room < needed + 0.05 * (column[1] - column[0])


def _runs_on(above: Piece, line: Piece, column: tuple[float, float]) -> bool:
    return not SENTENCE_END.search(above.text) and (line.text[0].islower() or _is_full(above, line, column))


def _changes_style(group: Sequence[Piece], line: Piece, column: tuple[float, float], scanned: bool) -> bool:
    above = group[-1]
    if above.sideways or line.sideways:
        return above.sideways != line.sideways
    if scanned and (above.tokens[0].kind == "math") != (line.tokens[0].kind == "math"):  # OCR marks whole lines.
        return True
    if above.text.endswith(HYPHENS) and line.text[0].islower():
        return False
    step = max(above.size, line.size) / min(above.size, line.size)
    flows = _is_full(above, line, column) and not SENTENCE_END.search(above.text)
    if step > (SCANNED_SIZE_STEP if scanned else SIZE_STEP) and not (flows and line.text[0].islower() and step < 1.5):
        return True
    last, first = above.words[-1], line.words[0]
    if above.bold != line.bold:
        return not (flows and last.bold == first.bold)
    looks = [{(token.font, token.colour) for token in piece.tokens} for piece in (above, line)]
    return not flows and looks[0].isdisjoint(looks[1])


def _opens(group: Sequence[Piece], line: Piece, following: Piece | None, column: tuple[float, float]) -> bool:
    above, em = group[-1], line.size
    full, ended = _is_full(above, line, column), bool(SENTENCE_END.search(above.text))
    if line.text[0] in BULLETS or is_entry(above):
        return True
    marked = LIST_MARKER.match(line.text) or SECTION_NUMBER.match(line.text) or CAPTION.match(line.text)
    outdented = line.left < above.left - INDENT_EM * em
    if marked and (ended or not full or (outdented and len(group) > 1) or LIST_MARKER.match(group[0].text)):
        return True
    if CAPTION.match(line.text) and CAPTION.match(group[0].text):
        return True
    if SOURCE_NOTE.match(line.text) or (NOTE_MARKER.match(line.text) and NOTE_MARKER.match(group[0].text) and ended):
        return True
    if line.text[0].islower():
        return False
    if abs(line.centre - above.centre) < 0.5 * em and abs(line.left - above.left) > INDENT_EM * em:
        return ended  # Centred lines.
    if line.left > above.left + INDENT_EM * em:
        hanging = len(group) == 1 and full and not (following and following.left < line.left - INDENT_EM * em and ended)
        return not hanging and (ended or not full)
    if outdented and len(group) > 1:
        return ended or not full
    return not full and (
        ended
        or (
            above.width < 0.6 * (column[1] - column[0])
            and line.is_prose
            and not line.bold
            and line.width > 1.5 * above.width
        )
    )
