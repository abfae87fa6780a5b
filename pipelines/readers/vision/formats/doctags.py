"""Parses DocTags. It looks like XML but is not: text is not escaped, and many tags never close."""

import re
from itertools import takewhile

from pipelines.model.page import Block, BlockType
from pipelines.readers.vision.elements import Element, grid_box, marked
from pipelines.readers.vision.formats import latex
from pipelines.readers.vision.formats.tables import Cell, table_block

GRID = 500

_TYPES: dict[str, BlockType] = {
    "title": "heading",
    "text": "paragraph",
    "paragraph": "paragraph",
    "reference": "paragraph",
    "handwritten_text": "handwriting",
    "caption": "caption",
    "footnote": "footnote",
    "page_header": "header",
    "page_footer": "footer",
    "formula": "formula",
    "code": "code",
    "picture": "figure",
    "chart": "figure",
    "otsl": "table",
    "document_index": "table",
    "list_item": "list",
    "checkbox_selected": "form_field",
    "checkbox_unselected": "form_field",
}
_TICKS = {"checkbox_selected": "☒ ", "checkbox_unselected": "☐ "}
_NAMES = rf"{'|'.join(_TYPES)}|section_header_level_\d"
_CELL_TAGS = "fcel|ecel|ched|rhed|srow|lcel|ucel|xcel"

# An element runs to the next one, so a missing end tag loses nothing. One with no place belongs to the one before.
_OPENING = re.compile(rf"<({_NAMES})>((?:<loc_\d{{1,4}}>)+)|(?:(?<=\n)|(?<=<doctag>)|\A)<({_NAMES})>")
_CELL = re.compile(rf"<({_CELL_TAGS})>")
_CELL_EDGE = re.compile(rf"(?=<(?:{_CELL_TAGS})>)")  # Dollars in two cells are not one formula.
_MARKUP = re.compile(
    rf"<loc_\d*>?|<_[\w#+]+_>|</?(?:{_NAMES}|inline|form|doctag|page_break|(?:un)?ordered_list)>"
    r"|<\|end_of_text\|>|<end_of_utterance>|</?(?:[a-z_]*)\Z"
)


def parse_doctags(reply: str) -> list[Element]:
    elements: list[Element] = []
    for opening, start, end in marked(_OPENING, reply):
        if opening:
            block = _block(opening[1] or opening[3], opening[2] or "", reply[start:end])
            # A caption comes inside its table or picture, after the content, wherever it stands on the page.
            leads = block.type == "caption" and elements and _stands_above(block, elements[-1].block)
            elements.insert(len(elements) - bool(leads), Element(block, start, end))
    return elements


def _stands_above(caption: Block, subject: Block) -> bool:
    return subject.type in ("table", "figure") and caption.box[1] < subject.box[1]


def _block(tag: str, place: str, body: str) -> Block:
    box, kind = grid_box(place, GRID), _TYPES.get(tag, "heading")
    if kind == "figure":  # Its body is a class of picture or a chart's guessed data, not words on the page.
        return Block(kind, "", box)
    text = _MARKUP.sub("", body).strip()
    if kind not in ("formula", "code"):
        text = "".join(latex.ANY_INLINE.sub(latex.restated, part) for part in _CELL_EDGE.split(text))
    if kind == "table" and _CELL.search(text):
        return table_block(_rows(text), box)
    level = None if kind != "heading" else 1 if tag == "title" else 1 + int(tag[-1])
    return Block("paragraph" if kind == "table" else kind, _TICKS.get(tag, "") + text, box, level=level)


def _rows(otsl: str) -> list[list[Cell]]:
    """`lcel` merges a cell with the one to its left, `ucel` with the one above, and `xcel` with both."""
    parts = [found for row in otsl.split("<nl>") if (found := _CELL.split(row)[1:])]
    tags = [row[::2] for row in parts]

    def cell(y: int, x: int) -> Cell:
        across = takewhile("lcel".__eq__, (tags[y][n] for n in range(x + 1, len(tags[y]))))
        down = takewhile(["ucel"].__eq__, (tags[n][x : x + 1] for n in range(y + 1, len(tags))))
        return Cell(parts[y][2 * x + 1], tags[y][x] in ("ched", "rhed"), 1 + len(list(down)), 1 + len(list(across)))

    def is_merged(y: int, x: int) -> bool:
        tag = tags[y][x]
        return (tag == "lcel" and x > 0) or (tag in ("ucel", "xcel") and y > 0)

    return [[cell(y, x) for x in range(len(row)) if not is_merged(y, x)] for y, row in enumerate(tags)]
