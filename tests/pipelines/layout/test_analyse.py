from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from pipelines.layout.analyse import analyse
from pipelines.layout.markdown import to_markdown
from pipelines.layout.sheet import Rect, Sheet, Token
from tests.pdfs import BOLD, Pdf, prose, words_of

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def two_columns() -> tuple[Pdf, list[str]]:
    """Drawn out of order, so that only the positions can tell it."""
    texts = ["Report of the harbour board", *(prose(60, first) for first in ("One", "Two", "Three", "Four", "Five"))]
    pdf = Pdf().paragraph(72, 420, 468, texts[5]).paragraph(320, 160, 220, texts[3]).paragraph(72, 270, 220, texts[2])
    pdf.paragraph(320, 270, 220, texts[4]).text(180, 120, texts[0], 20).paragraph(72, 160, 220, texts[1])
    return pdf, texts


def test_columns_are_read_between_what_spans_them() -> None:
    pdf, texts = two_columns()
    assert [block.text for block in pdf.blocks()] == texts


@pytest.mark.parametrize("scale", [1, 4.17])
def test_scan_is_laid_out_alike_in_any_unit_and_order(scale: float) -> None:
    pdf, texts = two_columns()
    runs = tuple(
        tuple(Token(token.text, _scaled(token.rect, scale), token.size * scale) for token in run)
        for run in reversed(pdf.layer().sheet.runs)
    )
    assert [block.text for block in analyse(Sheet(612 * scale, 792 * scale, runs, scanned=True))] == texts


def _scaled(rect: Rect, scale: float) -> Rect:
    return rect[0] * scale, rect[1] * scale, rect[2] * scale, rect[3] * scale


def test_right_to_left_page_begins_with_its_right_column() -> None:
    filler = " הספרייה הלאומית שומרת ספרים ישנים רבים" * 8
    pdf = Pdf().html((72, 150, 290, 500), f'<p dir="rtl">שני{filler}</p>')
    pdf.html((320, 150, 540, 500), f'<p dir="rtl">ראשון{filler}</p>')
    assert [block.text for block in pdf.blocks()] == [f"ראשון{filler}", f"שני{filler}"]


def test_columns_flow_round_a_picture_across_their_gutter() -> None:
    pdf, expected = Pdf().photograph((226, 205, 386, 330)), []
    for wide, narrow in ((72, 72), (316, 396)):
        for y in range(150, 400, 12):
            x, width = (narrow, 144) if 200 < y < 345 else (wide, 224)
            line = f"line {wide} {y} of the long road" + " down to the old mill" * (width > 200)
            pdf.text(x, y, line, 10.5)
            expected += line.split()
    blocks = pdf.blocks()
    assert [word.text for word in words_of(blocks)] == expected
    assert blocks[-1].type == "figure"


def test_short_last_line_stays_with_the_paragraph_above_the_columns() -> None:
    above, left, right = prose(21, "Above"), prose(60, "Left"), prose(60, "Right")
    pdf = Pdf().paragraph(72, 150, 440, above).paragraph(72, 186, 220, left).paragraph(320, 186, 220, right)
    assert [(block.text, len(block.lines) == 2) for block in pdf.blocks()] == [
        (above, True),
        (left, False),
        (right, False),
    ]


def test_directory_is_read_down_its_columns() -> None:
    pdf, expected = Pdf(), []
    for x, office in ((72, "Harbour master"), (250, "Senior pilot\nNorth side"), (430, "Clerk\nDues\nSouth side")):
        entries = [
            f"Keeper {name}\n{office}" for name in ("Reid", "Scott", "Muir", "Bell", "Ross", "Gray", "Law", "Orr")
        ]
        pdf.text(x, 150, "\n\n".join(entries))
        expected += [("paragraph", entry.replace("\n", " ")) for entry in entries]
    assert pdf.outline() == expected


def test_indents_part_paragraphs_and_broken_words_are_mended() -> None:
    lines = ["The board met on Monday and heard the har-", "bour master, who asked for a new dredger."]
    pdf = Pdf().text(72, 200, "\n".join(lines)).text(87, 224, "It was refused after a very long debate on")
    assert pdf.text(72, 236, "the state of the funds.").outline() == [
        ("paragraph", "The board met on Monday and heard the harbour master, who asked for a new dredger."),
        ("paragraph", "It was refused after a very long debate on the state of the funds."),
    ]


def test_drop_capital_joins_its_word() -> None:
    pdf = Pdf().text(72, 224, "O", 40).paragraph(105, 200, 300, prose(40, "nce"))
    assert pdf.outline() == [("paragraph", prose(40, "Once"))]


def test_headings_have_levels_by_size_and_number() -> None:
    pdf = Pdf().text(72, 110, "Annual report", 22, BOLD)
    for y, title, size in ((160, "1 Harbour", 14), (270, "1.1 Dredging", 12), (380, "Costs", 10)):
        pdf.text(72, y, title, size, BOLD).paragraph(72, y + 22, 460, prose(70))
    headings = [(block.text, block.level) for block in pdf.blocks() if block.type == "heading"]
    assert headings == [("Annual report", 1), ("1 Harbour", 2), ("1.1 Dredging", 3), ("Costs", 4)]


@pytest.mark.parametrize("markers", [("1.", "2.", "3."), ("(a)", "(b)", "(c)"), ("-", "-", "-")])
def test_list_has_an_item_a_line(markers: tuple[str, ...]) -> None:
    items = [prose(30, "Dredge"), "Paint the light.", prose(8, "Mend")]
    pdf = Pdf().paragraph(72, 150, 460, prose(40))
    for y, marker, item in zip((200, 228, 244), markers, items, strict=True):
        pdf.text(80, y, marker).paragraph(105, y, 420, item)
    assert pdf.outline()[1:] == [("list", "\n".join(map(" ".join, zip(markers, items, strict=True))))]


