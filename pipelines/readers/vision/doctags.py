"""Parses DocTags. It looks like XML but is not: text is not escaped, and many tags never close."""

import html
import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from pipelines.page import Block, BlockType, Box

GRID = 500

_TYPES: dict[str, BlockType] = {
    "title": "heading",
    "text": "paragraph",
    "paragraph": "paragraph",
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
_CELL_TAGS = "fcel|ecel|ched|rhed|srow|lcel|ucel|xcel"

# A reply that was cut off still gives its last element.
_ELEMENT = re.compile(rf"<({'|'.join(_TYPES)}|section_header_level_\d+)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_CAPTION = re.compile(r"<caption>(.*?)(?:</caption>|\Z)", re.DOTALL)
_LOCATION = re.compile(r"<loc_(\d{1,4})>")
_CELL = re.compile(rf"<({_CELL_TAGS})>(.*?)(?=<(?:{_CELL_TAGS})>|\Z)", re.DOTALL)
_MARKUP = re.compile(rf"<loc_\d*>?|<_[\w#+]+_>|</?(?:{'|'.join(_TYPES)}|inline|doctag|(?:un)?ordered_list)>")


def parse_doctags(reply: str) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for tag, body in _ELEMENT.findall(reply):
        captions = _CAPTION.findall(body)
        block = _block(tag, _CAPTION.sub("", body))
        if block.type == "list" and blocks and blocks[-1].type == "list":
            block = _joined(blocks.pop(), block)
        if block.text or block.type == "figure":
            blocks += _captioned(block, [_block("caption", caption) for caption in captions], len(blocks))
    return tuple(blocks)


def _block(tag: str, body: str) -> Block:
    box, kind = _box(body), _TYPES.get(tag, "heading")
    text = _MARKUP.sub("", body).strip()
    if kind == "figure":  # Its body is a class of picture or a chart's guessed data, not words on the page.
        return Block(kind, "", box)
    if kind == "table":
        rows = [cells for row in text.split("<nl>") if (cells := _CELL.findall(row))]
        plain = "\n".join("\t".join(" ".join(cell.split()) for _, cell in row) for row in rows)
        return Block(kind, plain if plain.strip() else "", box, html=f"<table>{''.join(_html_rows(rows))}</table>")
    level = None if kind != "heading" else 1 if tag == "title" else 1 + int(tag.rpartition("_")[2])
    return Block(kind, _TICKS.get(tag, "") + text, box, level=level)


def _box(body: str) -> Box:
    edges = [min(int(edge) / GRID, 1.0) for edge in _LOCATION.findall(body)[:4]]
    left, top, right, bottom = edges if len(edges) == 4 else (0.0, 0.0, 1.0, 1.0)
    return min(left, right), min(top, bottom), max(left, right), max(top, bottom)


def _joined(first: Block, second: Block) -> Block:
    lefts, tops, rights, bottoms = zip(first.box, second.box, strict=True)
    box = (min(lefts), min(tops), max(rights), max(bottoms))
    return replace(first, text=f"{first.text}\n{second.text}", box=box)


def _captioned(block: Block, captions: list[Block], position: int) -> list[Block]:
    above = [caption for caption in captions if caption.text and caption.box[1] < block.box[1]]
    below = [caption for caption in captions if caption.text and caption not in above]
    tied = [replace(caption, caption_of=position + len(above)) for caption in (*above, *below)]
    return [*tied[: len(above)], block, *tied[len(above) :]]


def _html_rows(rows: list[list[tuple[str, str]]]) -> Iterator[str]:
    """`lcel` merges a cell with the one to its left, `ucel` with the one above, and `xcel` with both."""
    for y, row in enumerate(rows):
        yield "<tr>"
        for x, (tag, text) in enumerate(row):
            if tag in ("lcel", "ucel", "xcel"):
                continue
            across = takewhile("lcel".__eq__, (other for other, _ in row[x + 1 :]))
            down = takewhile("ucel".__eq__, (lower[x][0] if x < len(lower) else "" for lower in rows[y + 1 :]))
            spans = {"rowspan": 1 + len(list(down)), "colspan": 1 + len(list(across))}
            name = "th" if tag in ("ched", "rhed") else "td"
            attributes = "".join(f' {key}="{span}"' for key, span in spans.items() if span > 1)
            yield f"<{name}{attributes}>{html.escape(' '.join(text.split()), quote=False)}</{name}>"
        yield "</tr>"
