"""A model's HTML as plain text and tables.

Only known, well-formed tags count as markup. A model leaves `<` unescaped in `$a<b$` and `<0.05`, and a real HTML
parser would swallow the words that follow.
"""

import re
from collections.abc import Callable
from html import unescape
from itertools import count

from pipelines.model.page import Block, Box
from pipelines.readers.vision.elements import marked
from pipelines.readers.vision.formats import latex
from pipelines.readers.vision.formats.tables import Cell, table_block

ATTRIBUTES = r"""(?:\s+(?:[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[\w#%.-]+)|checked|disabled|selected|nowrap))*\s*/?"""
TABLE = rf"<table{ATTRIBUTES}>(?:<table{ATTRIBUTES}>.*?(?:</table>|\Z)|.)*?(?:</table>|\Z)"  # With any inside it.

_BREAKING = "p|div|br|hr|h[1-6]|ul|ol|li|dl|dt|dd|pre|blockquote|center|table|thead|tbody|tfoot|tr|caption|figcaption"
_JOINING = "a|b|i|u|s|em|strong|del|ins|mark|big|small|span|font|code|sup|sub|math|chem|img|input|label|col|colgroup"
_TAG = re.compile(rf"</?(?:({_BREAKING})|(t[dh])|{_JOINING}){ATTRIBUTES}>", re.IGNORECASE)
_ANY_TAG = "|".join([_BREAKING, _JOINING, "t[dh]"])
_CUT_TAG = re.compile(rf"</?(?:{_ANY_TAG})(?:\s+[\w-]+=[^<>]*)?\Z|</\w*\Z")
_STRUCTURE = re.compile(rf"<(/?)(table|tr|td|th|caption)({ATTRIBUTES})>", re.IGNORECASE)
_MATH = re.compile(rf"<math{ATTRIBUTES}>(.*?)(?:</math>|\Z)", re.DOTALL)
_SCRIPT = re.compile(r"<(su[pb])>([^<>]*)</\1>")
_INPUT = re.compile(rf"<input({ATTRIBUTES})>")
_IMAGE = re.compile(rf"<img({ATTRIBUTES})>")
_ORDERED = re.compile(rf"<ol({ATTRIBUTES})>.*?(?:</ol>|\Z)", re.DOTALL)
_UNNUMBERED = re.compile(rf"<li{ATTRIBUTES}>(?!\s*(?:<\w+>)*[(\[]?(?:\d+|[a-zA-Z]|[ivxIVX]+)[.)\]])")


def plain_text(html: str) -> str:
    """Lines are those of the HTML's blocks."""
    return tidy(without_tags(" ".join(html.split())))


def without_tags(html: str) -> str:
    """The spaces and line breaks between the tags stay as they are."""
    html = _MATH.sub(lambda match: latex.inline(match[1]), _CUT_TAG.sub("", html))
    html = _SCRIPT.sub(lambda match: latex.shifted(match[2], "^" if match[1] == "sup" else "_"), html)
    html = _ORDERED.sub(_numbered, _INPUT.sub(_field, html))
    return unescaped(_TAG.sub(lambda match: "\n" if match[1] else " " if match[2] else "", html))


def unescaped(text: str) -> str:
    """Only entities with their semicolon: `html.unescape` would turn the `&copy=1` of an address into `©=1`."""
    return re.sub(r"&(?:\w{2,32}|#\d{1,7}|#x[\da-fA-F]{1,6});", lambda match: unescape(match[0]), text)


def tidy(text: str) -> str:
    return "\n".join(line for raw in text.splitlines() if (line := " ".join(raw.split())))


def attribute(attributes: str, name: str) -> str:
    match = re.search(rf"""\s{name}\s*=\s*(?:"([^"]*)"|'([^']*)'|([\w#%.-]+))""", attributes)
    return unescaped(match[1] or match[2] or match[3] or "") if match else ""


def descriptions(html: str) -> str:
    """What the model says of the pictures in `html`."""
    return " ".join(filter(None, (attribute(image, "alt") for image in _IMAGE.findall(html))))


def table_blocks(html: str, box: Box, text_of: Callable[[str], str] = plain_text) -> list[Block]:
    """The table, after a caption that holds any text outside its cells. A table inside a cell becomes its text."""
    rows: list[list[Cell]] = []
    outside, depth, in_cell = "", 0, False
    for tag, start, end in marked(_STRUCTURE, html):
        closes, name, attributes = (bool(tag[1]), tag[2].lower(), tag[3]) if tag else (False, "", "")
        if name == "table":
            depth += -1 if closes else 1
        elif depth <= 1:
            in_cell = name in ("td", "th") and not closes
            if (name == "tr" and not closes) or (in_cell and not rows):
                rows.append([])
            if in_cell:
                rows[-1].append(Cell("", name == "th", _number(attributes, "rowspan"), _number(attributes, "colspan")))
        if in_cell:
            rows[-1][-1] = rows[-1][-1]._replace(text=f"{rows[-1][-1].text} {html[start:end]}")
        else:
            outside += f" {html[start:end]}"
    table = table_block([[cell._replace(text=text_of(cell.text)) for cell in row] for row in rows], box)
    return [Block("caption", caption, box), table] if (caption := text_of(outside)) else [table]


def _number(attributes: str, name: str) -> int:
    value = attribute(attributes, name) if attributes else ""
    return int(value) if value.isdecimal() and len(value) < 6 else 1


def _field(match: re.Match[str]) -> str:
    if attribute(match[1], "type") in ("checkbox", "radio"):
        return "☒ " if re.search(r"\schecked\b", match[1]) else "☐ "
    return attribute(match[1], "value")


def _numbered(match: re.Match[str]) -> str:
    """The numbers of an ordered list are printed on the page, but HTML leaves them to the browser."""
    if attribute(match[1], "type") not in ("", "1") or "none" in attribute(match[1], "style"):
        return match[0]
    numbers = count(_number(match[1], "start"))
    return _UNNUMBERED.sub(lambda item: f"{item[0]}{next(numbers)}. ", match[0])
