import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from pipelines.layout.geometry import holds
from pipelines.model.page import Block, Content, Line, Word
from pipelines.readers.vision.align import align
from pipelines.readers.vision.elements import WHOLE_PAGE
from tests import scans
from tests.pdfs import words_of
from tests.pipelines.readers.vision.scripted import INVENTION, PARAGRAPHS, diary, diary_reply, diary_view, read

BOX = (0.0, 0.0, 1.0, 0.9)


def place(column, row):
    return column / 10, row / 10, column / 10 + 0.08, row / 10 + 0.02


def printed(*lines):
    """Each word in a place of its own on a grid."""
    rows = [tuple(Word(word, place(x, y)) for x, word in enumerate(line.split())) for y, line in enumerate(lines)]
    return [Block("paragraph", " ".join(lines), BOX, lines=tuple(Line("", BOX, row) for row in rows))]


def aligned(text, source, kind="paragraph", box=BOX):
    (block,) = align(Content((Block(kind, text, box),)), source).blocks
    assert block.text == text
    return block


def boxes(block):
    return {word.text: word.box for word in words_of([block])}


def test_a_reading_takes_the_layers_lines_and_word_boxes():
    blocks, layer = read(diary_view(), diary_reply()).blocks, diary_view().layer
    assert [line.text for b in blocks for line in b.lines] == [line.text for b in layer for line in b.lines]
    assert [word.box for word in words_of(blocks)] == [word.box for word in words_of(layer)]


def test_a_stored_reading_is_aligned_later_with_real_ocr():
    content = read(diary_view(scanned=True), diary_reply())
    assert not words_of(content.blocks)
    ocr = scans.ocr_reader().read(scans.scan_of(diary().pixels(120)))
    result = align(content, ocr.blocks)
    assert replace(result, blocks=()) == replace(content, blocks=())
    pairs = list(zip(words_of(result.blocks), words_of(diary_view().layer), strict=True))
    assert sum(holds(truth.box, word.box) for word, truth in pairs) >= 0.97 * len(pairs)


def test_misread_split_and_joined_words_find_their_places():
    block = aligned("The modern lighthouse was built in stone", printed("Tbe rnodern light house", "wasbuilt in stone"))
    assert [line.text for line in block.lines] == ["The modern lighthouse", "was built in stone"]
    assert boxes(block)["modern"] == place(1, 0)
    assert boxes(block)["lighthouse"] == (*place(2, 0)[:2], *place(3, 0)[2:])
    assert boxes(block)["was"][2] == pytest.approx(boxes(block)["built"][0])


@pytest.mark.parametrize("word", ["mountain", "moun-tain"])
def test_a_word_broken_over_two_lines_has_both_boxes(word):
    block = aligned(f"They crossed the {word} at night", printed("They crossed the moun-", "tain at night"))
    assert [line.text for line in block.lines] == ["They crossed the moun-", "tain at night"]
    assert [boxes(block)[part] for part in ("moun-", "tain", "at")] == [place(3, 0), place(0, 1), place(1, 1)]


def test_a_word_that_the_source_lacks_goes_between_its_neighbours_with_no_confidence():
    before, word, after = words_of([aligned("seven old ships", printed("seven ships"))])
    assert before.box[2] <= word.box[0] < word.box[2] <= after.box[0]
    assert (before.confidence, word.confidence) == (1, 0)


def test_a_table_has_a_line_for_each_row_whatever_the_sources_order():
    block = aligned("Hull\t75\nLeith\t52", printed("Hull", "Leith", "75", "52"), "table")
    assert [line.text for line in block.lines] == ["Hull\t75", "Leith\t52"]
    assert boxes(block)["75"] == place(0, 2)


def test_equal_rows_keep_their_order():
    block = aligned("Paid 10\nPaid 10\nPaid 10", printed(*["Paid 10"] * 3), "table")
    assert [line.box[1] for line in block.lines] == [0, 0.1, 0.2]


def test_text_without_spaces_is_aligned_by_character():
    block = aligned("今天天气很好。我们去公园", printed("今天天气很好。", "我们去公园"))
    assert [line.text for line in block.lines] == ["今天天气很好。", "我们去公园"]
    assert boxes(block)["我"] == pytest.approx((0, 0.1, 0.016, 0.12))


@pytest.mark.parametrize("box", [WHOLE_PAGE, (0.1, 0.8, 0.5, 0.9)], ids=["missing", "wrong"])
def test_a_block_without_a_usable_box_gets_that_of_its_words(box):
    block = aligned(PARAGRAPHS[1], diary_view().layer, box=box)
    assert block.box == pytest.approx(diary_view().layer[1].box, abs=0.002)


def test_a_block_that_the_source_lacks_is_left_as_it_is():
    assert aligned(INVENTION, diary_view().layer) == aligned(INVENTION, []) == Block("paragraph", INVENTION, BOX)


WORDS = st.lists(st.sampled_from(["the", "tide", "tied", "12", "1", "2", "—", "é", "字典", r"\(x\)", "\n"]), max_size=9)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(WORDS, st.lists(WORDS, max_size=4), st.sampled_from(["paragraph", "table"]))
def test_lines_hold_all_of_a_blocks_text_in_order_or_none_of_it(said, seen, kind):
    block = aligned(" ".join(said), printed(*map(" ".join, seen)), kind)
    assert "".join(word.text for word in words_of([block])) in ("", "".join(block.text.split()))
    assert all(0 <= left <= right <= 1 and top <= bottom for left, top, right, bottom in boxes(block).values())
