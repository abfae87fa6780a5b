"""A model's table as a block. Its HTML is written here from the cells' text, so none of the model's markup is kept."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from pipelines.model.page import Block, Box

_WIDEST_SPAN = 100


class Cell(NamedTuple):
    text: str
    header: bool = False
    rowspan: int = 1
    colspan: int = 1


def table_block(rows: Sequence[Sequence[Cell]], box: Box) -> Block:
    rows = [[_bounded(cell, len(rows) - y) for cell in row] for y, row in enumerate(rows)]
    html = "".join(f"<tr>{''.join(map(_cell_html, row))}</tr>\n" for row in rows)
    return Block("table", _text(rows), box, html=f"<table>\n{html}</table>")


def _bounded(cell: Cell, rows_left: int) -> Cell:
    rowspan, colspan = min(cell.rowspan, rows_left, _WIDEST_SPAN), min(cell.colspan, _WIDEST_SPAN)
    return Cell(" ".join(cell.text.split()), cell.header, max(rowspan, 1), max(colspan, 1))


def _cell_html(cell: Cell) -> str:
    tag = "th" if cell.header else "td"
    spans = "".join(f' {name}="{n}"' for name, n in (("rowspan", cell.rowspan), ("colspan", cell.colspan)) if n > 1)
    return f"<{tag}{spans}>{escape(cell.text, quote=False)}</{tag}>"


def _text(rows: Sequence[Sequence[Cell]]) -> str:
    """Cells between tabs, with a blank for each place that a merged cell covers."""
    lines: list[str] = []
    free_from: dict[int, int] = {}  # For each column, the first row that no cell from above covers.
    for y, row in enumerate(rows):
        places: list[str] = []
        for cell in row:
            while free_from.get(len(places), 0) > y:
                places.append("")
            free_from |= dict.fromkeys(range(len(places), len(places) + cell.colspan), y + cell.rowspan)
            places += [cell.text, *[""] * (cell.colspan - 1)]
        lines.append("\t".join(places))
    return "\n".join(lines)
