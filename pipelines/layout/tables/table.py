"""A table's cells, and their form as HTML and as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

from pipelines.layout.geometry import union
from pipelines.layout.pieces import Island, Piece, body_size, joined, rows_of
from pipelines.layout.sheet import Rect
from pipelines.layout.writing import join_lines


@dataclass(frozen=True)
class Cell:
    row: int
    column: int
    rowspan: int
    colspan: int
    pieces: Sequence[Piece]

    @property
    def lines(self) -> list[Piece]:
        return list(self.pieces) if len(self.pieces) < 2 else [joined(row) for row in rows_of(self.pieces)]

    @cached_property
    def text(self) -> str:
        if len(self.pieces) == 1:
            return self.pieces[0].text
        return join_lines(line.text for line in self.lines) if self.pieces else ""


class Table(Island):
    """Its `cells` tile the grid, in reading order. `edges` are the borders between columns.

    `source` has the pieces that it was made of, as they stood on the sheet.
    """

    def __init__(
        self, rect: Rect, cells: Sequence[Cell], header_rows: int, edges: Sequence[float], source: Sequence[Piece]
    ) -> None:
        self.cells, self.header_rows, self.edges, self.source = cells, header_rows, edges, source
        self.size = body_size(source)
        self.filled = [cell for cell in cells if cell.pieces]
        self.column_count = len(edges) + 1
        self.rows: list[list[Cell]] = [[] for _ in range(max(cell.row + cell.rowspan for cell in cells))]
        for cell in cells:
            self.rows[cell.row].append(cell)
        super().__init__(union([rect, *(piece.rect for piece in source)]), ())

    def row_text(self, row: Sequence[Cell]) -> str:
        """Cells between tabs, with a blank for each place that a merged cell covers."""
        texts = [""] * self.column_count
        for cell in row:
            texts[cell.column] = cell.text
        return "\t".join(texts)

    def html(self) -> str:
        rows = ("".join(self._cell_html(cell) for cell in row) for row in self.rows)
        return "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in rows) + "</table>"

    def _cell_html(self, cell: Cell) -> str:
        tag = "th" if cell.row < self.header_rows else "td"
        if cell.rowspan == cell.colspan == 1:
            return f"<{tag}>{escape(cell.text, quote=False)}</{tag}>"
        spans = "".join(f' {name}="{n}"' for name, n in (("rowspan", cell.rowspan), ("colspan", cell.colspan)) if n > 1)
        return f"<{tag}{spans}>{escape(cell.text, quote=False)}</{tag}>"
