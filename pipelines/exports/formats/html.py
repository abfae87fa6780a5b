"""One HTML file that needs no other, and can load or run nothing."""

import base64
from collections.abc import Iterator

from pipelines.exports.cells import table_html
from pipelines.exports.context import SOFTWARE, VERSION, ExportContext, Output, Outputs
from pipelines.exports.document import ExportDocument
from pipelines.exports.escaping import POLICY, escaped
from pipelines.exports.figures import DPI, Figure, Illustrated
from pipelines.exports.mathml import mathml, text_html
from pipelines.exports.page import ExportPage
from pipelines.layout.markdown import DEEPEST_HEADING, DESCRIPTION_LABEL
from pipelines.layout.writing import is_right_to_left
from pipelines.model.page import Block

CSS_DPI = 120  # Figures grow as the text does, from about 10 points on paper.
STYLE = """
:root { color-scheme: light dark; --rule: #8886; --aside: color-mix(in srgb, currentColor 68%, transparent) }
body { max-width: 52rem; margin: 0 auto; padding: 1rem; font: 1rem/1.55 Georgia, serif; overflow-wrap: break-word }
section { border-top: 1px solid var(--rule); margin-top: 2rem }
.page, .header, .footer, .description { color: var(--aside); font: .8rem/1.4 system-ui, sans-serif }
.page { text-align: end; margin: .3rem 0 }
.note { border-inline-start: .25rem solid #d97706; padding: .4rem .8rem; background: #d9770622 }
.caption, .handwriting { font-style: italic }
.footnote, table, figure p { font-size: .875rem }
.table, .formula, pre { overflow-x: auto; margin: 1rem 0 }
p, li { white-space: pre-line }
ul { list-style: none; padding-inline-start: 1rem }
table { border-collapse: collapse }
td, th { border: 1px solid var(--rule); padding: .2rem .5rem; vertical-align: top; unicode-bidi: plaintext }
figure { margin: 1rem 0 }
img { max-width: 100% }
"""


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    pages = Illustrated(document, context)
    yield Output(f"{document.stem}.html", context.text_file(_parts(document.description.html_head, pages)))
    yield from pages.problems


def _parts(head: str, pages: Illustrated) -> Iterator[str]:
    yield (
        f'<!DOCTYPE html>\n<html>\n<head>\n<meta charset="utf-8">\n{POLICY}\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta name="generator" content="{SOFTWARE} {VERSION}">\n'
        f"{head}\n<style>{STYLE}</style>\n</head>\n<body>\n"
    )
    for page, figures in pages:
        language = f' lang="{escaped(page.content.language)}"' if page.content.language else ""
        label = page.facts.label if page.facts else None
        printed = f" ({escaped(label)})" if label and label != str(page.number) else ""
        yield f'<section id="page-{page.number}"{language}>\n<p class="page">Page {page.number}{printed}</p>\n'
        if page.note:
            yield f'<p class="note" role="note">{escaped(page.note)}</p>\n'
        yield from (f"{_block(block, page, figures.get(n))}\n" for n, block in enumerate(page.blocks))
        yield "</section>\n"
    yield "</body>\n</html>\n"


def _block(block: Block, page: ExportPage, figure: Figure | None) -> str:
    match block.type:
        case "heading":
            level = min(max(block.level or 1, 1), DEEPEST_HEADING)
            return f'<h{level} dir="auto">{text_html(block.text)}</h{level}>'
        case "list":  # Its items keep their printed bullets and numbers.
            return f'<ul dir="auto">{"".join(f"<li>{text_html(item)}</li>" for item in block.text.splitlines())}</ul>'
        case "table":
            direction = "rtl" if is_right_to_left(block.text) else "ltr"  # Its cells are in reading order.
            return f'<div class="table" dir="{direction}">{table_html(block)}</div>'
        case "formula":
            return f'<div class="formula">{mathml(block.text, block=True)}</div>'
        case "code":
            return f"<pre><code>{escaped(block.text)}</code></pre>"
        case "figure":
            parts = (
                figure and _image(figure, page),
                block.text and f'<p dir="auto">{text_html(block.text)}</p>',
                block.description and f'<p class="description">{DESCRIPTION_LABEL}: {escaped(block.description)}</p>',
            )
            return f"<figure>{''.join(filter(None, parts))}</figure>"
        case _:
            return f'<p class="{block.type}" dir="auto">{text_html(block.text)}</p>'


def _image(figure: Figure, page: ExportPage) -> str:
    data = base64.b64encode(figure.path.read_bytes()).decode()
    figure.path.unlink()
    width = round(figure.width_px * CSS_DPI / DPI)
    return f'<img alt="Figure on page {page.number}" width="{width}" src="data:image/{figure.kind};base64,{data}">'
