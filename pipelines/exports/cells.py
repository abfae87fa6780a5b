"""A table block's cells on their grid, and HTML that is rebuilt from them and keeps none of the stored markup."""

from collections.abc import Callable
from html.parser import HTMLParser
from typing import NamedTuple

from pipelines.exports.mathml import text_html
from pipelines.model.page import Block

WIDEST_SPAN = 100


class Cell(NamedTuple):
    text: str
    column: int  # From 0.
    rowspan: int = 1
    colspan: int = 1
    header: bool = False


Row = list[Cell]  # The cells that start in it.


def rows_of(table: Block) -> list[Row]:
    """No two cells overlap, and none reaches below the last row."""
    parser = _TableHtmlParser()
    parser.feed(table.html or "")
    parser.close()
    plain = [[Cell(text, 0) for text in line.split("\t")] for line in table.text.splitlines()]
    rows = parser.rows if any(parser.rows) else plain
    free_from: dict[int, int] = {}  # For each column, the first row that no cell from above covers.
    for y, row in enumerate(rows):
        x = 0
        for position, cell in enumerate(row):
            while free_from.get(x, 0) > y:
                x += 1
            colspan = next((n for n in range(cell.colspan) if free_from.get(x + n, 0) > y), cell.colspan)
            rowspan = min(cell.rowspan, len(rows) - y)
            row[position] = Cell(" ".join(cell.text.split()), x, rowspan, colspan, cell.header)
            free_from |= dict.fromkeys(range(x, x + colspan), y + rowspan)
            x += colspan
    return rows


def table_html(table: Block, markup: Callable[[str], str] = text_html) -> str:
    """`markup` turns a cell's text into safe HTML."""

    def cell_html(cell: Cell) -> str:
        tag = "th" if cell.header else "td"
        spans = "".join(f' {name}="{n}"' for name, n in (("rowspan", cell.rowspan), ("colspan", cell.colspan)) if n > 1)
        return f"<{tag}{spans}>{markup(cell.text)}</{tag}>"

    return "<table>\n" + "".join(f"<tr>{''.join(map(cell_html, row))}</tr>\n" for row in rows_of(table)) + "</table>"


class _TableHtmlParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._in_cell = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "tr" or (tag in ("td", "th") and not self.rows):
            self.rows.append([])
            self._in_cell = False
        if tag in ("td", "th"):
            spans = dict(attrs)
            self.rows[-1].append(Cell("", 0, _span(spans.get("rowspan")), _span(spans.get("colspan")), tag == "th"))
            self._in_cell = True
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "tr"):
            self._in_cell = False

    def handle_data(self, data: str) -> None:
        if self._in_cell:
            cell = self.rows[-1][-1]
            self.rows[-1][-1] = cell._replace(text=cell.text + data)


def _span(value: str | None) -> int:
    return min(max(int(value), 1), WIDEST_SPAN) if value and value.isdecimal() and len(value) < 10 else 1
