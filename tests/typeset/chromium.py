"""Pages as HTML, printed by Chromium."""

import os
import subprocess
from html import escape

from tests.browser import ARGUMENTS
from tests.typeset.model import SourceTable

PROGRAM = "chromium"
FONTS = ("Liberation Serif, serif", "Liberation Sans, sans-serif", "Carlito, sans-serif", "Caladea, serif")
ALIGNS = {"l": "left", "c": "center", "r": "right"}
SIDES = {"t": "top", "b": "bottom", "l": "left", "r": "right"}
STYLE = """
@page { size: letter; margin: 90pt 60pt 50pt } @page slide { size: 720pt 405pt; margin: 30pt 40pt }
body, p { margin: 0 } section { break-after: page; column-gap: 20pt } table { break-inside: avoid }
.leaders { display: flex } .leaders::after { content: "%s"; flex: 1; width: 0; overflow: hidden; align-self: end }
""" % ("." * 150)


def typeset(pages, folder):
    source, pdf = folder / "pages.html", folder / "pages.pdf"
    source.write_text(f"<!doctype html><meta charset=utf-8><style>{STYLE}</style>{''.join(map(_page, pages))}", "utf-8")
    options = ["--headless", "--disable-gpu", "--no-pdf-header-footer", f"--user-data-dir={folder / 'profile'}"]
    if os.geteuid() == 0:
        options.append("--no-sandbox")
    command = [PROGRAM, *ARGUMENTS, *options, f"--print-to-pdf={pdf}", source.as_uri()]
    subprocess.run(command, check=True, capture_output=True)
    return pdf


def _page(page):
    style = f"font: {page.size_pt}pt/{page.leading} {FONTS[page.font]};"
    style += "columns: 2;" * (page.columns > 1) + "page: slide;" * page.slide
    parts = (_table(part) if isinstance(part, SourceTable) else _text(part, page) for part in page.parts)
    return f'<section style="{style}">{"".join(parts)}</section>'


def _text(part, page):
    look = part.look
    declarations = {
        f"font-size: {look.scale}em; color: #{look.colour}; margin: {look.before_pt}pt 0 {look.after_pt}pt": True,
        "font-weight: bold": look.bold,
        "font-style: italic": look.italic,
        "text-decoration: underline": look.underline,
        "font-variant: small-caps": look.small_caps,
        f"font-family: {FONTS[1]}": look.sans,
        "text-align: justify": page.justified and part.kind == "paragraph",
        "text-align: center": look.centred,
        "break-after: avoid; break-inside: avoid": part.kind == "heading",
        "padding-left: 2em; text-indent: -1em": part.kind == "item",
    }
    style = ";".join(declaration for declaration, applies in declarations.items() if applies)
    return f'<p style="{style}">{"•&ensp;" * (part.kind == "item")}<b>{part.lead}</b> {escape(part.text)}</p>'


def _table(table):
    style = f"font-size: {table.scale}em; margin: 6pt auto 10pt;" + "width: 100%;" * table.stretch
    style += "border-spacing: 6pt 0" if table.ruling == "accounts" else "border-collapse: collapse"
    widths = "".join(f'<col style="width: {width / sum(table.widths):.0%}">' for width in table.widths)
    rows = (
        f"<tr>{''.join(_cell(table, number, column, cell) for column, cell in row)}</tr>"
        for number, row in enumerate(table.placed())
    )
    return f'<table style="{style}">{widths * table.stretch}{"".join(rows)}</table>'


def _cell(table, row, column, cell):
    style = [
        f"padding: {table.padding_pt}pt {table.margin_pt}pt; padding-left: {table.margin_pt + 9 * cell.indent}pt",
        f"text-align: {ALIGNS[table.align(row, column, cell)]}",
        f"vertical-align: {table.valign}; font-weight: {'bold' if cell.bold else 'normal'}",
        f"background: #{table.shade(row)}" if table.shade(row) else "",
        *(f"border-{SIDES[side]}: 0.5pt solid" for side in table.sides(row, column, cell)),
    ]
    text = '<span style="float: left">$</span>' * cell.currency + escape(cell.text)
    if table.leaders and column == 0 and cell.indent:
        text = f'<div class="leaders">{text}</div>'
    return f'<td colspan={cell.colspan} rowspan={cell.rowspan} style="{";".join(style)}">{text}</td>'
