from collections.abc import Sequence

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.layout.continuation import link_tables
from pipelines.model.page import Block
from tests.pdfs import BOLD, Pdf, prose

EDGES = (72, 222, 322, 422)
ROWS = [["Port", "Ships", "Tons"], ["Leith", "14", "2,300"], ["Kingston upon Hull", "9", "870"], ["Dover", "31", "55"]]


def table_of(pdf: Pdf) -> Block:
    (table,) = (block for block in pdf.blocks() if block.type == "table")
    return table


def cells(pdf: Pdf) -> list[list[str]]:
    return [row.split("\t") for row in table_of(pdf).text.split("\n")]


def draw(style: str, edges: Sequence[float], rows: Sequence[Sequence[str]]) -> Pdf:
    """A table between two paragraphs."""
    top, bottom = 200, 200 + 20 * len(rows)
    pdf = Pdf().paragraph(72, 150, 460, prose(50)).paragraph(72, bottom + 30, 460, prose(50))
    if style == "grid":
        return pdf.table(edges, top, rows)
    if style == "three rules":
        for y in (top, top + 20, bottom):
            pdf.line(edges[0], y, edges[-1], y)
    if style == "stripes":
        for y in range(top + 20, bottom, 40):
            pdf.shade((edges[0], y, edges[-1], y + 20))
    return pdf.cells(edges, top, rows)


STYLES = ("grid", "three rules", "stripes", "bare")


@pytest.mark.parametrize("style", STYLES)
def test_table_is_found_however_it_is_marked(style: str) -> None:
    pdf = draw(style, EDGES, ROWS)
    assert [block.type for block in pdf.blocks()] == ["paragraph", "table", "paragraph"]
    assert cells(pdf) == ROWS
    assert "<tr><th>Port</th><th>Ships</th><th>Tons</th></tr>\n<tr><td>Leith</td>" in (table_of(pdf).html or "")


@settings(derandomize=True, database=None, deadline=None, max_examples=20)
@given(st.sampled_from(STYLES), st.integers(3, 5), st.data())
def test_table_of_figures_comes_back_cell_for_cell(style: str, columns: int, data: st.DataObject) -> None:
    label = st.sampled_from(["Coal", "Salted fish", "Timber (sawn)", "Wool"])
    figure = st.integers(-99_999, 99_999).map(lambda n: f"{n / 10:,.1f}" if n >= 0 else f"({-n / 10:,.1f})")
    body = data.draw(st.lists(st.tuples(label, *[figure] * (columns - 1)).map(list), min_size=3, max_size=8))
    rows = [["Cargo", "North", "South", "East", "West"][:columns], *body]
    assert cells(draw(style, [72 + 90 * n for n in range(columns + 1)], rows)) == rows


def test_merged_cells_have_spans() -> None:
    pdf = Pdf().table(EDGES, 240, ROWS[1:]).table(EDGES[1:], 220, [ROWS[0][1:]]).table((222, 422), 200, [["Traffic"]])
    assert (table_of(pdf.table(EDGES[:2], 200, [["Port"]], pitch=40)).html or "").split("\n")[1:3] == [
        '<tr><th rowspan="2">Port</th><th colspan="2">Traffic</th></tr>',
        "<tr><th>Ships</th><th>Tons</th></tr>",
    ]


def test_rules_drawn_at_ten_times_the_scale_are_rules_and_not_boxes() -> None:
    lines = " ".join(f"720 {7920 - 10 * y} m 4220 {7920 - 10 * y} l S" for y in (200, 220, 280))
    pdf = Pdf().operators(f"q 0.1 0 0 0.1 0 0 cm 15 w {lines} Q")  # As Ghostscript writes them.
    sheet = pdf.cells(EDGES, 200, ROWS).layer().sheet
    assert [round((top + bottom) / 2) for _, top, _, bottom in sheet.rules] == [200, 220, 280]
    assert cells(pdf) == ROWS


def test_grid_keeps_merged_cells_that_break_a_rule_in_every_other_row() -> None:
    pdf = Pdf()
    for top in range(200, 440, 40):
        pdf.table((72, 322, 422), top, [["Dues paid", "Coal"]]).table(EDGES, top + 20, [["12", "14", "16"]])
    assert (table_of(pdf).html or "").count('colspan="2">Dues paid') == 6


def test_heading_covers_the_columns_of_its_short_rule() -> None:
    pdf = Pdf().text(300, 194, "Traffic", font=BOLD).line(222, 199, 422, 199).line(72, 180, 422, 180)
    pdf.line(72, 220, 422, 220).line(72, 280, 422, 280).cells(EDGES, 200, ROWS)
    assert '<th colspan="2">Traffic</th>' in (table_of(pdf).html or "")


@pytest.mark.parametrize("style", ["table", "cells"])
def test_wrapped_cell_is_one_cell(style: str) -> None:
    rows = [["Light", "Remarks", "Keeper"], ["Bell Rock", "Struck by a gale\nin the winter", "Reid"]]
    rows += [["Skerryvore", "Repainted and\nfound sound", "Barclay"], ["Fidra", "No change", "Scott"]]
    pdf = getattr(Pdf(), style)(EDGES, 200, rows, pitch=32)
    assert cells(pdf) == [[cell.replace("\n", " ") for cell in row] for row in rows]


