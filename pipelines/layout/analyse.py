"""From words on a sheet to typed blocks in reading order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from msgspec.structs import replace

from pipelines.layout.blocks import make_blocks
from pipelines.layout.close_columns import is_column_rule, page_gutters, spans_columns, split_at_gutters
from pipelines.layout.columns import parts_columns, parts_prose, split_columns
from pipelines.layout.figures import claim_labels, find_charts, make_figure, picture_regions
from pipelines.layout.geometry import area, holds, intersection
from pipelines.layout.insets import find_insets
from pipelines.layout.margins import find_margins
from pipelines.layout.paragraphs import Paragraph, group_lines
from pipelines.layout.pieces import Island, Part, Piece, body_size, cut_pieces, joined, rows_of
from pipelines.layout.roles import assign_roles
from pipelines.layout.sheet import Gutter, Sheet
from pipelines.layout.tables.aligned import find_aligned, share_a_header
from pipelines.layout.tables.ruled import find_ruled
from pipelines.layout.tables.rules import Rules, collect_rules
from pipelines.layout.tables.table import Table
from pipelines.layout.titles import join_section_numbers, recut
from pipelines.layout.writing import is_right_to_left
from pipelines.model.page import Block, BlockType

PICTURED_TABLE_SHARE = 0.7  # Of a picture's words, and of the cells that they fill.
MASTHEAD_SCALE = 3.0


def analyse(sheet: Sheet) -> tuple[Block, ...]:
    pieces = cut_pieces(sheet)
    em = body_size(pieces) if pieces else sheet.height / 80
    backwards = is_right_to_left("".join(piece.text for piece in pieces))
    if gutters := page_gutters(sheet.gutters, pieces, em):
        sheet = replace(
            sheet,
            rules=tuple(rule for rule in sheet.rules if not is_column_rule(rule, gutters, em)),
            pictures=tuple(picture for picture in sheet.pictures if not spans_columns(picture, gutters, em)),
        )
    rules = collect_rules(sheet, pieces, em)

    parts = join_section_numbers(_with_islands(pieces, sheet, rules, gutters, em), em)
    head, foot = find_margins(parts, sheet, em)
    parts = _without(parts, [*head, *foot])
    insets = find_insets(parts, em)
    sections = split_at_gutters(_without(parts, chain(*insets)), gutters, backwards)
    columns = (column for section in sections for column in _columns(section, rules, backwards))
    body = [part for column in columns for part in _flow(column, rules)]
    body += [part for inset in insets for part in _flow(inset, rules)]

    text = [line for part in body if isinstance(part, Paragraph) for line in part.lines]
    prose = [line for line in text if line.is_prose]
    assign_roles(body, sheet, body_size(prose) if len(prose) > 3 else em, rules.across)
    body.sort(key=lambda part: isinstance(part, Paragraph) and part.role == "footnote")
    return make_blocks([*_furniture(head, "header"), *body, *_furniture(foot, "footer")], sheet)


def _columns(parts: Sequence[Part], rules: Rules, backwards: bool) -> Iterator[list[Part]]:
    """Gutters between running text are cut first: tables are looked for within them, and other gutters last."""

    def is_page_gutter(left: Sequence[Part], right: Sequence[Part], em: float) -> bool:
        return parts_prose(left, right, em) and not share_a_header(left, right, rules, em)

    for region in split_columns(parts, is_page_gutter, backwards):
        columns = split_columns(_with_aligned(region, rules), parts_columns, backwards)
        # What stood beside a table may have hidden it.
        yield from columns if len(columns) == 1 else (_with_aligned(column, rules) for column in columns)


def _with_aligned(parts: Sequence[Part], rules: Rules) -> list[Part]:
    tables = _but_mastheads(find_aligned([part for part in parts if isinstance(part, Piece)], rules), rules)
    return [*_outside(parts, tables), *tables]


def _but_mastheads(tables: Sequence[Table], rules: Rules) -> list[Table]:
    """A newspaper's title stands between boxes of small print, whose lines are level like the rows of a table."""

    def has_title(table: Table) -> bool:
        least = MASTHEAD_SCALE * body_size(table.source)
        return any(piece.size > least and piece.width > least * 2 for piece in table.source)

    return [table for table in tables if not (rules.scanned and has_title(table))]


def _with_islands(pieces: list[Piece], sheet: Sheet, rules: Rules, gutters: Sequence[Gutter], em: float) -> list[Part]:
    """Ruled tables, figures, and the pieces that neither took."""
    charts = find_charts(sheet, pieces, em)
    unclaimed = [piece for piece in pieces if not any(holds(chart, piece.rect) for chart in charts)]
    drawings = [] if sheet.scanned else picture_regions(sheet.pictures, sheet, pieces, em)
    ruled = _but_mastheads(find_ruled(unclaimed, rules, drawings, charts, em), rules)
    islands: list[Island] = [table for table in ruled if not spans_columns(table.rect, gutters, em)]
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
    if not table.header_rows and any(label.tokens[0].font for label in labels):
        return False
    return inside >= PICTURED_TABLE_SHARE * len(labels) and len(table.filled) >= PICTURED_TABLE_SHARE * len(table.cells)


def _flow(column: Sequence[Part], rules: Rules) -> list[Part]:
    """One column from the top down."""
    pieces = [part for part in column if isinstance(part, Piece)]
    ordered: list[Part] = [joined(row) for row in rows_of(piece for piece in pieces if not piece.sideways)]
    ordered += [part for part in column if isinstance(part, Island)]
    ordered.sort(key=lambda part: part.middle if isinstance(part, Piece) else part.top)
    ordered += [piece for piece in pieces if piece.sideways]
    parts: list[Part] = []
    for is_text, group in groupby(ordered, key=lambda part: isinstance(part, Piece)):
        run = list(group)
        if not is_text:
            parts += run
            continue
        paragraphs = group_lines([part for part in run if isinstance(part, Piece)], rules.scanned)
        parts += paragraphs if rules.scanned else recut(paragraphs, rules.across)
    return parts


def _furniture(pieces: Sequence[Piece], role: BlockType) -> list[Paragraph]:
    lines = [joined(row) for row in rows_of(piece for piece in pieces if not piece.sideways)]
    lines += [piece for piece in pieces if piece.sideways]
    return [Paragraph([line], (line.left, line.right), role) for line in lines]


def _outside(parts: Sequence[Part], tables: Sequence[Island]) -> list[Part]:
    return _without(parts, (piece for table in tables if isinstance(table, Table) for piece in table.source))


def _without(parts: Sequence[Part], taken: Iterable[Part]) -> list[Part]:
    gone = set(taken)
    return [part for part in parts if part not in gone]
