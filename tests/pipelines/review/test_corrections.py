import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cluster.errors import UsageError
from pipelines.layout.boxes import map_boxes, turn_back
from pipelines.layout.geometry import holds, union
from pipelines.layout.writing import join_lines
from pipelines.model.page import Block, Line, Word
from pipelines.readers.vision.formats.tables import Cell, table_block
from pipelines.review.corrections import Edit, edited
from pipelines.search.locate import boxes_of


def typed(*lines, kind="paragraph") -> Block:
    """As from a typewriter: a hundredth of the page for each character. `_` is ink that was not read."""
    printed = []
    for row, text in enumerate(lines):
        top, left, words = 0.1 + 0.03 * row, 0.1, []
        for word in text.split(" "):
            if word.strip("_"):
                words.append(Word(word, (left, top, left + 0.01 * len(word), top + 0.02), 0.5))
            left += 0.01 * (len(word) + 1)
        if words:
            printed.append(Line(" ".join(word.text for word in words), union(w.box for w in words), tuple(words)))
    text = join_lines(line.text for line in printed)
    return Block(kind, text, union(line.box for line in printed), 0.5, tuple(printed))


def words_of(block) -> dict[str, Word]:
    return {word.text: word for line in block.lines for word in line.words}


def corrected(block, text, rotation=0) -> Block:
    (new,) = edited([block], [Edit(0, text=text)], rotation)
    return new


def test_a_changed_word_takes_the_old_ones_box_and_the_rest_are_untouched():
    old = typed("the fog bcll was", "rung by hand")
    new = corrected(old, "the fog bell was rung by hand")
    before, after = words_of(old), words_of(new)
    assert after.pop("bell") == Word("bell", pytest.approx(before.pop("bcll").box), 1.0)
    assert after == before
    assert [line.text for line in new.lines] == ["the fog bell was", "rung by hand"]


@pytest.mark.parametrize(
    ("read", "printed"),
    [
        (["the fogbell was"], ["the fog bell was"]),
        (["the fo g bell"], ["the fog bell"]),
        (["the ___ bell"], ["the fog bell"]),
        (["the fog ____", "was rung by hand"], ["the fog bell", "was rung by hand"]),
        (["the fog bell was", "____ by hand"], ["the fog bell was", "rung by hand"]),
        (["___ fog bell"], ["the fog bell"]),
        (["the fog bell", "___ ____ __", "hand all day"], ["the fog bell", "was rung by", "hand all day"]),
        (["the fog xxxxxxxx", "yyyyyyy hand"], ["the fog bell was", "rung by hand"]),
    ],
)
def test_new_words_go_where_they_are_printed(read, printed):
    truth = typed(*printed)
    new = corrected(typed(*read), truth.text)
    assert [line.text for line in new.lines] == printed
    for text, word in words_of(new).items():
        assert holds(words_of(truth)[text].box, word.box), text


@pytest.mark.parametrize("spelling", ["breakwater", "break-water"])
def test_a_word_broken_over_two_lines_keeps_both_parts(spelling):
    old = typed("the old break-", "water was mcnded")
    new = corrected(old, f"the old {spelling} was mended")
    assert [line.text for line in new.lines] == ["the old break-", "water was mended"]
    assert boxes_of("breakwater", [new]) == boxes_of("breakwater", [old])


@pytest.mark.parametrize(
    ("read", "text", "printed"),
    [
        (["the old brcak-", "watcr was"], "the old breakwater was", ["the old break-", "water was"]),
        (["the old brk-", "water was"], "the old breakwater was", ["the old break-", "water was"]),
        (["the oldbrcak-", "water was"], "the old breakwater was", ["the old break-", "water was"]),
        (["the old brcak-", "water was"], "the old break-water was", ["the old break-", "water was"]),
        (["the old sea-", "wall was"], "the old sea wall was", ["the old sea", "wall was"]),
    ],
)
def test_a_corrected_word_that_is_broken_over_two_lines_has_both_boxes(read, text, printed):
    old = typed(*read)
    new = corrected(old, text)
    assert [line.text for line in new.lines] == printed
    assert [line.box for line in new.lines] == [pytest.approx(line.box) for line in old.lines]


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_turned_page_is_corrected_along_its_lines(rotation):
    def turned(block):
        return map_boxes([block], lambda box: turn_back(box, rotation))[0]

    new, truth = corrected(turned(typed("a fogbell rang")), "a fog bell rang", rotation), turned(typed("a fog bell"))
    assert all(holds(word.box, words_of(new)[text].box) for text, word in words_of(truth).items())


