import pytest

from pipelines.checks.layer import LayerVerdict
from pipelines.readers.text import read_layer
from tests.pdfs import Pdf, ink_box, prose, words_of


@pytest.mark.parametrize("text_turn", [0, 90, 180, 270])
@pytest.mark.parametrize("page_turn", [0, 90, 180, 270])
def test_boxes_fit_the_page_as_shown_with_an_offset_crop_box(page_turn: int, text_turn: int) -> None:
    pdf = Pdf().text(250, 300, "Lighthouse", 20, rotate=text_turn)
    pdf.page.set_cropbox((60, 110, 560, 700))
    pdf.page.set_rotation(page_turn)
    content = read_layer(pdf.layer())
    (word,) = words_of(content.blocks)
    assert word.text == "Lighthouse"
    assert word.box == pytest.approx(ink_box(pdf.pixels()), abs=0.01)
    assert content.rotation == (text_turn - page_turn) % 360


def test_plain_text_is_sure_and_names_its_reader() -> None:
    content = read_layer(Pdf().paragraph(72, 200, 400, prose(50)).layer())
    assert (content.confidence, content.doubts, content.model) == (1, (), "text-layer")


def test_confidence_falls_with_trust_and_gives_the_reason() -> None:
    layer = Pdf().paragraph(72, 200, 400, prose(50)).layer()
    unread = read_layer(layer, LayerVerdict("sound", ("pictures that may hold text",), ((0, 0, 99, 99),)))
    doubtful = read_layer(layer, LayerVerdict("doubtful", ("earlier OCR",)))
    assert 1 > unread.confidence > doubtful.confidence > read_layer(layer, LayerVerdict("unusable")).confidence
    assert doubtful.doubts == ("earlier OCR",)
