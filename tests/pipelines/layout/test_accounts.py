"""Tables as filings and statistical reports set them."""

import re

import pymupdf
import pytest

from pipelines.layout.continuation import link_tables
from tests.pdfs import BOLD, Pdf, prose

EDGES = (72, 222, 322, 422)
RIGHTS = (300, 360, 420)


def tables(pdf):
    return [[row.split("\t") for row in block.text.split("\n")] for block in pdf.blocks() if block.type == "table"]


def html_rows(pdf):
    (table,) = (block for block in pdf.blocks() if block.type == "table")
    return re.findall("<tr>(.*)</tr>", table.html)


def figures(pdf, top, rows, rights=RIGHTS, pitch=14):
    """Labels at the left and figures flush right. Spaces before a label indent it."""
    for number, (label, *values) in enumerate(rows):
        pdf.text(72 + 3 * (len(label) - len(label.lstrip())), top + pitch * number, label.strip())
        for right, value in zip(rights, values, strict=False):
            pdf.text(right - width(value), top + pitch * number, value)
    return pdf


def width(text):
    return pymupdf.get_text_length(text, fontsize=10)


YEARS = ["", "1910", "1911", "1912"]
DUES = [["Dues", "3,226.8", "2,729.4", "2,198.7"], ["Rents", "762.7", "650.0", "514.1"], ["Fines", "12", "6", "(2)"]]


def test_sign_goes_with_the_amount_after_it_though_nearer_to_the_one_before():
    pdf = figures(Pdf(), 200, [YEARS, *DUES])
    for left in (244, 304, 364):
        pdf.text(left, 214, "$")
    assert tables(pdf) == [[YEARS, ["Dues", "$ 3,226.8", "$ 2,729.4", "$ 2,198.7"], *DUES[1:]]]


def test_labels_stay_with_figures_that_alone_are_ruled():
    pdf = figures(Pdf(), 200, [YEARS, *DUES])
    for y in (188, 204, 232, 247):
        pdf.line(250, y, 422, y)
    assert tables(pdf) == [[YEARS, *DUES]]


def test_dot_leaders_are_left_out():
    pdf = figures(Pdf(), 200, [YEARS, *([f"{label} {'.' * 50}", *values] for label, *values in DUES)])
    assert tables(pdf) == [[YEARS, *DUES]]


def test_line_of_hyphens_is_a_rule():
    pdf = figures(figures(Pdf(), 200, [["Source of income", "1.0", "1.5", "2.0"]]), 224, DUES).text(72, 212, "-" * 105)
    assert html_rows(pdf)[0] == "<th>Source of income</th><th>1.0</th><th>1.5</th><th>2.0</th>"
    assert len(html_rows(pdf)) == 4


def test_header_is_found_beyond_the_title_of_the_first_section():
    pdf = Pdf().shade((70, 218, 422, 232)).shade((70, 246, 422, 260))
    assert tables(figures(pdf, 200, [YEARS, ["Receipts:"], *DUES])) == [[YEARS, ["Receipts:", "", "", ""], *DUES]]


def test_long_label_is_one_cell_and_a_section_title_is_not_part_of_the_next():
    long = ["Dues on coal and on timber that", "was landed at night"]
    rows = [YEARS, [long[0]], [long[1], "1", "2", "3"], ["Receipts of the other harbours"], ["   Wick", "4", "5", "6"]]
    labels = [row[0] for row in tables(figures(Pdf(), 200, [*rows, *DUES]))[0]]
    assert labels[1:4] == [" ".join(long), "Receipts of the other harbours", "Wick"]


def test_headings_of_several_lines_stand_in_tiers():
    pdf = figures(Pdf(), 188, [["", "Ships", "", ""], ["", "that", "Gross", "Net"], ["Port", "called", "tons", "tons"]])
    pdf.text(365, 170, "Cargo").line(330, 176, 422, 176).line(72, 158, 422, 158).line(72, 221, 422, 221)
    assert html_rows(figures(pdf, 234, DUES).line(72, 268, 422, 268))[:2] == [
        '<th rowspan="2">Port</th><th rowspan="2">Ships that called</th><th colspan="2">Cargo</th>',
        "<th>Gross tons</th><th>Net tons</th>",
    ]