def test_right_to_left_words_are_placed_from_the_right():
    (old,) = map_boxes([typed("שלוםעולם טוב")], lambda box: (1 - box[2], box[1], 1 - box[0], box[3]))
    words = words_of(corrected(old, "שלום עולם טוב"))
    assert words["שלום"].box[0] > words["עולם"].box[0] > words["טוב"].box[0]


def test_a_script_without_spaces_is_corrected_by_the_character():
    new = corrected(typed("灯台の霧鍾"), "灯台の霧鐘")
    assert new.lines[0].text == "灯台の霧鐘"
    assert words_of(new)["鐘"].box == pytest.approx((0.14, 0.1, 0.15, 0.12))


def test_a_cell_is_corrected_in_its_place_and_spans_stay():
    rows = [[Cell("Cargo", True, colspan=2)], [Cell("Coal"), Cell("8,I20")], [Cell("Salt"), Cell("")]]
    printed = typed("Cargo", "Coal     8,I20", "Salt")
    old = replace(table_block(rows, printed.box), lines=printed.lines)
    assert edited([old], [Edit(0, rows=rows)]) == (old,)
    rows[1][1], rows[2][1] = Cell("8,120"), Cell("<610")
    (new,) = edited([old], [Edit(0, rows=rows)])
    assert '<th colspan="2">Cargo</th>' in new.html and "<td>&lt;610</td>" in new.html
    assert [line.text for line in new.lines] == ["Cargo", "Coal\t8,120", "Salt\t<610"]
    assert words_of(new)["8,120"].box == pytest.approx(words_of(old)["8,I20"].box)


def test_blocks_are_moved_dropped_retyped_and_added():
    figure = Block("figure", "", (0.1, 0.5, 0.9, 0.7))
    blocks = [typed("noise"), typed("A title"), figure, replace(typed("A view", kind="caption"), caption_of=2)]
    edits = [Edit(0, text=" "), Edit(1, "heading"), Edit(text="By\0 hand"), Edit(2), Edit(3)]
    title, added, _, caption = edited(blocks, edits)
    assert (title.type, title.lines, added.text, caption.caption_of) == ("heading", blocks[1].lines, "By hand", 2)
    assert title.box[3] <= added.box[1] < added.box[3] <= figure.box[1]


@pytest.mark.parametrize(
    "edits", [[Edit(1)], [Edit(-1)], [Edit(0), Edit(0)], [Edit(0, box=(0.5, 0, 0.2, 1))], [Edit(0, "list", rows=[])]]
)
def test_edits_that_make_no_sense_are_refused(edits):
    with pytest.raises(UsageError):
        edited([typed("one")], edits)


_WORDS = st.lists(st.sampled_from(["a", "bell", "break-", "water", "霧鐘", "שלום", "1,250", "\n"]), max_size=25)


@settings(max_examples=150, deadline=None)
@given(st.lists(_WORDS.filter(lambda words: words and "\n" not in words), min_size=1, max_size=3), _WORDS)
def test_whatever_is_typed_can_be_found_on_the_page(lines, words):
    old = typed(*(" ".join(line[:10]) for line in lines))
    for new in edited([old], [Edit(0, text=" ".join(words))]):
        placed = [word for line in new.lines for word in line.words]
        assert "".join(word.text for word in placed).replace("-", "") == "".join(new.text.split()).replace("-", "")
        assert all(0 <= word.box[0] < word.box[2] <= 1 and 0 <= word.box[1] < word.box[3] <= 1 for word in placed)
