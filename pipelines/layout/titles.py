"""Lines that stand out as headings do, cut from the paragraphs that took them in and joined where they wrap."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pipelines.layout.paragraphs import Paragraph
from pipelines.layout.patterns import BULLETS, CAPTION, LIST_MARKER, SECTION_NUMBER, SENTENCE_END
from pipelines.layout.pieces import Part, Piece
from pipelines.layout.tables.rules import Rule, covered

MOST_LINES = 2
NUMBER_REACH_EM = 3.5  # From a section's number to its title.
CAPITAL_WIDTH_EM = 0.63  # The mean width of a letter: lower case stays near 0.5 in any font for running text.
UNDERLINED_SHARE = 0.85
WRAPPED_GAP_EM = 0.6


class Emphasis(NamedTuple):
    """What holds for a whole line."""

    bold: bool
    italic: bool
    capitals: bool
    underlined: bool


def join_section_numbers(parts: Sequence[Part], em: float) -> list[Part]:
    """A number that stands apart from its title would pass for the page's number, or for a table's first column."""
    pieces = [part for part in parts if isinstance(part, Piece) and not part.sideways]
    joined: dict[Part, Part | None] = {}
    for before, number, title, after in zip([None, *pieces], pieces, pieces[1:], [*pieces[2:], None], strict=False):
        if len(number.tokens) > 1 or not 0 < title.left - number.right < NUMBER_REACH_EM * title.size:
            continue
        level = [other for other in (before, title, after) if other and abs(other.middle - number.middle) < 0.2 * em]
        alone = title in level and not any(
            other is not title and not other.is_prose and other.size < 1.1 * em for other in level
        )
        stands_out = title.size > 1.1 * em or (title.bold and title.size > 0.97 * em)
        alike = number.size == title.size and number.bold == title.bold
        if alone and stands_out and alike and SECTION_NUMBER.match(f"{number.text} {title.text}"):
            joined[number], joined[title] = Piece([*number.tokens, *title.tokens]), None
    return [kept for part in parts if (kept := joined.get(part, part))]


def recut(paragraphs: Sequence[Paragraph], across: Sequence[Rule]) -> list[Paragraph]:
    result: list[Paragraph] = []
    for paragraph in (part for whole in paragraphs for part in _cut(whole, across)):
        if result and _wraps(result[-1], paragraph, across):
            paragraph = Paragraph([*result.pop().lines, *paragraph.lines], paragraph.column)
        result.append(paragraph)
    return result


def emphasis(line: Piece, across: Sequence[Rule]) -> Emphasis:
    words = line.tokens[1:] if len(line.tokens) > 1 and len(line.tokens[0].text) < 5 else line.tokens
    italic = all(token.italic for token in words)
    return Emphasis(line.bold, italic, is_in_capitals(line), is_underlined(line, across))


def is_in_capitals(line: Piece) -> bool:
    """Small capitals are often given as lower case, and then show only by their width."""
    if line.text.isupper():
        return True
    words = [
        token for token in line.tokens[:6] if token.kind == "text" and token.text.isascii() and token.text.isalpha()
    ]
    room = sum(token.size * len(token.text) for token in words)
    return room > 3 * line.size and sum(token.rect[2] - token.rect[0] for token in words) > CAPITAL_WIDTH_EM * room


def is_underlined(line: Piece, across: Sequence[Rule]) -> bool:
    low, high = line.middle + 0.2 * line.size, line.bottom + 0.2 * line.size
    hugging = [
        r for r in across if low < r.at < high and r.low > line.left - line.size and r.high < line.right + line.size
    ]
    start = line.tokens[1].rect[0] if len(line.tokens) > 1 and SECTION_NUMBER.match(line.text) else line.left
    return bool(hugging) and covered([rule[1:] for rule in hugging], (start, line.right)) > UNDERLINED_SHARE


def _cut(paragraph: Paragraph, across: Sequence[Rule]) -> list[Paragraph]:
    """The opening lines apart, if they stand out from a sentence that begins after them."""
    lines = paragraph.lines
    if len(lines) < 2 or lines[0].text[0].islower() or lines[0].text[0] in BULLETS or CAPTION.match(lines[0].text):
        return [paragraph]
    for count, (above, line) in enumerate(pairwise(lines[: MOST_LINES + 1]), start=1):
        if (
            not line.text[0].isupper()
            or above.text.endswith((".", ","))
            or above.text.count("(") > above.text.count(")")
        ):
            continue
        head, rest = emphasis(lines[0], across), emphasis(line, across)
        stands_out = any(mark and not other for mark, other in zip(head, rest, strict=True))
        if stands_out and (count == 1 or emphasis(above, across) == head):
            return [Paragraph(lines[:count], paragraph.column), Paragraph(lines[count:], paragraph.column)]
    return [paragraph]


def _wraps(above: Paragraph, paragraph: Paragraph, across: Sequence[Rule]) -> bool:
    """Whether these are the two halves of one title."""
    if (
        len(above.lines) + len(paragraph.lines) > MOST_LINES + 1
        or paragraph.top - above.bottom > WRAPPED_GAP_EM * above.size
    ):
        return False
    last, first = above.lines[-1], paragraph.lines[0]
    if last.sideways or first.sideways or SENTENCE_END.search(last.text) or SENTENCE_END.search(paragraph.text):
        return False
    if any(pattern.match(first.text) for pattern in (LIST_MARKER, SECTION_NUMBER, CAPTION)) or last.text[-1].isdigit():
        return False
    word, (left, right) = first.tokens[0].rect, above.column
    is_full = last.width + word[2] - word[0] + 3 * last.size > right - left
    if not is_full or (last.longest.font, last.longest.colour) != (first.longest.font, first.longest.colour):
        return False
    marks = emphasis(last, across)
    return marks == emphasis(first, across) and (
        last.size == first.size or (marks.capitals and not last.text.isupper())
    )
