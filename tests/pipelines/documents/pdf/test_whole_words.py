import pymupdf
import pytest

from pipelines.layout.markdown import to_markdown, to_text
from tests.pdfs import Pdf, ink_box, prose, words_of

COLUMNS = ["港の委員会は春に集まり、", "古い防波堤について話した。", "工事は三年かかる。"]


@pytest.mark.parametrize(
    ("operators", "text"),
    [
        ("3 Tc (REPORT OF THE YEAR 1932) Tj", "REPORT OF THE YEAR 1932"),
        ("(given to ) Tj 2.5 Tc (Wetherby) Tj 0 Tc ( at once) Tj", "given to Wetherby at once"),
        ("4 Tc [(ANNUAL) -500 (REPORT)] TJ", "ANNUAL REPORT"),
        ("11 Tc (MINUTES) Tj", "MINUTES"),
        ("(N O T I C E   O F   S A L E) Tj", "NOTICE OF SALE"),
        ("(choose A B C D E) Tj", "choose A B C D E"),
        ("[(il) -300 (y) -300 (a) -300 (un)] TJ", "il y a un"),
        ("[(1) -400 (2) -400 (3) -400 (4) -400 (5)] TJ", "1 2 3 4 5"),
    ],
)
def test_letter_spaced_words_are_joined_and_nothing_else(operators, text):
    assert to_text(Pdf().operators(f"BT /helv 12 Tf 72 500 Td {operators} ET").blocks()) == text


def test_word_broken_over_two_pages_is_whole_on_the_first():
    pdf = Pdf().text(72, 600, "The council wrote about the\nbridge and the compen-").text(300, 760, "7")
    pdf.new_page().text(72, 40, "Minutes", 8).paragraph(72, 100, 400, prose(40, "sation"))
    assert "and the compensation" in to_text(pdf.blocks(1))
    assert "and the compen-" in to_markdown(pdf.blocks(1))


def test_spelling_elsewhere_on_the_page_settles_a_hyphen():
    pdf = Pdf().text(
        72, 300, "the sea-wall and the northeast gate, the sea-\nwall again and then the north-\neast gate"
    )
    assert to_text(pdf.blocks()).endswith("the sea-wall again and then the northeast gate")
    assert to_markdown(pdf.blocks()).count("-\n") == 2


@pytest.mark.parametrize(("x", "first", "step"), [(40, 1, 1), (55, 108, 1), (500, 1, 1), (40, 5, 5)])
def test_line_numbers_keep_out_of_sentences(x, first, step):
    pdf = Pdf().paragraph(80, 200, 400, prose(300))
    for number in range(15 // step):
        pdf.text(x, 200 + 12 * (step * number + step - 1), str(first + step * number), 8)
    body, numbers = pdf.blocks()
    assert body.text == prose(300)
    assert (numbers.type, numbers.text.split()[0]) == ("footer", str(first))


def test_transcript_in_capitals_loses_its_line_numbers():
    pdf = Pdf()
    for number in range(25):
        pdf.text(
            60, 80 + 26 * number, f"{number + 1:2}   {'Q. WERE YOU THERE?' if number % 2 else 'A. YES.'}", 12, "cour"
        )
    assert not any(char.isdigit() for block in pdf.blocks()[:-1] for char in block.text)


@pytest.mark.parametrize("step", [1, 5, 10])
def test_years_of_a_table_beside_a_column_of_prose_stay_in_their_rows(step):
    rows = [["Year", "People"], *([str(1870 + step * n), f"{1300 + 817 * n:,}"] for n in range(12))]
    pdf = Pdf().paragraph(60, 100, 220, prose(200)).table((310, 400, 500), 100, rows, pitch=14)
    (table,) = (block for block in pdf.blocks() if block.type == "table")
    assert [row.split("\t") for row in table.text.split("\n")] == rows


def test_numbered_rows_of_a_table_keep_their_numbers():
    rows = [[str(number), "barley meal", f"{number * 7} tons"] for number in range(1, 26)]
    assert "3\tbarley meal\t21 tons" in to_text(Pdf().cells([72, 110, 300], 100, rows, 24).blocks())


@pytest.mark.parametrize("looks", [{"color": (0.8, 0.8, 0.8)}, {"color": (1, 0, 0), "fill_opacity": 0.2}])
@pytest.mark.parametrize(("angle", "size", "tiles"), [(0, 18, 6), (6, 18, 6), (40, 18, 6), (90, 14, 6), (45, 70, 1)])
def test_watermarks_keep_out_of_sentences_and_cells(angle, size, tiles, looks):
    rows = [["Sort", "Stock"], ["Russet", "4,100"], ["Codlin", "2,300"]]
    pdf = Pdf().paragraph(72, 100, 450, prose(200)).table([72, 300, 520], 300, rows, 30)
    for tile in range(tiles * 3 if tiles > 1 else 1):
        point = pymupdf.Point(80 + 190 * (tile % 3), 470 - 65 * (tile // 3))
        pdf.text(*point, "DRAFT COPY", size, morph=(point, pymupdf.Matrix(angle)), **looks)
    assert [block.text for block in pdf.blocks()] == [prose(200), "\n".join(map("\t".join, rows)), "DRAFT COPY"]


def placed_one_by_one():
    pdf = Pdf()
    for across, column in enumerate(COLUMNS):
        for down, glyph in enumerate(column):
            pdf.text(400 - 24 * across, 100 + 14 * down, glyph, 14, "japan")
    return pdf


def in_a_vertical_font():
    pdf = Pdf()
    for across, column in enumerate(COLUMNS):
        pdf.text(400 - 24 * across, 100, column, 14, "japan")
    pdf.file.xref_set_key(pdf.page.get_fonts()[0][0], "Encoding", "/UniJIS-UTF16-V")
    pdf.file = pymupdf.open(stream=pdf.file.tobytes())
    pdf.page = pdf.file[0]
    return pdf


@pytest.mark.parametrize("make", [placed_one_by_one, in_a_vertical_font])
def test_vertical_text_is_read_in_columns_from_the_right(make):
    blocks = make().blocks()
    assert "".join(to_text(blocks).split()) == "".join(COLUMNS)
    assert [word.text for word in words_of(blocks)] == COLUMNS
    left, top, right, _ = ink_box(make().pixels())
    assert (blocks[-1].box[0], blocks[0].box[1], blocks[0].box[2]) == pytest.approx((left, top, right), abs=0.008)
