"""From words on a sheet to typed blocks in reading order."""

from collections.abc import Iterable, Sequence
from itertools import chain, groupby

from pipelines.layout.blocks import make_blocks
from pipelines.layout.columns import parts_columns, parts_prose, split_columns
from pipelines.layout.figures import claim_labels, find_charts, make_figure, picture_regions
from pipelines.layout.geometry import area, holds, intersection
from pipelines.layout.insets import find_insets
from pipelines.layout.margins import find_margins
from pipelines.layout.paragraphs import Paragraph, group_lines
from pipelines.layout.pieces import Island, Part, Piece, body_size, cut_pieces, joined, rows_of
from pipelines.layout.roles import assign_roles
from pipelines.layout.sheet import Sheet
from pipelines.layout.tables.aligned import find_aligned
from pipelines.layout.tables.ruled import find_ruled
from pipelines.layout.tables.rules import Rules, collect_rules
from pipelines.layout.tables.table import Table
from pipelines.layout.writing import is_right_to_left
from pipelines.model.page import Block, BlockType

PICTURED_TABLE_SHARE = 0.7  # Of a picture's words, and of the cells that they fill.


def analyse(sheet: Sheet) -> tuple[Block, ...]:
    pieces = cut_pieces(sheet)
    em = body_size(pieces) if pieces else sheet.height / 80
    backwards = is_right_to_left("".join(piece.text for piece in pieces))
    rules = collect_rules(sheet, em)

    parts = _with_islands(pieces, sheet, rules, em)
    head, foot = find_margins(parts, sheet, em)
    parts = _without(parts, [*head, *foot])
    insets = find_insets(parts, em)
    body: list[Part] = []
    # Gutters between running text are cut first: tables are looked for within them, and other gutters last.
    for region in split_columns(_without(parts, chain(*insets)), parts_prose, backwards):
        tables = find_aligned([part for part in region if isinstance(part, Piece)], rules)
        for column in split_columns([*_outside(region, tables), *tables], parts_columns, backwards):
            body += _flow(column, sheet.scanned)
    body += [part for inset in insets for part in _flow(inset, sheet.scanned)]

    text = [line for part in body if isinstance(part, Paragraph) for line in part.lines]
    prose = [line for line in text if line.is_prose]
    assign_roles(body, sheet, body_size(prose) if len(prose) > 3 else em)
    body.sort(key=lambda part: isinstance(part, Paragraph) and part.role == "footnote")
    return make_blocks([*_furniture(head, "header"), *body, *_furniture(foot, "footer")], sheet)


def _with_islands(pieces: list[Piece], sheet: Sheet, rules: Rules, em: float) -> list[Part]:
    """Ruled tables, figures, and the pieces that neither took."""
    charts = find_charts(sheet, pieces, em)
    unclaimed = [piece for piece in pieces if not any(holds(chart, piece.rect) for chart in charts)]
    drawings = [] if sheet.scanned else picture_regions(sheet.pictures, sheet, pieces, em)
    islands: list[Island] = [*find_ruled(unclaimed, rules, drawings, em)]
    pieces = [part for part in _outside(pieces, islands) if isinstance(part, Piece)]
    pictures = [
        rect
        for rect in (*sheet.pictures, *charts)
        if not any(area(intersection(rect, table.rect)) > 0.5 * min(area(rect), area(table.rect)) for table in islands)
    ]
    for region in picture_regions(pictures, sheet, pieces, em):
        labels = claim_labels(region, pieces, em)
        if any(_fills(table, labels) for table in find_aligned(labels, rules)) and not any(
            holds(region, c) for c in charts
        ):
            continue
        islands.append(make_figure(region, labels))
        pieces = [part for part in _without(pieces, labels) if isinstance(part, Piece)]
    return [*pieces, *islands]


def _fills(table: Table, labels: Sequence[Piece]) -> bool:
    """Whether a picture is one of a table, and not of a chart whose labels happen to line up."""
    inside = sum(holds(table.rect, label.rect) for label in labels)
    return inside >= PICTURED_TABLE_SHARE * len(labels) and len(table.filled) >= PICTURED_TABLE_SHARE * len(table.cells)


def _flow(column: Sequence[Part], scanned: bool) -> list[Part]:
    """One column from the top down."""
    pieces = [part for part in column if isinstance(part, Piece)]
    ordered: list[Part] = [joined(row) for row in rows_of(piece for piece in pieces if not piece.sideways)]
    ordered += [part for part in column if isinstance(part, Island)]
    ordered.sort(key=lambda part: part.middle if isinstance(part, Piece) else part.top)
    ordered += [piece for piece in pieces if piece.sideways]
    parts: list[Part] = []
    for is_text, group in groupby(ordered, key=lambda part: isinstance(part, Piece)):
        run = list(group)
        parts += group_lines([part for part in run if isinstance(part, Piece)], scanned) if is_text else run
    return parts


def _furniture(pieces: Sequence[Piece], role: BlockType) -> list[Paragraph]:
    lines = [joined(row) for row in rows_of(piece for piece in pieces if not piece.sideways)]
    lines += [piece for piece in pieces if piece.sideways]
    return [Paragraph([line], (line.left, line.right), role) for line in lines]


def _outside(parts: Sequence[Part], tables: Sequence[Island]) -> list[Part]:
    taken = {
        id(token) for t in tables if isinstance(t, Table) for c in t.filled for p in c.pieces for token in p.tokens
    }
    return [part for part in parts if not (isinstance(part, Piece) and id(part.tokens[0]) in taken)]


def _without(parts: Sequence[Part], taken: Iterable[Part]) -> list[Part]:
    gone = set(taken)
    return [part for part in parts if part not in gone]
