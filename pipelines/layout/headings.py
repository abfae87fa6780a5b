"""Which paragraphs are headings, and of what level."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from pipelines.layout.paragraphs import Paragraph
from pipelines.layout.patterns import BULLETS, SECTION_NUMBER, SOURCE_NOTE
from pipelines.layout.pieces import Part
from pipelines.layout.tables.rules import Rule
from pipelines.layout.tables.table import Table
from pipelines.layout.titles import is_in_capitals, is_underlined
from pipelines.layout.writing import count_words

MOST_LINES = 3
MOST_WORDS = 18
MOST_PLAIN_WORDS = 10  # Of a heading that only italics or its number mark out.
MOST_SCANNED_WORDS = 8
LEAST_SENTENCE_WORDS = 7
LARGER = 1.12
SCANNED_LARGER = 1.35
SMALLEST = 0.88
SMALLEST_CAPITALS = 0.66
CELL_GAP_EM = 3.0
# Levels follow from the size relative to the body text, so that they agree from page to page.
LEVEL_SCALES = (1.6, 1.25, 1.05)
DEEPEST_LEVEL = 6

_DIVISION = re.compile(
    r"(?i)(?:chapter|part|appendix|annex|section|chapitre|kapitel|capítulo|глава)\s+\w{1,8}\b|第.{1,4}[章节節]"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?\.?"
_NOT_A_TITLE = re.compile(
    r"(?i)@|://|www\.|=|^/s/|\bpage \d+ of \d"  # An address, an equation, a signature or a page's number.
    rf"|^(?:\d\d? )?{_MONTH}(?: \d\d?)?,? \d{{4}}$"
    r"|[.?!][⁰¹²³⁴-⁹]+$|^\([^()]*\)$|^\[[^\]]*\]$"  # A sentence with a note's mark, or a remark in brackets.
)


class BodyStyle:
    """`across` are the sheet's horizontal rules, some of which may underline."""

    def __init__(self, parts: Sequence[Part], size: float, scanned: bool, across: Sequence[Rule]) -> None:
        self.size, self.scanned, self.across = size, scanned, across
        self.has_tables = any(isinstance(part, Table) for part in parts)
        lines = [line for part in parts if isinstance(part, Paragraph) for line in part.lines]
        lines = [line for line in lines if line.is_prose] or lines
        looks: Counter[tuple[str, int, bool]] = Counter()
        for line in lines:
            middle = line.tokens[len(line.tokens) // 2]
            looks[middle.font, middle.colour, middle.bold] += len(line.tokens)
        self.font, self.colour, self.bold = looks.most_common(1)[0][0] if looks else ("", 0, False)
        if self.bold:  # On a page of accounts, the only prose may be the bold titles of its tables.
            cells = [piece for part in parts if isinstance(part, Table) for piece in part.source]
            self.bold = sum(not piece.bold for piece in cells) <= len(lines)


def is_heading(paragraph: Paragraph, before: Part | None, after: Part | None, body: BodyStyle) -> bool:
    if not _could_be_title(paragraph, body):
        return False
    text, scale, words = paragraph.text, paragraph.size / body.size, count_words(paragraph.text)
    numbered = bool(SECTION_NUMBER.match(text) or _DIVISION.match(text))
    if scale >= (SCANNED_LARGER if body.scanned else LARGER):
        return numbered or not ((text.endswith(".") and words > 12) or _is_plain_sentence(paragraph, body))
    if words > MOST_WORDS or after is None or (text.endswith(".") and not numbered and words > 3):
        return False
    above = paragraph.top - before.bottom if before and before.middle < paragraph.top else 2 * body.size
    follows_heading = isinstance(before, Paragraph) and before.role == "heading"
    spaced = above > 0.5 * body.size or (follows_heading and not body.scanned)
    if _has_cells(paragraph):
        return False
    if scale >= SMALLEST and not body.bold and all(line.bold for line in paragraph.lines):
        return spaced or not text.endswith(".")
    if not spaced or text.endswith(".") or len(paragraph.lines) > 2:
        return False
    return _is_marked_lightly(paragraph, after, body, numbered)


def heading_level(paragraph: Paragraph, body: BodyStyle) -> int:
    number = SECTION_NUMBER.match(paragraph.text)
    by_size = 1 + sum(paragraph.size / body.size < scale for scale in LEVEL_SCALES)
    if number and "." in number[1]:
        return min(2 + number[1].count("."), DEEPEST_LEVEL)
    return min(by_size, 2) if number or _DIVISION.match(paragraph.text) else by_size


def _could_be_title(paragraph: Paragraph, body: BodyStyle) -> bool:
    scale = paragraph.size / body.size
    if len(paragraph.lines) > MOST_LINES + (scale > 1.5) or count_words(paragraph.text) > 1.5 * MOST_WORDS:
        return False
    text = paragraph.text
    if text.endswith((",", ";")) or (text[0].islower() and scale < 1.5) or text[0] in BULLETS:
        return False
    if (
        body.font and not paragraph.tokens[0].font
    ):  # Read from a picture, whose sizes say nothing of the page's outline.
        return False
    worded = sum(map(str.isalpha, text)) >= max(2, 0.4 * len(text))
    return worded and not _NOT_A_TITLE.search(text) and not paragraph.lines[0].sideways


def _is_plain_sentence(paragraph: Paragraph, body: BodyStyle) -> bool:
    """On a page of tables in small type, the few lines of ordinary text are larger than the body."""
    text = paragraph.text
    is_plain = paragraph.size / body.size < LEVEL_SCALES[0] and not (text.isupper() or paragraph.lines[0].bold)
    return body.has_tables and is_plain and text.endswith((".", ":")) and count_words(text) >= LEAST_SENTENCE_WORDS


def _has_cells(paragraph: Paragraph) -> bool:
    """Whether wide gaps part its words, as they do the headings of columns. One may follow a section's number."""
    gaps = (after.rect[0] - token.rect[2] for line in paragraph.lines for token, after in pairwise(line.tokens[2:]))
    return any(gap > CELL_GAP_EM * paragraph.size for gap in gaps)


def _is_marked_lightly(paragraph: Paragraph, after: Part, body: BodyStyle, numbered: bool) -> bool:
    """Whether a line of ordinary size and weight is set apart in some other way, and opens what follows it."""
    text, tokens, first = paragraph.text, paragraph.tokens, paragraph.lines[0]
    scale, words = paragraph.size / body.size, count_words(text)
    is_near = after.top - paragraph.bottom < 2.5 * body.size or after.bottom < paragraph.top
    opens_text = isinstance(after, Paragraph) and after.lines[0].is_prose and not after.text[0].islower()
    leads = is_near and opens_text
    capitals = sum(map(str.isalpha, text)) > 3 and (text.isupper() if body.scanned else is_in_capitals(first))
    if scale < SMALLEST:
        opens_body = is_near and (opens_text or numbered or not text.isupper()) and not SOURCE_NOTE.match(text)
        is_body = not isinstance(after, Paragraph) or (
            after.size > SMALLEST_CAPITALS * body.size and after.size >= paragraph.size
        )
        return capitals and scale > SMALLEST_CAPITALS and opens_body and is_body and not body.scanned
    if not body.scanned and all(is_underlined(line, body.across) for line in paragraph.lines):
        is_link = any(token.colour != body.colour for token in tokens)
        if is_near and (leads or not is_link):
            return True
    if text.endswith(":"):
        return False
    coloured = all(token.colour != body.colour for token in tokens)
    other_font = all(token.font != body.font for token in tokens[numbered:]) and tokens[-1].kind == "text"
    if numbered and (capitals or coloured or other_font or bool(_DIVISION.fullmatch(text))):
        return True
    number = SECTION_NUMBER.match(text)
    if leads and numbered and len(paragraph.lines) == 1 and words <= MOST_PLAIN_WORDS:
        is_item = isinstance(after, Paragraph) and SECTION_NUMBER.match(after.text)
        if (body.scanned and words <= MOST_SCANNED_WORDS) or (number and "." in number[1] and not is_item):
            return True
    italic = all(token.italic for token in tokens)
    if capitals and is_near and isinstance(after, Table):
        return True
    if leads and (capitals or coloured or (other_font and (not italic or words <= MOST_PLAIN_WORDS))):
        return True
    return coloured and words <= 6 and not italic
