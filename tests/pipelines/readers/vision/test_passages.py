import pytest
from msgspec.structs import replace
from PIL import ImageOps

from tests.pdfs import HEIGHT, WIDTH, Pdf
from tests.pipelines.readers.vision.scripted import (
    INVENTION,
    PARAGRAPHS,
    diary,
    diary_reply,
    diary_view,
    marker,
    read,
    viewed,
)

FIRST, SECOND, THIRD = PARAGRAPHS
LOW = 0.85


def only_doubt(view, reply):
    content = read(view, reply)
    assert content.confidence < LOW
    (doubt,) = content.doubts
    return doubt


@pytest.mark.parametrize("scanned", [False, True])
@pytest.mark.parametrize("reply", [diary_reply, lambda: "\n\n".join(PARAGRAPHS)], ids=["with boxes", "without"])
def test_a_faithful_reading_is_not_doubted(scanned, reply):
    content = read(diary_view(scanned), reply())
    assert content.doubts == ()
    assert content.confidence > 0.95


def test_a_sentence_that_the_layer_lacks_is_quoted_and_its_block_marked():
    reply = diary_reply([FIRST, f"{SECOND} {INVENTION}", THIRD])
    assert "lacks: “Quarterly profits" in only_doubt(diary_view(), reply)
    assert [block.confidence < LOW for block in read(diary_view(), reply).blocks] == [False, True, False]


def test_a_sentence_that_the_model_skipped_is_quoted():
    reply = diary_reply([FIRST.partition(" By noon")[0], SECOND, THIRD])
    assert "left out words of the text layer: “By noon" in only_doubt(diary_view(), reply)


@pytest.mark.parametrize("number", ["2480", "9917"])
def test_a_changed_number_is_caught_by_a_sound_layer(number):
    reply = diary_reply([FIRST.replace("2450", number), SECOND, THIRD])
    assert only_doubt(diary_view(), reply) == f"the model wrote “{number}” where the text layer has “2450”"


def test_earlier_ocr_contradicts_only_a_reading_that_differs_widely():
    view = replace(diary_view(), layer_noise=0.15)
    assert read(view, diary_reply([FIRST.replace("2450", "2480"), SECOND, THIRD])).doubts == ()
    assert "lacks" in read(view, diary_reply([INVENTION * 2, SECOND, THIRD])).doubts[0]


def test_text_where_a_scan_is_bare_is_invented():
    reply = diary_reply() + marker((0.1, 0.7, 0.9, 0.8)) + INVENTION
    assert "more than the ink" in only_doubt(diary_view(scanned=True), reply)


@pytest.mark.parametrize("first", [None, FIRST[:30]], ids=["a whole block", "most of one"])
def test_writing_that_a_scans_reading_lacks_is_dropped(first):
    doubt = only_doubt(diary_view(scanned=True), diary_reply([first, SECOND, THIRD]))
    assert doubt == "the model left writing unread near the top of the page"


@pytest.mark.parametrize("scanned", [False, True])
def test_a_page_of_text_cannot_pass_as_a_picture(scanned):
    assert "left" in only_doubt(diary_view(scanned), marker((0.05, 0.05, 0.95, 0.95), "image") + "A document.")


def test_the_more_is_missing_the_lower_the_confidence():
    one, two = (read(diary_view(), diary_reply(PARAGRAPHS[:n])).confidence for n in (1, 2))
    assert one < two < LOW


def test_the_text_of_a_picture_is_not_held_against_the_layer():
    notice = Pdf().paragraph(72, 560, 440, INVENTION, size=12).pixels(150, (60, 540, 540, 600))
    view = viewed(diary().image((60, 540, 540, 600), notice))
    assert read(view, diary_reply() + marker((0.11, 0.69, 0.86, 0.74)) + INVENTION).doubts == ()


def test_a_photograph_and_a_skipped_running_head_are_no_loss():
    pdf = diary().photograph((100, 480, 500, 720)).text(72, 40, "Journal of the western survey, second season", 9)
    reply = diary_reply() + marker((0.16, 0.6, 0.82, 0.91), "image")
    assert read(viewed(pdf), reply).doubts == read(viewed(pdf.scanned()), reply).doubts == ()


def test_light_writing_on_a_dark_ground_is_not_invented():
    negative = Pdf().image((0, 0, WIDTH, HEIGHT), ImageOps.invert(diary().pixels()))
    assert read(viewed(negative), diary_reply()).doubts == ()
