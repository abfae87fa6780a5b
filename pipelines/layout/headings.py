"""Which paragraphs are headings, and of what level."""

import re
from collections import Counter
from collections.abc import Sequence

from pipelines.layout.paragraphs import Paragraph
from pipelines.layout.patterns import BULLETS, SECTION_NUMBER
from pipelines.layout.pieces import Part
from pipelines.layout.writing import count_words

MOST_LINES = 3
MOST_WORDS = 18
LARGER = 1.12
SCANNED_LARGER = 1.35
# Levels follow from the size relative to the body text, so that they agree from page to page.
LEVEL_SCALES = (1.6, 1.25, 1.05)
DEEPEST_LEVEL = 6

_DIVISION = re.compile(
    r"(?i)(?:chapter|part|appendix|annex|section|chapitre|kapitel|capítulo|глава)\s+\w{1,8}\b|第.{1,4}[章节節]"
)
_NOT_A_TITLE = re.compile(r"@|://|www\.|=")


class BodyStyle:
    def __init__(self, paragraphs: Sequence[Paragraph], size: float, scanned: bool) -> None:
        self.size, self.scanned = size, scanned
        lines = [line for paragraph in paragraphs for line in paragraph.lines]
        tokens = [token for line in [x for x in lines if x.is_prose] or lines for token in line.tokens]
        looks = Counter((token.font, token.colour, token.bold) for token in tokens)
        self.font, self.colour, self.bold = looks.most_common(1)[0][0] if looks else ("", 0, False)


def is_heading(paragraph: Paragraph, before: Part | None, after: Part | None, body: BodyStyle) -> bool:
    text, tokens, scale = paragraph.text, paragraph.tokens, paragraph.size / body.size
    letters = sum(map(str.isalpha, text))
    if (
        letters < max(2, 0.4 * len(text))
        or text[0] in BULLETS
        or _NOT_A_TITLE.search(text)
        or paragraph.lines[0].sideways
        or (body.font and not tokens[0].font)  # Read from a picture, where sizes say nothing about the page's outline.
    ):
        return False
    words, large = count_words(text), scale >= (SCANNED_LARGER if body.scanned else LARGER)
    if len(paragraph.lines) > MOST_LINES + (scale > 1.5) or words > MOST_WORDS * (1.5 if large else 1):
        return False
    if text.endswith((",", ";")) or (text[0].islower() and scale < 1.5):
        return False
    numbered = bool(SECTION_NUMBER.match(text) or _DIVISION.match(text))
    if large:
        return numbered or not (text.endswith(".") and words > 12)
    if scale < 0.88 or after is None or (text.endswith(".") and not numbered and words > 3):
        return False
    bold = all(line.bold for line in paragraph.lines) and not body.bold
    capitals = text.isupper() and letters > 3
    coloured = all(token.colour != body.colour for token in tokens)
    other_font = all(token.font != body.font for token in tokens) and tokens[0].kind == "text"
    above = paragraph.top - before.bottom if before and before.middle < paragraph.top else 2 * body.size
    spaced = above > 0.5 * body.size
    if bold:
        return True
    leads = isinstance(after, Paragraph) and after.lines[0].is_prose and after.top - paragraph.bottom < 2.5 * body.size
    if not spaced or text.endswith((".", ":")) or len(paragraph.lines) > 2:
        return False
    if numbered and (capitals or coloured or other_font or bool(_DIVISION.fullmatch(text))):
        return True
    if body.scanned and leads and len(paragraph.lines) == 1 and words <= 8 and numbered:
        return True
    italic = all(token.italic for token in tokens)
    return (leads and (capitals or coloured or (other_font and (not italic or words <= 6)))) or (
        coloured and words <= 6 and not italic
    )


def heading_level(paragraph: Paragraph, body: BodyStyle) -> int:
    number = SECTION_NUMBER.match(paragraph.text)
    by_size = 1 + sum(paragraph.size / body.size < scale for scale in LEVEL_SCALES)
    if number and "." in number[1]:
        return min(2 + number[1].count("."), DEEPEST_LEVEL)
    return min(by_size, 2) if number or _DIVISION.match(paragraph.text) else by_size
