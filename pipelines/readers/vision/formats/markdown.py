"""A model's Markdown, with HTML tables and LaTeX in it, as blocks of plain text."""

import re
from collections.abc import Iterator

from pipelines.model.page import Block, BlockType, Box
from pipelines.readers.vision.elements import WHOLE_PAGE, Element
from pipelines.readers.vision.formats import html, latex
from pipelines.readers.vision.formats.tables import Cell, table_block

_PIPE_ROW = r"[ ]*\|[^\n]*"
_ISLAND = re.compile(
    rf"(?P<table>{html.TABLE})"
    r"|^[ ]?```[^\n`]*\n(?P<code>.*?)(?:^```|\Z)"
    r"|\$\$(?P<dollars>.+?)\$\$"
    r"|^[ ]*\\\[(?P<brackets>(?:(?!\\\]|^\\\[).)+)\\\][ ]*$"  # In a sentence, these are Markdown's escaped brackets.
    r"|^[ ]*!\[(?P<picture>[^\[\]\n]*)\]\([^)\n]*\)"
    rf"|^(?P<pipes>{_PIPE_ROW}\n[ ]*\|[ :|]*-[-:| ]*$(?:\n{_PIPE_ROW})*)",
    re.DOTALL | re.MULTILINE,
)
_PARAGRAPH = re.compile(r"\S.*(?:\n[ \t]*\S.*)*")
_HEADING = re.compile(r"(#{1,6})[ \t]+")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]")
_RULE = re.compile(r"^[ ]*(?:-{3,}|\*{3,})[ ]*$", re.MULTILINE)
_DELIMITERS = re.compile(r"^(?:\\?\$|\\[\[(])+|(?:\\?\$|\\[\])]){1,2}$")

_PICTURE = re.compile(r"!\[[^\[\]\n]*\]\([^)\n]*\)")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\((?:https?:|mailto:|#)[^)\s]*\)")
_STRONG = re.compile(r"(?<![\\*])(\*{2,3}|~~)(?=[^\s*])([^\n]{1,1000}?)(?<=[^\s*\\])\1(?!\*)")
_EMPHASIS = re.compile(r"(?<![\w\\*`])([*`])(?=[^\s*`])([^\n*`]{1,1000}?)(?<=[^\s\\])\1(?![\w*`])")
_ESCAPE = re.compile(r"\\([!#$%&*+\-.<>\[\]_`|~])")
_HELD = "\ufdd0"  # A noncharacter, which stands for a formula while the text around it is cleaned.


def markdown_elements(reply: str, start: int, end: int, kind: BlockType, box: Box) -> list[Element]:
    """The blocks in one span of a reply, which the model called `kind`. There is at least one."""
    body = reply[start:end]
    if kind == "figure":  # The model's words about the picture, or numbers that it guessed from a chart.
        return [Element(Block(kind, "", box, description=plain_text(body) or None), start, end)]
    elements: list[Element] = []
    position = 0
    for island in _ISLAND.finditer(body):
        elements += _prose(body[position : island.start()], start + position, kind, box)
        elements += (Element(block, start + island.start(), start + island.end()) for block in _island(island, box))
        position = island.end()
    elements += _prose(body[position:], start + position, kind, box)
    return elements or [Element(Block(kind, "", box), start, end)]


def plain_text(markdown: str) -> str:
    formulas: list[str] = []

    def hold(match: re.Match[str]) -> str:
        formulas.append(html.unescaped(latex.restated(match)))
        return _HELD

    text = _LINK.sub(r"\1", _PICTURE.sub("", latex.ANY_INLINE.sub(hold, markdown.replace(_HELD, ""))))
    text = html.without_tags(_ESCAPE.sub(_entity, _EMPHASIS.sub(r"\2", _STRONG.sub(r"\2", text))))
    held = iter(formulas)
    return html.tidy(re.sub(_HELD, lambda _: next(held, ""), text))


def _entity(escape: re.Match[str]) -> str:
    """As an entity, an escaped `<` is not taken for the start of a tag."""
    return f"&#{ord(escape[1])};"


def _island(match: re.Match[str], box: Box) -> list[Block]:
    if match["table"] is not None:
        return html.table_blocks(match["table"], box, plain_text)
    if match["pipes"] is not None:
        head, _, *rest = (re.split(r"(?<!\\)\|", row.strip()[1:].removesuffix("|")) for row in match[0].split("\n"))
        return [table_block([[Cell(plain_text(cell), row is head) for cell in row] for row in (head, *rest)], box)]
    if match["code"] is not None:
        return [Block("code", match["code"].strip("\n"), box)]
    if match["picture"] is not None:
        return [Block("figure", "", box, description=match["picture"] or None)]
    return [Block("formula", (match["dollars"] or match["brackets"]).strip(), box)]


def _prose(text: str, offset: int, kind: BlockType, box: Box) -> Iterator[Element]:
    """A box holds one block, whatever its empty lines. Without a box, they are all there is to go by."""
    spans = [match.span() for match in _PARAGRAPH.finditer(text)]
    if spans and box != WHOLE_PAGE:
        spans = [(spans[0][0], spans[-1][1])]
    for start, end in spans:
        yield Element(_prose_block(text[start:end], kind, box), offset + start, offset + end)


def _prose_block(text: str, kind: BlockType, box: Box) -> Block:
    if kind == "code":
        return Block(kind, text, box)
    if kind == "formula":
        return Block(kind, _DELIMITERS.sub("", text.strip()).strip(), box)
    heading = _HEADING.match(text)
    words = plain_text(_RULE.sub("", re.sub(rf"(?m)^{_HEADING.pattern}", "", text)))
    if kind == "heading" or (heading and kind == "paragraph" and "\n" not in words):
        return Block("heading", words.replace("\n", " "), box, level=len(heading[1]) if heading else 1)
    is_list = _ITEM.match(text) and (text[0] in "-+•" or "\n" in words)
    if kind in ("paragraph", "table"):  # What is left beside a table, or in place of one, is text.
        kind = "list" if is_list else "paragraph"
    return Block(kind, words, box)
