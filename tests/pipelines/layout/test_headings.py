import pytest

from tests.pdfs import BOLD, Pdf, prose


def page():
    """With room for a heading whose baseline is at 230."""
    return Pdf().paragraph(72, 150, 460, prose(60)).paragraph(72, 246, 460, prose(60))


def headings(pdf):
    return [block.text for block in pdf.blocks() if block.type == "heading"]


def test_underlined_line_is_a_heading():
    assert headings(page().text(72, 230, "Harbour dues").line(72, 231.5, 133, 231.5)) == ["Harbour dues"]
    assert headings(page().text(72, 230, "Harbour dues")) == []


def test_underlined_line_is_cut_from_the_paragraph_right_under_it():
    title = "Harbour dues on coal and timber landed at night in the winter"
    pdf = page().text(72, 234, title).line(72, 235.5, 342, 235.5)
    assert pdf.outline()[1:] == [("heading", title), ("paragraph", prose(60))]


def test_small_capitals_are_a_heading():
    assert headings(page().text(72, 230, "HARBOUR DUES", size=8)) == ["HARBOUR DUES"]


def test_section_number_marks_a_heading_in_plain_type():
    assert headings(page().text(72, 230, "2.1 Harbour dues")) == ["2.1 Harbour dues"]


def test_numbered_heading_at_the_top_of_a_page_is_no_running_head():
    pdf = Pdf().text(72, 100, "3", 12, BOLD).text(92, 100, "Harbour dues", 12, BOLD).paragraph(72, 124, 460, prose(90))
    assert headings(pdf) == ["3 Harbour dues"]


@pytest.mark.parametrize("text", ["(Dollars in millions)", "June 2023", "Printed copy, page 3 of 15"])
def test_bold_remark_is_no_heading(text):
    assert headings(page().text(72, 230, text, font=BOLD)) == []


def test_bold_words_that_run_into_a_paragraph_stay_in_it():
    pdf = (
        Pdf()
        .paragraph(72, 150, 460, prose(60))
        .text(72, 234, "Harbour dues.", font=BOLD)
        .text(144, 234, prose(17)[:-1])
    )
    assert headings(pdf.paragraph(72, 246, 460, prose(60, "and"))) == []
