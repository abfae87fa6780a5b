"""A page's blocks as Markdown and as plain text.

Markdown is a transcription, and keeps a paragraph's printed lines. Plain text is for search, and mends them.
What is struck out is marked in Markdown, and left out of plain text.
"""

import re
from collections.abc import Iterable

from pipelines.layout.marks import STROKE, STRUCK, live_text
from pipelines.layout.writing import HYPHENS
from pipelines.model.page import Block

DESCRIPTION_LABEL = "Figure, as described by a model"
DEEPEST_HEADING = 6

# Only what a renderer would act on is escaped, so that the Markdown stays easy to read as it is.
_INLINE = re.compile(r"[\\`*$]|~(?=~)|(?<=~)~|(?<![^\W_])_|_(?![^\W_])|<(?=\S)|&(?=#?\w+;)|\](?=[(\[:])")
_MATHEMATICS = re.compile(r"\\\(([^$]{1,2000}?)\\\)")  # As a vision model's is stored.
_LINE_START = re.compile(r"^(?:[>|]|#(?=#*(?:\s|$))|[-+](?=\s|$)|[-=:](?=[-=:|\s]*$))")
_NUMBER = re.compile(r"^(\d{1,9})([.)])(?=\s|$)")
_STRUCK_HTML = re.compile(rf"(?:(?:&\w+;|.){STROKE})+(?: (?:(?:&\w+;|.){STROKE})+)*")
_BULLET = re.compile(r"^(?:[•●▪■◦○‣⁃∙·]\s*|[-*+]\s+)")


def to_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(text for block in blocks if (text := live_text(block.text)).strip())


def to_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(part for block in blocks for part in (_body(block), _description(block)) if part)


def _body(block: Block) -> str:
    text = block.text.strip()
    if block.type == "table" and block.html:
        html = re.sub(r"\n\s*\n", "\n", block.html.strip())  # An empty line would end the HTML.
        return (
            _STRUCK_HTML.sub(lambda match: f"<del>{match[0].replace(STROKE, '')}</del>", html)
            if STROKE in html
            else html
        )
    if not text:
        return ""
    match block.type:
        case "heading":
            title = re.sub(r"(?<!\S)#(?=#*$)", r"\\#", _escape_inline(" ".join(text.split())))
            return f"{'#' * min(max(block.level or 1, 1), DEEPEST_HEADING)} {title}"
        case "formula":
            return f"$${_inert(text.strip('$'))}$$"
        case "code":
            fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
            return f"{fence}\n{block.text.strip(chr(10))}\n{fence}"
        case "list":
            return "\n".join(map(_item, _lines(text)))
        case _:
            return "\n".join(map(escape_line, _as_printed(block) or _lines(text)))


def _description(block: Block) -> str:
    words = " ".join((block.description or "").split())
    return f"> *{DESCRIPTION_LABEL}:* {_escape_inline(words)}" if words else ""


def _as_printed(block: Block) -> list[str]:
    """The lines with their own breaks and hyphens, unless the text has been changed since they were read."""
    lines = [line.text.strip() for line in block.lines]
    rest = block.text
    for line in lines:
        stem = line[:-1] if line.endswith(HYPHENS) else line
        if not rest.startswith(stem):
            return []
        rest = rest[len(stem) :].removeprefix(line[len(stem) :]).removeprefix(" ")
    # The text completes a word that goes on in the next column or on the next page.
    return lines if not rest or (lines and lines[-1].endswith(HYPHENS) and " " not in rest) else []


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _item(line: str) -> str:
    if number := _NUMBER.match(line):
        return f"{number[0]} {escape_line(line[number.end() :].strip())}"
    return f"- {escape_line(_BULLET.sub('', line))}"


def escape_line(line: str) -> str:
    return _NUMBER.sub(r"\1\\\2", _LINE_START.sub(r"\\\g<0>", _escape_inline(line)))


def _escape_inline(text: str) -> str:
    if STROKE in text:
        live, struck = STRUCK.split(text), [part.replace(STROKE, "") for part in STRUCK.findall(text)]
        marked = [f"~~{_escape_inline(part)}~~" for part in struck]
        return "".join(
            _escape_inline(part.replace(STROKE, "")) + mark for part, mark in zip(live, [*marked, ""], strict=True)
        )
    parts = enumerate(_MATHEMATICS.split(text))
    return "".join(f"${_inert(part)}$" if n % 2 else _INLINE.sub(r"\\\g<0>", part) for n, part in parts)


def _inert(latex: str) -> str:
    """The same to LaTeX, but no tag and no link where formulas are not rendered."""
    return re.sub(r"<(?=[A-Za-z/!?])", r"\\lt ", " ".join(latex.split())).replace("](", "] (")