def test_blank_cells_of_a_worksheet_are_kept() -> None:
    rows = [["Sample", "Colour", "Weight"], ["Clay", "", ""], ["Sand", "", ""], ["Loam", "", ""]]
    assert cells(Pdf().table(EDGES, 200, rows)) == rows
    unruled = Pdf().text(72, 185, "Table 2. Results").line(72, 200, 422, 200).line(72, 280, 422, 280)
    assert cells(unruled.cells(EDGES, 200, rows)) == rows


def test_currency_sign_stays_with_its_amount() -> None:
    pdf = draw("stripes", EDGES, [["Item", "1910", "1911"], ["Dues", "$", "$"], ["Rents", "$", "$"]])
    pdf.cells((262, 362), 220, [["1,200", "1,350"], ["400", "410"]])
    assert cells(pdf)[1:] == [["Dues", "$ 1,200", "$ 1,350"], ["Rents", "$ 400", "$ 410"]]


def test_heading_covers_the_columns_that_it_is_centred_over() -> None:
    pdf = Pdf().line(72, 180, 422, 180).text(277, 194, "Traffic").line(72, 200, 422, 200).line(72, 280, 422, 280)
    pdf.text(76, 194, "Port").line(72, 220, 422, 220).cells(EDGES, 200, [["", "Ships", "Tons"], *ROWS[1:]])
    assert '<th colspan="2">Traffic</th></tr>\n<tr><th></th><th>Ships</th>' in (table_of(pdf).html or "")


def test_sentence_and_page_number_part_tables_of_one_width() -> None:
    pdf = Pdf().text(72, 300, "The figures for the following year were these:").text(243, 420, "9")
    for top in (200, 315):
        pdf.cells(EDGES, top, ROWS).line(72, top, 422, top).line(72, top + 20, 422, top + 20)
        pdf.line(72, top + 80, 422, top + 80)
    table = ("table", "\n".join(map("\t".join, ROWS)))
    assert pdf.line(72, 440, 422, 440).outline() == [
        table,
        ("paragraph", "The figures for the following year were these:"),
        table,
        ("paragraph", "9"),
    ]


def test_stripes_drawn_cell_by_cell_have_no_seams() -> None:
    pdf = Pdf().shade((72, 200, 220, 220)).shade((220, 200, 222, 220)).shade((222, 200, 422, 220))
    sheet = pdf.cells(EDGES, 200, ROWS).layer().sheet
    assert (sheet.shades, sheet.rules) == (((72, 200, 422, 220),), ())


def test_heat_map_keeps_equal_neighbours_apart() -> None:
    rows = [["Port", "May", "June"], ["Leith", "1", "3"], ["Hull", "1", "2"], ["Dover", "3", "2"], ["Wick", "2", "1"]]
    pdf = Pdf().line(72, 200, 422, 200).line(72, 220, 422, 220).line(72, 300, 422, 300)
    for top, row in zip(range(220, 300, 20), rows[1:], strict=True):
        for left, value in zip(EDGES[1:], row[1:], strict=False):
            pdf.shade((left, top, left + 100, top + 20), grey=1 - int(value) / 10)
    assert cells(pdf.cells(EDGES, 200, rows)) == rows


def test_grid_under_a_curve_is_a_figure() -> None:
    labels = [["1910", "", "", "9"], ["", "7", "", ""], ["", "", "4", ""], ["2", "", "", "1"]]
    pdf = Pdf().table((72, 152, 232, 312, 392), 200, labels, pitch=40)
    pdf.page.draw_polyline([(72, 350), (160, 240), (240, 300), (392, 205)])
    assert [block.type for block in pdf.blocks()] == ["figure"]


def test_sideways_table_is_read_upright() -> None:
    pdf = draw("grid", EDGES, ROWS)
    pdf.page.set_rotation(270)
    assert cells(pdf) == ROWS


def test_cell_text_is_escaped() -> None:
    assert "<td>&lt;b&gt; &amp; co</td>" in (table_of(draw("grid", EDGES, [*ROWS, ["<b> & co", "1", "2"]])).html or "")


def test_framed_paragraph_is_not_a_table() -> None:
    pdf = Pdf().table((66, 540), 185, [[""]], pitch=70).paragraph(72, 200, 460, prose(70))
    assert pdf.outline() == [("paragraph", prose(70))]


def test_ruled_columns_of_prose_are_not_a_table() -> None:
    pdf = Pdf().table((66, 306, 546), 135, [[""]], pitch=300)
    pdf.paragraph(72, 150, 225, prose(190, "Left")).paragraph(314, 150, 225, prose(190, "Right"))
    assert [block.text for block in pdf.blocks()] == [prose(190, "Left"), prose(190, "Right")]


@pytest.mark.parametrize(
    ("above", "edges", "continues"),
    [
        ("", EDGES, 1),
        ("Table 4 (continued)", EDGES, 1),
        ("Table 5. Other ports", EDGES, None),
        ("", (*EDGES, 522), None),
    ],
)
def test_table_continues_over_the_page(above: str, edges: Sequence[float], continues: int | None) -> None:
    pdf = Pdf().paragraph(72, 150, 460, prose(50)).table(EDGES, 620, ROWS).text(300, 760, "7")
    pdf.new_page().text(72, 110, above).table(edges, 120, [[*row, "x"][: len(edges) - 1] for row in ROWS])
    assert link_tables(pdf.blocks(1), pdf.blocks(2))[-1].continues == continues