def test_one_wall_does_not_put_a_groups_headings_in_one_cell():
    rights = (240, 300, 360, 420)
    pdf = figures(Pdf(), 200, [["Item", "In", "Out", "In", "Out"]], rights).text(233, 186, "Last summer")
    pdf.text(358, 186, "Last winter").line(72, 174, 424, 174).line(72, 205, 424, 205).line(72, 252, 424, 252)
    for x in (70, 310, 424):
        pdf.line(x, 174, x, 252)
    assert html_rows(figures(pdf, 218, [[*row, "15"] for row in DUES], rights))[:2] == [
        '<th rowspan="2">Item</th><th colspan="2">Last summer</th><th colspan="2">Last winter</th>',
        "<th>In</th><th>Out</th><th>In</th><th>Out</th>",
    ]


def test_headings_a_space_apart_go_to_their_own_columns():
    rights = (250, 250 + width(" Northern"), 250 + width(" Northern Southern"))
    pdf = Pdf().text(72, 200, "Item").text(250 - width("Eastern"), 200, "Eastern Northern Southern")
    rows = [["Dues", "1", "2", "3"], ["Rents", "4", "5", "6"], ["Fines", "7", "8", "9"]]
    for y in (188, 204, 248):
        pdf.line(72, y, 340, y)
    assert tables(figures(pdf, 215, rows, rights)) == [[["Item", "Eastern", "Northern", "Southern"], *rows]]


def test_framed_paragraphs_above_a_table_are_not_its_rows():
    pdf = Pdf().table((70, 424), 130, [[""]], pitch=56).paragraph(74, 143, 345, prose(60))
    for y in (204, 248):
        pdf.line(70, y, 424, y)
    pdf = figures(pdf, 200, [YEARS, *DUES])
    assert [block.type for block in pdf.blocks()] == ["paragraph", "table"]
    assert tables(pdf) == [[YEARS, *DUES]]


def test_new_header_with_other_columns_begins_a_new_table():
    second = [["Crews", "Men", "Boys"], ["Leith", "40", "7"], ["Hull", "31", "5"], ["Wick", "12", "2"]]
    pdf = figures(figures(Pdf(), 200, [YEARS, *DUES]), 274, second, (200, 250)).text(205, 262, "Aboard")
    for y in (188, 204, 247, 278, 322):
        pdf.line(72, y, 422, y)
    first, other = tables(pdf)
    assert (first, other[-3:]) == ([YEARS, *DUES], second[1:])


def test_blank_row_between_stripes_does_not_end_a_table():
    pdf = Pdf()
    for top in (204, 232, 256, 284):
        pdf.shade((70, top, 422, top + 14))
    assert tables(figures(figures(pdf, 200, [YEARS, *DUES]), 266, DUES)) == [[YEARS, *DUES, *DUES]]


def test_table_with_other_headings_does_not_continue_the_one_before():
    rows = [["Leith", "14", "2,300"], ["Hull", "9", "870"]]
    pdf = Pdf().paragraph(72, 150, 460, prose(50)).table(EDGES, 640, [["Port", "Ships", "Tons"], *rows])
    pdf.new_page().table(EDGES, 120, [["Port", "Men", "Boys"], *rows]).new_page().table(EDGES, 120, rows)
    assert link_tables(pdf.blocks(1), pdf.blocks(2))[0].continues is None
    assert link_tables(pdf.blocks(1), pdf.blocks(3))[0].continues == 1


def test_unruled_labels_of_a_grid_keep_their_rows():
    rows = [["Leith", "14", "23"], ["Hull", "9", "87"], ["Dover", "31", "55"], ["Wick", "2", "4"]]
    pdf = Pdf().table(EDGES, 180, [["Port", "Ships", "Tons"]]).table(EDGES[1:], 200, [row[1:] for row in rows])
    pdf.cells(EDGES[:1], 200, rows).line(72, 200, 72, 280).line(72, 280, 222, 280)
    assert tables(pdf)[0][1:] == rows


def test_cells_centred_in_their_rows_need_no_rule_but_the_headers():
    remark = "Struck by a gale in the winter and left\nwithout a light for the rest of the year"
    pdf = Pdf().text(72, 200, "Light", font=BOLD).text(160, 200, "Remarks", font=BOLD).line(72, 206, 360, 206)
    names = ["Bell Rock", "Fidra", "Skerryvore", "Barra Head"]
    for number, name in enumerate(names):
        pdf.text(72, 226 + 30 * number, name).text(160, 220 + 30 * number, remark)
    assert tables(pdf) == [[["Light", "Remarks"], *([name, remark.replace("\n", " ")] for name in names)]]


def test_list_with_a_letter_for_its_bullet_is_no_table():
    pdf = Pdf().cells((72, 100), 200, [["o", prose(9)]] * 4, pitch=13)
    assert tables(pdf) == []


