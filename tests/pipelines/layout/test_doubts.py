import pytest

from pipelines.layout.doubts import CELLS_IN_DOUBT, ORDER_IN_DOUBT, TABLE_MISSED, layout_doubts
from pipelines.model.page import Block, Line
from tests.pdfs import Pdf, prose

EDGES = (72, 222, 322, 422)
HEADER = ["Port", "Ships", "Tons"]


def page():
    return Pdf().paragraph(72, 120, 460, prose(90))


def crowded():
    return page().table(EDGES, 220, [HEADER, ["Leith", "14 12.5", "23"], ["Hull", "9 7.5", "87"], ["Wick", "3", "5"]])


def caption_alone():
    return page().text(72, 220, "Table 2. Ships by port").paragraph(72, 240, 460, prose(40))


@pytest.mark.parametrize(("make", "doubt"), [(crowded, CELLS_IN_DOUBT), (caption_alone, TABLE_MISSED)])
@pytest.mark.parametrize("rotation", [0, 90])
def test_layout_in_doubt_is_flagged_and_wants_the_dense_lane(make, doubt, rotation):
    pdf = make()
    pdf.page.set_rotation(rotation)
    survey = pdf.survey()
    assert survey.content.confidence < 0.85
    assert doubt in survey.content.doubts
    assert (survey.route.wanted, survey.route.fallback, survey.route.reasons) == ("dense", "text", ("layout in doubt",))


def test_regular_table_raises_no_doubt():
    survey = page().table(EDGES, 220, [HEADER, ["Leith", "14", "10 000"], ["Hull", "9", "12 500"]]).survey()
    assert (survey.content.doubts, survey.route.wanted) == ((), "text")


def table(rows, top=0.2, header=True):
    html = "<table>\n<tr><th>" if header else "<table>\n<tr><td>"
    return Block("table", "\n".join(map("\t".join, rows)), (0.1, top, 0.9, top + 0.1), html=html)


@pytest.mark.parametrize(
    "body",
    [
        [["Leith Hull", "4 May 1910 9 June 1911", "2"], ["Wick", "3 May 1912", "5"]],
        [["", "98", ""], ["Leith", "(54.5)", "2"], ["", "93", ""], ["Hull", "(29.8)", "5"]],
        [["Leith", "Struck by a", "2"], ["Roads", "gale", ""], ["Hull", "Found to be", "5"], ["Docks", "sound", ""]],
    ],
)
def test_rows_that_were_joined_or_broken_are_doubted(body):
    assert layout_doubts([table([HEADER, *body])]) == [CELLS_IN_DOUBT]


def test_headless_table_right_under_another_is_doubted():
    rows = [["Leith", "14", "23"], ["Hull", "9", "87"]]
    assert layout_doubts([table([HEADER, *rows]), table(rows, top=0.32, header=False)]) == [CELLS_IN_DOUBT]
    assert layout_doubts([table([HEADER, *rows]), table([HEADER, *rows], top=0.32)]) == []


@pytest.mark.parametrize(("offset", "doubts"), [(0, [ORDER_IN_DOUBT]), (0.02, [])])
def test_short_blocks_level_with_each_other_put_the_order_in_doubt(offset, doubts):
    def block(left, top):
        box = (left, top, left + 0.3, top + 0.015)
        return Block("paragraph", "Some words", box, lines=(Line("Some words", box, ()),))

    tops = [0.2, 0.25, 0.3, 0.35]
    assert layout_doubts([*(block(0.1, top) for top in tops), *(block(0.5, top + offset) for top in tops)]) == doubts
