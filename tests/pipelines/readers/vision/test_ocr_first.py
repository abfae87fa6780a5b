"""A model's reading of a scan, checked against real OCR of it."""

import asyncio
import io
import math
import random
from functools import cache

import pytest
from msgspec.structs import replace
from PIL import Image

from pipelines.model.page import Block, Content
from pipelines.readers.vision.matching import Matching
from pipelines.readers.vision.numbers import changed_numbers
from pipelines.readers.vision.view import _upright
from tests.corpora import content_of
from tests.pdfs import HEIGHT, WIDTH, Pdf
from tests.pipelines.readers.vision.scripted import (
    INVENTION,
    PARAGRAPHS,
    TOKEN_CHARACTERS,
    Scripted,
    diary,
    diary_boxes,
    diary_reply,
    marker,
    read,
    reader_of,
    viewed,
)

FIRST, SECOND, THIRD = PARAGRAPHS
LOW = 0.85


@cache
def scan():
    return viewed(diary().scanned(), ocr=True)


def test_a_faithful_reading_is_not_flagged_and_has_word_boxes():
    content = read(scan(), diary_reply())
    assert (content.doubts, content.disputed) == ((), False)
    assert content.confidence > 0.95
    words = [word for block in content.blocks for line in block.lines for word in line.words]
    assert [word.text for word in words] == " ".join(PARAGRAPHS).split()
    assert words[0].box[:2] == pytest.approx(diary_boxes()[0][:2], abs=0.01)


@pytest.mark.parametrize("number", ["7450", "2950", "2480", "2451", "245", "24500", "24.50"])
def test_one_changed_digit_flags_the_page(number):
    content = read(scan(), diary_reply([FIRST.replace("2450", number), SECOND, THIRD]))
    assert content.doubts == (f"the model wrote “{number}” where OCR has “2450”",)
    assert content.disputed
    assert [block.confidence < LOW for block in (content, *content.blocks)] == [True, True, False, False]


def test_words_that_ocr_bears_out_are_sure_however_unlikely_their_tokens():
    content = read(scan(), Scripted(diary_reply(), logprob=math.log(0.7)))
    assert (content.doubts, content.confidence > 0.95) == ((), True)


def test_other_text_of_the_right_length_in_the_right_place_is_flagged():
    content = read(scan(), diary_reply([FIRST, f"{INVENTION} {INVENTION}", THIRD]))
    assert content.doubts[0].startswith("the model wrote words that OCR lacks: “Quarterly")
    assert (content.disputed, content.confidence < LOW, len(content.blocks)) == (True, True, 3)


def test_a_block_that_the_model_skipped_is_flagged_and_put_back_in_its_place():
    figure = marker((0.1, 0.6, 0.9, 0.8), "image") + marker((0.1, 0.81, 0.9, 0.83), "caption") + "Map"
    content = read(scan(), diary_reply([FIRST, None, THIRD]) + figure)
    assert content.doubts[0].startswith("the model left out words that OCR read: “Water was found")
    assert [block.text[:20] for block in content.blocks] == [*(text[:20] for text in PARAGRAPHS), "", "Map"]
    assert content.blocks[-1].caption_of == 3


def test_a_reading_that_the_ink_refutes_or_that_is_broken_is_no_match_for_ocrs():
    for reply in (diary_reply([FIRST[:30]]), Scripted(diary_reply([FIRST, SECOND]), "length")):
        content = read(scan(), reply)
        assert (content.disputed, content.confidence < 0.5) == (False, True)


def running_on(times):
    """The page's paragraphs again and again, down the bare paper from just under the last."""
    left, _, right, foot = diary_boxes()[-1]
    tops = (foot + 0.01 + 0.012 * n for n in range(times))
    return "".join(f"{marker((left, top, right, top + 0.015))}{PARAGRAPHS[n % 3]}\n\n" for n, top in enumerate(tops))


