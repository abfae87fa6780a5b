import io
import pickle

import pytest
from msgspec.structs import replace
from PIL import Image

from tests.pdfs import Pdf, ink_box
from tests.pipelines.readers.vision.scripted import PARAGRAPHS, diary, diary_reply, diary_view, read, viewed


def image_of(view):
    return Image.open(io.BytesIO(view.image))


def test_each_model_is_shown_the_size_that_it_wants_within_the_limit():
    small, large, limited = (
        image_of(viewed(diary(), f"lightonocr-3-{name}", limit))
        for name, limit in (("small", 16_000_000), ("large", 16_000_000), ("large", 1_000_000))
    )
    assert 2040 <= small.height <= 2048
    assert 4_950_000 <= large.width * large.height <= 5_000_000
    assert limited.width * limited.height <= 1_000_000


def test_a_view_is_small_and_survives_pickling():
    view = viewed(diary(), "lightonocr-3-large", 16_000_000)
    assert len(pickle.dumps(view)) < 1_000_000
    assert len(pickle.dumps(replace(view, image=b""))) < 30_000
    assert read(pickle.loads(pickle.dumps(view)), diary_reply()).doubts == ()


def test_a_page_on_its_side_is_shown_upright_and_its_boxes_are_turned_back():
    pdf = diary()
    pdf.page.set_rotation(90)
    view = viewed(pdf)
    assert ink_box(image_of(view)) == pytest.approx(ink_box(image_of(diary_view())), abs=0.01)
    content = read(view, diary_reply())
    assert (content.doubts, content.rotation) == ((), 270)
    for block, shown in zip(content.blocks, view.layer, strict=True):
        assert block.box == pytest.approx(shown.box, abs=0.002)


def test_a_garbled_layer_is_no_evidence():
    assert read(viewed(diary().misname_letters(ord("a"))), diary_reply()).doubts == ()


def test_earlier_ocr_is_weaker_evidence_than_a_sound_layer():
    pdf: Pdf = diary().scanned()
    for n, paragraph in enumerate(PARAGRAPHS):
        pdf.paragraph(72, 120 + 120 * n, 440, paragraph, size=12, render_mode=3)
    assert diary_view().layer_noise == 0 < viewed(pdf).layer_noise < 1
