"""Pages as a Word document, printed by LibreOffice. Lengths are in twips, twentieths of a point."""

import subprocess
from html import escape
from zipfile import ZipFile

from tests.typeset.model import SourceTable, TextLook

PROGRAM = "soffice"
FONTS = ("Liberation Serif", "Liberation Sans", "Carlito", "Caladea")
ALIGNS = {"l": "left", "c": "center", "r": "right"}
SIDES = {"t": "top", "l": "left", "b": "bottom", "r": "right"}
MEASURE, GUTTER = 9500, 400
SCHEMAS = "http://schemas.openxmlformats.org"
DOCUMENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
TYPES = f"""<Types xmlns="{SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="xml" ContentType="{DOCUMENT_TYPE}"/>
</Types>"""
RELATIONS = f"""<Relationships xmlns="{SCHEMAS}/package/2006/relationships">
<Relationship Id="main" Type="{SCHEMAS}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>
</Relationships>"""


def typeset(pages, folder):
    body = f"<w:body>{''.join(map(_page, pages))}</w:body>"
    with ZipFile(folder / "pages.docx", "w") as file:
        file.writestr("[Content_Types].xml", TYPES)
        file.writestr("_rels/.rels", RELATIONS)
        namespace = f"{SCHEMAS}/wordprocessingml/2006/main"
        file.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}">{body}</w:document>')
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [PROGRAM, profile, "--headless", "--convert-to", "pdf", "pages.docx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "pages.pdf"


def _page(page):
    parts = (_table(part, page) if isinstance(part, SourceTable) else _text(part, page) for part in page.parts)
    section = (
        '<w:pgSz w:w="11900" w:h="16840"/><w:pgMar w:top="1900" w:bottom="1200" w:left="1200" w:right="1200"/>'
        f'<w:cols w:num="{page.columns}" w:space="{GUTTER}"/>'
    )
    return f"{''.join(parts)}<w:p><w:pPr><w:sectPr>{section}</w:sectPr></w:pPr></w:p>"


def _run(text, look, page, bold=False):
    font = FONTS[1 if look.sans else page.font]
    marks = {"b": look.bold or bold, "i": look.italic, "smallCaps": look.small_caps, 'u w:val="single"': look.underline}
    properties = f'<w:rFonts w:ascii="{font}" w:hAnsi="{font}"/>' + "".join(f"<w:{m}/>" for m in marks if marks[m])
    properties += f'<w:color w:val="{look.colour}"/><w:sz w:val="{round(2 * page.size_pt * look.scale)}"/>'
    words = "<w:tab/>".join(f'<w:t xml:space="preserve">{escape(part)}</w:t>' for part in text.split("\t"))
    return f"<w:r><w:rPr>{properties}</w:rPr>{words}</w:r>"


def _text(part, page):
    look, text = part.look, part.text
    align = "center" if look.centred else "both" if page.justified and part.kind == "paragraph" else "left"
    spacing = f'w:before="{20 * look.before_pt}" w:after="{20 * look.after_pt}" w:line="{round(208 * page.leading)}"'
    properties = "<w:keepNext/>" * (part.kind == "heading") + f'<w:spacing {spacing} w:lineRule="auto"/>'
    if part.kind == "item":
        text, properties = f"•\t{text}", properties + '<w:ind w:left="720" w:hanging="360"/>'
    elif part.kind == "heading" and text[0].isdigit() and not look.centred:
        text, properties = text.replace(" ", "\t", 1), properties + '<w:ind w:left="720" w:hanging="720"/>'
    lead = _run(f"{part.lead} ", look, page, bold=True) if part.lead else ""
    return f'<w:p><w:pPr>{properties}<w:jc w:val="{align}"/></w:pPr>{lead}{_run(text, look, page)}</w:p>'


def _table(table, page):
    measure = (MEASURE - GUTTER) / 2 if page.columns > 1 else MEASURE
    measure = measure if table.stretch else min(measure, 1300 * sum(table.widths))
    widths = [round(measure * width / sum(table.widths)) for width in table.widths]
    rows, merged = [], {}
    for number, row in enumerate(table.placed()):
        cells = merged.pop(number, {})
        for column, cell in row:
            cells[column] = _cell(table, number, column, cell, widths, page)
            for below in range(number + 1, number + cell.rowspan):
                rest = _cell_properties(table, number, column, cell, "continue")
                merged.setdefault(below, {})[column] = f"<w:tc>{rest}<w:p/></w:tc>"
        rows.append(f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{''.join(cells[c] for c in sorted(cells))}</w:tr>")
    margin = f'w:w="{round(20 * table.margin_pt)}" w:type="dxa"'
    margins = f"<w:tblCellMar><w:left {margin}/><w:right {margin}/></w:tblCellMar>"
    properties = f'<w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblLayout w:type="fixed"/>{margins}'
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return f"<w:tbl><w:tblPr>{properties}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl><w:p/>"


def _cell_properties(table, row, column, cell, merge):
    sides = table.sides(row, column, cell)
    borders = "".join(f'<w:{name} w:val="single" w:sz="4"/>' for side, name in SIDES.items() if side in sides)
    properties = f'<w:gridSpan w:val="{cell.colspan}"/>' + f'<w:vMerge w:val="{merge}"/>' * (cell.rowspan > 1)
    properties += f'<w:tcBorders>{borders}</w:tcBorders><w:shd w:val="clear" w:fill="{table.shade(row) or "auto"}"/>'
    return f'<w:tcPr>{properties}<w:vAlign w:val="{table.valign.replace("middle", "center")}"/></w:tcPr>'


def _cell(table, row, column, cell, widths, page):
    text, align, leader = cell.text, ALIGNS[table.align(row, column, cell)], "none"
    if cell.currency:
        text, align = f"$\t{text}", "left"
    elif table.leaders and column == 0 and cell.indent:
        text, leader = f"{text}\t", "dot"
    padding = round(20 * table.padding_pt)
    tab = widths[column] - round(40 * table.margin_pt) - 10
    properties = (
        "<w:keepNext/>" * (row < len(table.rows) - 1)
        + f'<w:tabs><w:tab w:val="right" w:leader="{leader}" w:pos="{tab}"/></w:tabs>'
        + f'<w:spacing w:before="{padding}" w:after="{padding}"/><w:ind w:left="{180 * cell.indent}"/>'
        + f'<w:jc w:val="{align}"/>'
    )
    paragraph = f"<w:p><w:pPr>{properties}</w:pPr>{_run(text, TextLook(table.scale, cell.bold), page)}</w:p>"
    return f"<w:tc>{_cell_properties(table, row, column, cell, 'restart')}{paragraph}</w:tc>"
