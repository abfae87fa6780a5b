"""Markdown, with each figure as an image in a folder beside it."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from pipelines.exports.cells import table_html
from pipelines.exports.context import ExportContext, Output, Outputs
from pipelines.exports.description import Description
from pipelines.exports.document import ExportDocument
from pipelines.exports.escaping import escaped, writable
from pipelines.exports.figures import Illustrated
from pipelines.exports.names import page_name
from pipelines.layout.markdown import to_markdown
from pipelines.model.page import Block

_BARE_ADDRESS = re.compile(r"(?<=[a-z])(?=://)|(?<=www)(?=\.)", re.IGNORECASE)  # Many renderers link these.
# Commands with which MathJax and KaTeX make links and styles. An even run of backslashes starts no command.
_ACTIVE_LATEX = re.compile(r"(?<!\\)((?:\\\\)*)\\(?=href|url|includegraphics|html[A-Z]|style|class|cssId|require)")
_IN_CELL = re.compile(r"[\[`*$\\]|:(?=//)")  # Pandoc reads Markdown inside HTML too.
_IN_FRONT_MATTER = re.compile(r'["\\<\[]')


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    pages, path = Illustrated(document, context), context.new_path()
    folder = document.stem.rpartition("/")[2]
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(_front_matter(document.description))
        for page, figures in pages:
            parts = [f"<!-- page {page.number} -->", *_note(page.note)]
            numbers = {position: number for number, position in enumerate(figures, 1)}
            for position, block in enumerate(page.blocks):
                if figure := figures.get(position):
                    name = f"{page_name(page.number)}-figure-{numbers[position]}.{figure.kind.replace('jpeg', 'jpg')}"
                    yield Output(f"{document.stem}/{name}", figure.path)
                    parts.append(f"![Figure on page {page.number}]({quote(f'{folder}/{name}')})")
                parts.append(_block(block))
            file.writelines(f"{writable(part)}\n\n" for part in parts if part)
    yield Output(f"{document.stem}.md", path)
    yield from pages.problems


def _front_matter(description: Description) -> str:
    """YAML. Tags and links are escaped, since a renderer that knows no front matter would act on them."""
    if not (description.title or description.identifier):
        return ""
    lines = []
    for element, value in description.dublin_core.items():
        text = _IN_FRONT_MATTER.sub(lambda sign: f"\\x{ord(sign[0]):02x}", " ".join(writable(value).split()))
        lines.append(f'{element}: "{text}"\n')
    return f"---\n{''.join(lines)}---\n\n"


def _note(note: str | None) -> Iterator[str]:
    if note:
        yield f"> **Note:** {_block(Block('paragraph', note, (0, 0, 1, 1)))}"


def _block(block: Block) -> str:
    if block.type == "table":
        return table_html(block, lambda text: _IN_CELL.sub(lambda sign: f"&#{ord(sign[0])};", escaped(text)))
    markdown = to_markdown([block])
    if block.type == "code":
        return markdown
    return _BARE_ADDRESS.sub(r"\\", _ACTIVE_LATEX.sub(r"\1\\backslash ", markdown))