@pytest.mark.parametrize("times", [1, 2, 30])
def test_a_model_that_reads_the_page_and_then_runs_on_is_stopped_and_not_asked_again(times):
    reader = reader_of(diary_reply() + running_on(times))
    content = asyncio.run(reader.read(scan()))
    assert ([block.text for block in content.blocks], content.doubts) == (list(PARAGRAPHS), ())
    assert len(reader.engine.changes) == 1
    assert reader.tokens < 3 * len(diary_reply()) / TOKEN_CHARACTERS


def test_running_on_excuses_no_reading_that_is_wrong_before_it_nor_words_that_are_new():
    assert read(scan(), diary_reply([FIRST, SECOND, SECOND]) + running_on(30)).confidence < LOW
    foot = diary_boxes()[-1][3]
    invented = read(scan(), diary_reply() + marker((0.1, foot + 0.01, 0.9, foot + 0.025)) + INVENTION[:60])
    assert invented.doubts[0].startswith("the model wrote words that OCR lacks")


def test_ocr_that_is_unsure_contradicts_nothing():
    def unsure(block):
        lines = (replace(line, words=tuple(replace(w, confidence=0.6) for w in line.words)) for line in block.lines)
        return replace(block, lines=tuple(lines))

    view = replace(scan(), layer=tuple(map(unsure, scan().layer)))
    assert read(view, diary_reply([FIRST.replace("2450", "2480"), f"{INVENTION} {INVENTION}", THIRD])).doubts == ()


def test_a_sideways_scan_is_shown_upright_and_its_boxes_are_on_the_page_as_it_lies():
    lying = diary().pixels().rotate(90, expand=True)
    view = viewed(Pdf().image((0, 0, WIDTH, HEIGHT), lying.resize((lying.height, lying.width))), ocr=True)
    width, height = Image.open(io.BytesIO(view.image)).size
    assert (view.rotation, width > height) == (90, True)
    content = read(view, diary_reply())
    assert (content.doubts, content.rotation) == ((), 90)
    assert content.blocks[0].lines[0].words[0].box[1] > 0.8  # The first word lies at the bottom left.


def test_vertical_japanese_is_shown_as_it_stands():
    assert [_upright(Content(script=script, rotation=270)) for script in ("Jpan", "Latn")] == [0, 270]


def changes(said, printed):
    blocks = [Block("paragraph", said, (0, 0, 1, 1))]
    return [change[1:] for change in changed_numbers(blocks, Matching(blocks, content_of(printed).blocks))]


@pytest.mark.parametrize(
    ("said", "printed"),
    [
        ("paid 1,250 pounds in all", "paid 1 250 pounds in all"),
        ("paid 1,250.50 pounds in all", "paid 1.250,50 pounds in all"),
        ("paid 1250 pounds in all", "paid 1,250 pounds in all"),
        ("they were 48 \\(^{1}\\) men in all", "they were 481 men in all"),
        ("in July 1913 he left", "in July I9I3 he left"),
        ("totals were 12 40 in turn", "totals were 40 12 in turn"),
        ("May 1 9 9 3 number", "May 1993 number"),
        ("after the War II. \\(^{2}\\) most left", "after the War II.2 most left"),
    ],
)
def test_the_same_figure_set_another_way_is_no_change(said, printed):
    assert changes(said, printed) == []


def test_any_one_digit_of_any_figure_is_caught_wherever_it_stands():
    chance = random.Random(0)
    shapes = ["{}", "{}", "£{},", "({})", "{}th", "No.{}", "{}.25", "{}%"]
    for _ in range(300):
        words = chance.sample(SECOND.split(), chance.choice([0, 1, 5, 20]))
        digits = str(chance.randrange(10 ** chance.randint(1, 6)))
        at = chance.randrange(len(digits))
        changed = digits[:at] + chance.choice("0123456789".replace(digits[at], "")) + digits[at + 1 :]
        place, shape = chance.randint(0, len(words)), chance.choice(shapes)
        said, printed = (" ".join([*words[:place], shape.format(n), *words[place:]]) for n in (changed, digits))
        assert changes(said, printed) == [(shape.format(changed), shape.format(digits))], said
