"""From the parts of a sheet to the blocks that are stored."""

import re
from collections.abc import Sequence
from itertools import groupby

from pipelines.layout.geometry import union
from pipelines.layout.paragraphs import Paragraph
from pipelines.layout.pieces import Island, Part, Piece
from pipelines.layout.roles import caption_target
from pipelines.layout.sheet import Rect, Sheet, Token
from pipelines.layout.tables.table import Table
from pipelines.model.page import Block, BlockType, Box, Line, Word

LIST_GAP_EM = 2.0

_LATEX_SPECIAL = re.compile(r"[{}%#&$_]")


def make_blocks(parts: Sequence[Part], sheet: Sheet) -> tuple[Block, ...]:
    groups = _group_items(parts)
    leaders = [group[0] for group in groups]
    return tuple(_block(group, leaders, sheet) for group in groups)


def _group_items(parts: Sequence[Part]) -> list[list[Part]]:
    """Each part alone, except that the items of one list go together."""
    groups: list[list[Part]] = []
    for is_item, run in groupby(parts, key=lambda part: isinstance(part, Paragraph) and part.role == "list"):
        last: Part | None = None
        for part in run:
            if (
                is_item
                and last
                and isinstance(part, Paragraph)
                and last.middle < part.top < last.bottom + LIST_GAP_EM * part.size
            ):
                groups[-1].append(part)
            else:
                groups.append([part])
            last = part
    return groups


def _block(group: Sequence[Part], leaders: Sequence[Part], sheet: Sheet) -> Block:
    part = group[0]
    kind: BlockType
    level = html = target = None
    if isinstance(part, Table):
        kind, html = "table", part.html()
        rows = [
            (part.row_text(row), [w for cell in row for line in cell.lines for w in line.words]) for row in part.rows
        ]
        text = "\n".join(row for row, _ in rows)
        lines = [_line(row, words, sheet) for row, words in rows if words]
    elif isinstance(part, Island):
        kind, text, lines = "figure", "\n".join(line.text for line in part.lines), _lines(part.lines, sheet)
    else:
        items = [item for item in group if isinstance(item, Paragraph)]
        kind, level = items[0].role, items[0].level
        text = "\n".join(map(_text, items))
        lines = _lines([line for item in items for line in item.lines], sheet)
        target = caption_target(items[0], leaders) if kind == "caption" else None
    words = [word for line in lines for word in line.words]
    missing = sum([(1 - word.confidence) * len(word.text) for word in words if word.confidence < 1])
    confidence = 1 - missing / sum(len(word.text) for word in words) if missing else 1.0
    box = union([_box(union(part.rect for part in group), sheet), *(line.box for line in lines)])
    return Block(kind, text, box, confidence, tuple(lines), level, html, target)


def _text(paragraph: Paragraph) -> str:
    match paragraph.role:
        case "formula":
            return _LATEX_SPECIAL.sub(r"\\\g<0>", " ".join(x.text for x in paragraph.lines).replace("\\", "∖"))
        case "code":
            return "\n".join(" " * _indent(line, paragraph) + line.text for line in paragraph.lines)
        case "form_field":
            return "\n".join(line.text for line in paragraph.lines)
        case _:
            return paragraph.text


def _indent(line: Piece, paragraph: Paragraph) -> int:
    first = line.tokens[0]
    pitch = max((first.rect[2] - first.rect[0]) / len(first.text), 0.3 * line.size)
    return round((line.left - paragraph.left) / pitch)


def _lines(pieces: Sequence[Piece], sheet: Sheet) -> list[Line]:
    return [_line(piece.text, piece.words, sheet) for piece in pieces]


def _line(text: str, tokens: Sequence[Token], sheet: Sheet) -> Line:
    width, height = sheet.width, sheet.height
    rects = [token.rect for token in tokens]
    boxes = [(left / width, top / height, right / width, bottom / height) for left, top, right, bottom in rects]
    box = union(boxes)
    if min(box) < 0 or max(box) > 1:
        boxes = [_box(rect, sheet) for rect in rects]
        box = union(boxes)
    words = [Word(token.text, word_box, token.confidence) for token, word_box in zip(tokens, boxes, strict=True)]
    return Line(text, box, tuple(words))


def _box(rect: Rect, sheet: Sheet) -> Box:
    box = rect[0] / sheet.width, rect[1] / sheet.height, rect[2] / sheet.width, rect[3] / sheet.height
    if min(box) >= 0 and max(box) <= 1:
        return box
    left, top, right, bottom = (min(max(side, 0.0), 1.0) for side in box)
    return left, top, right, bottom
