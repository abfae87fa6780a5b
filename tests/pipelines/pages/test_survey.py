from pipelines.model.page import Content, Route
from tests.pdfs import Pdf, prose


def test_sound_page_is_read_at_once() -> None:
    survey = Pdf().paragraph(72, 200, 400, prose(50)).survey()
    assert survey.route.wanted == "text"
    assert survey.content is not None
    assert [block.text for block in survey.content.blocks] == [prose(50)]


def test_empty_page_is_blank_without_rendering() -> None:
    survey = Pdf().survey()
    assert (survey.route, survey.content) == (Route("text", "text", ("nothing on the page",)), Content())


def test_scan_waits_for_its_pixels() -> None:
    survey = Pdf().text(72, 200, prose(9)).scanned().survey()
    assert (survey.route, survey.content) == (Route("standard", "ocr", ("no text layer",)), None)


def test_garbled_page_in_a_sound_file_gives_no_text() -> None:
    pdf = Pdf().paragraph(72, 200, 400, prose(80)).new_page().paragraph(72, 200, 400, prose(80), font="tiro")
    pdf.misname_letters(ord("a"), "tiro").new_page().paragraph(72, 200, 400, prose(80))
    surveys = [pdf.survey(page) for page in (1, 2, 3)]
    assert [(s.route.fallback, s.content is None) for s in surveys] == [("text", False), ("ocr", True), ("text", False)]


def test_earlier_ocr_is_searchable_while_it_waits_to_be_checked() -> None:
    survey = Pdf().text(72, 200, prose(9)).scanned().text(72, 200, prose(9), render_mode=3).survey()
    assert survey.route.fallback == "ocr"
    assert survey.content is not None
    assert [block.text for block in survey.content.blocks] == [prose(9)]
