"""What a page says and how it looks, before any typesetter has seen it."""

from dataclasses import dataclass, field
from html import escape


@dataclass
class SourceCell:
    text: str = ""
    colspan: int = 1
    rowspan: int = 1
    bold: bool = False
    indent: bool = False
    currency: bool = False  # A dollar sign stands at the left of the cell.


@dataclass
class SourceTable:
    rows: list  # Of lists of cells, without the places that a merged cell covers.
    header_rows: int
    aligns: str  # l, c or r for each column.
    widths: list  # Shares of the table's width.
    ruling: str = "grid"
    wraps: bool = False  # Its cells hold sentences, so it takes the whole measure.
    leaders: bool = False
    valign: str = "top"
    padding_pt: float = 2  # Above and below the text of a cell,
    margin_pt: float = 5  # and at its sides.
    scale: float = 1  # Of its type, beside the body's.
    stretch: bool = False

    def placed(self):
        """Each row as (column, cell) pairs."""
        taken = set()
        for number, row in enumerate(self.rows):
            column, pairs = 0, []
            for cell in row:
                while (number, column) in taken:
                    column += 1
                pairs.append((column, cell))
                taken |= {(number + r, column + c) for r in range(cell.rowspan) for c in range(cell.colspan)}
            yield pairs

    def align(self, row, column, cell):
        if cell.colspan > 1:
            return "c" if column else "l"
        if row < self.header_rows and self.aligns[column] == "r" and self.ruling in ("grid", "accounts", "columns"):
            return "c"
        return self.aligns[column]

    def sides(self, row, column, cell):
        """The sides of a cell that are ruled, as letters out of `tblr`."""
        end = row + cell.rowspan
        top, foot, under_header = row == 0, end == len(self.rows), end == self.header_rows
        over_group = end < self.header_rows and cell.colspan > 1
        match self.ruling:
            case "grid":
                return "tblr"
            case "rows":
                return "tb"
            case "booktabs":
                return "t" * top + "b" * (foot or under_header or over_group)
            case "columns":
                return "lr" + "t" * top + "b" * (foot or under_header or over_group)
            case "box":
                edges = "l" * (column == 0) + "r" * (column + cell.colspan == len(self.aligns))
                return edges + "t" * top + "b" * (foot or under_header)
            case "header":
                return "b" * (under_header or over_group)
            case "accounts" if column and cell.text:
                return "b" if row < self.header_rows else "tb" * cell.bold
        return ""

    def shade(self, row):
        """As six hexadecimal digits, or nothing."""
        if self.ruling in ("stripes", "banner") and row < self.header_rows:
            return "B8CCE4"
        striped = self.ruling == "stripes" or (self.ruling == "accounts" and not self.leaders)
        return "DDEEFF" if striped and row >= self.header_rows and (row - self.header_rows) % 2 else ""


@dataclass
class TextLook:
    scale: float = 1
    bold: bool = False
    italic: bool = False
    underline: bool = False
    small_caps: bool = False
    sans: bool = False
    centred: bool = False
    colour: str = "000000"
    before_pt: float = 0
    after_pt: float = 0


@dataclass
class SourceText:
    kind: str  # heading, paragraph, item or caption
    text: str
    look: TextLook
    lead: str = ""  # Bold words that run into a paragraph. They are no heading.


@dataclass
class SourcePage:
    parts: list = field(default_factory=list)
    columns: int = 1
    font: int = 0  # Each typesetter has its own list.
    size_pt: float = 10
    leading: float = 1.2
    justified: bool = False
    slide: bool = False

    def markdown(self):
        return "\n\n".join(map(_markdown, self.parts))


def _markdown(part):
    if isinstance(part, SourceTable):
        return "<table>" + "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in part.rows) + "</table>"
    return {"heading": "# ", "item": "- "}.get(part.kind, "") + f"{part.lead} {part.text}".strip()


def _cell(cell):
    spans = "".join(f' {name}="{n}"' for name, n in (("rowspan", cell.rowspan), ("colspan", cell.colspan)) if n > 1)
    return f"<td{spans}>{'$ ' * cell.currency}{escape(cell.text)}</td>"