def test_table_of_contents_is_a_list() -> None:
    rows = [["Preface", "3"], ["The harbour", "9"], ["The light", "27"], ["Accounts", "41"]]
    assert Pdf().cells((72, 400), 200, rows).outline() == [("list", "\n".join(map(" ".join, rows)))]


def test_running_heads_and_notes_are_labelled_and_kept() -> None:
    pdf = Pdf().text(72, 45, "Minutes of the board", 9).paragraph(72, 110, 460, prose(200)).text(300, 760, "17")
    assert pdf.text(72, 700, "1 See the minutes for March.", 8).outline() == [
        ("header", "Minutes of the board"),
        ("paragraph", prose(200)),
        ("footnote", "1 See the minutes for March."),
        ("footer", "17"),
    ]


def test_first_line_of_a_page_is_not_a_running_head() -> None:
    pdf = Pdf().text(72, 60, "and so the matter ended.").paragraph(72, 90, 460, prose(100))
    assert [block.type for block in pdf.blocks()] == ["paragraph", "paragraph"]


def test_captions_are_tied_to_the_kind_that_they_name() -> None:
    pdf = Pdf().photograph((72, 120, 372, 260)).text(72, 280, "Figure 1. The new pier").text(72, 304, "Table 1. Dues")
    pdf.table((72, 172, 272), 312, [["Port", "Dues"], ["Leith", "40"], ["Hull", "65"]])
    blocks = pdf.paragraph(72, 420, 460, prose(40, "Table 1 shows")).blocks()
    assert [(block.type, block.caption_of) for block in blocks] == [
        ("figure", None),
        ("caption", 0),
        ("caption", 3),
        ("table", None),
        ("paragraph", None),
    ]


def test_a_label_goes_with_the_table_that_its_title_stands_over() -> None:
    rows = [["Port", "Dues"], ["Leith", "40"], ["Hull", "65"]]
    pdf = Pdf().paragraph(72, 90, 460, prose(40))
    pdf.table((72, 302, 540), 150, rows)
    pdf.text(490, 234, "Exhibit 2").text(260, 252, "Leith Docks, Ltd.").text(230, 270, "Dues for the second half")
    pdf.table((72, 302, 540), 286, rows)
    blocks = pdf.blocks()
    (label,) = (block for block in blocks if block.type == "caption")
    assert label.caption_of == len(blocks) - 1


def test_bar_chart_is_a_figure_with_its_labels() -> None:
    pdf = Pdf().paragraph(72, 120, 460, prose(80)).line(100, 400, 340, 400)
    for index, height in enumerate((60, 110, 85, 140)):
        pdf.shade((110 + 60 * index, 400 - height, 140 + 60 * index, 400), 0.4)
        pdf.text(114 + 60 * index, 412, f"190{index}", 8)
    assert pdf.outline()[1:] == [("figure", "1900 1901 1902 1903")]


def test_code_keeps_its_lines_and_indents() -> None:
    code = "for ship in port:\n    print(ship.name)"
    assert Pdf().paragraph(72, 120, 460, prose(80)).text(72, 220, code, font="cour").outline()[1:] == [("code", code)]


@st.composite
def sheets(draw: st.DrawFn) -> Sheet:
    """Words and rules on a coarse grid, so that columns, tables and collisions all arise by chance."""
    places = st.tuples(st.integers(0, 7), st.integers(0, 24))
    texts = st.sampled_from(["12", "3.5", "$", "•", "1.", "Total", "Table 1.", "A", "שלום", "表", prose(7), "a well-"])
    runs = []
    for (column, row), text in draw(st.dictionaries(places, texts, max_size=60)).items():
        size, x, y = draw(st.sampled_from([10, 10, 10, 7, 24])), 20.0 + 70 * column, 20.0 + 14 * row
        run = []
        for word in text.split():
            run.append(Token(word, (x, y, x + 0.5 * size * len(word), y + size), size, bold=row % 5 == 0))
            x = run[-1].rect[2] + 0.3 * size
        runs.append(tuple(run))
    across = [(15.0, 18.0 + 14 * row, 580.0, 18.5 + 14 * row) for row in draw(st.sets(st.integers(0, 25)))]
    down = [(15.0 + 70 * n, 18.0, 15.5 + 70 * n, 368.0) for n in draw(st.sets(st.integers(0, 8)))]
    pictures = [(70.0 * x, 14.0 * y, 70.0 * x + 120, 14.0 * y + 90) for x, y in draw(st.lists(places, max_size=2))]
    return Sheet(612, 400, tuple(runs), (*across, *down), tuple(pictures), scanned=draw(st.booleans()))


@seeded
@given(sheets())
def test_every_character_comes_out_once_inside_its_block(sheet: Sheet) -> None:
    blocks = analyse(sheet)
    given_text = "".join(token.text for run in sheet.runs for token in run)
    assert Counter("".join(word.text for word in words_of(blocks))) == Counter(given_text)
    for block in blocks:
        left, top, right, bottom = block.box
        assert 0 <= left <= right <= 1
        assert 0 <= top <= bottom <= 1
        assert all(
            left <= a and top <= b and c <= right and d <= bottom for a, b, c, d in (w.box for w in words_of([block]))
        )
        assert block.caption_of is None or blocks[block.caption_of].type in ("table", "figure")
        assert block.type != "table" or len({row.count("\t") for row in block.text.split("\n")}) == 1


@seeded
@given(sheets())
def test_order_of_drawing_does_not_matter(sheet: Sheet) -> None:
    assert to_markdown(analyse(replace(sheet, runs=sheet.runs[::-1]))) == to_markdown(analyse(sheet))