def test_captioned_list_between_three_rules_is_a_table():
    pdf = Pdf().text(72, 180, "Table 8: Lights").text(76, 203, "Name").text(76, 222, "Fidra\nBell Rock\nSkerryvore")
    for y in (190, 209, 252):
        pdf.line(72, y, 200, y)
    assert tables(pdf) == [[["Name"], ["Fidra Bell Rock Skerryvore"]]]


@pytest.mark.parametrize("size", [10, 14])
@pytest.mark.parametrize("header", [YEARS, ["Item", "This year", "Last year", "Before"]])
@pytest.mark.parametrize("ruled", [False, True])
def test_title_between_two_tables_of_the_same_columns_heads_the_second(size, header, ruled):
    pdf, titles = Pdf(), ["Income of the harbour trust", "Arrears"]
    for top, title in zip((100, 182), titles, strict=True):
        figures(pdf.text(72, top, title, size, BOLD), top + 18, [header, *DUES])
        for y in (top + 22, top + 64) if ruled else ():
            pdf.line(72, y, 420, y)
    assert tables(pdf) == [[header, *DUES]] * 2
    assert [block.text for block in pdf.blocks() if block.type == "heading"] == titles


def test_sentences_round_a_table_in_small_type_are_no_headings():
    pdf = Pdf().text(72, 120, "Dues of the harbour trust", 13)
    pdf.text(72, 160, "The following shows the dues of each port:", 13)
    figures(pdf, 190, [YEARS, *DUES * 6]).text(72, 500, "The notes are a part of these accounts.", 13)
    assert [block.type for block in pdf.blocks()] == ["heading", "paragraph", "table", "paragraph"]


def test_debits_and_credits_stay_apart_on_a_page_without_their_headings():
    rows = [["Coal", "11.37", "", "88.63"], ["Dues", "", "204.66", "293.29"], ["Rope", "2.74", "", "290.55"]] * 2
    assert tables(figures(Pdf(), 100, rows)) == [rows]


def test_header_after_a_space_begins_a_second_table_of_the_same_columns():
    pdf = figures(figures(Pdf(), 200, [["", "Coal", "Fish", "Wool"], *DUES]), 284, [["", "Salt", "Tar", "Rope"], *DUES])
    pdf.text(345, 272, "Imports")
    assert [table[-3:] for table in tables(pdf)] == [DUES, DUES]


def test_notes_and_the_page_number_above_a_closing_rule_are_no_rows():
    pdf = figures(Pdf(), 200, [YEARS, *DUES]).text(72, 260, "(1)").text(96, 260, prose(11)).text(245, 276, "7")
    for y in (188, 204, 247, 282):
        pdf.line(72, y, 422, y)
    assert tables(pdf) == [[YEARS, *DUES]]


def test_per_cent_sign_in_a_column_of_its_own_stays_with_its_figure():
    pdf = figures(Pdf(), 200, [YEARS, *DUES]).text(445, 228, "%")
    assert tables(pdf)[0][2] == ["Rents", "762.7", "650.0", "514.1 %"]


def test_table_that_fills_the_last_short_column_is_read_after_the_first():
    pdf = Pdf().paragraph(72, 150, 220, prose(200)).text(320, 222, "Source: the harbour office.", size=8)
    pdf.table((320, 420, 480, 540), 140, [["Port", "Ships", "Tons"], ["Leith", "14", "23"], ["Hull", "9", "87"]])
    assert [block.type for block in pdf.blocks()] == ["paragraph", "table", "paragraph"]
    assert pdf.blocks()[0].text == prose(200)


def test_bold_headings_over_other_columns_begin_a_table_under_a_forms_particulars():
    form = [
        ["Vendor", "Bell", "Order date", "23.09.1920"],
        ["Code", "B-482", "Buyer", "Lee"],
        ["Terms", "Net", "Ship", "Ada"],
    ]
    items = [["10", "Paper", "400", "4.60"], ["20", "Board", "80", "1.20"], ["30", "Glue", "2", "0.75"]]
    pdf = Pdf()
    for y, row in zip((200, 214, 228), form, strict=True):
        for x, text in zip((72, 170, 300, 420), row, strict=True):
            pdf.text(x, y, text)
    for y, row in zip((256, 270, 284, 298), [["Pos.", "Material", "Tons", "Value"], *items], strict=True):
        for x, text in zip((72, 110, 340, 470), row, strict=True):
            pdf.text(x, y, text, font=BOLD if y == 256 else "helv")
    assert tables(pdf) == [form, [["Pos.", "Material", "Tons", "Value"], *items]]
