import pytest

from cluster.settings import LANES
from pipelines.page import Route
from pipelines.reading import Reading
from pipelines.routing.lanes import due_lane, lane_for
from pipelines.store.state import PageState
from pipelines.verdicts import lane_entry
from tests.corpora import content_of

CPU = ("text", "ocr")
SCAN, DENSE_SCAN, DENSE_TYPED = Route("standard", "ocr"), Route("dense", "ocr"), Route("dense", "text")


@pytest.mark.parametrize(
    ("route", "lanes", "lane"),
    [
        (SCAN, LANES, "standard"),
        (SCAN, CPU, "ocr"),
        (SCAN, ("text",), None),
        (DENSE_SCAN, ("text", "ocr", "standard"), "standard"),
        (DENSE_TYPED, CPU, "text"),
        (Route("text", "text"), ("dense",), "dense"),
    ],
)
def test_a_page_takes_the_best_lane_at_hand(route, lanes, lane):
    assert lane_for(route, lanes) == lane


@pytest.mark.parametrize(
    ("page", "upgrade", "due"),
    [
        (PageState(SCAN, status="read", lane="ocr", tried="ocr"), False, None),
        (PageState(SCAN, status="read", lane="ocr", tried="ocr"), True, "standard"),
        (PageState(SCAN, status="read", lane="ocr", tried="standard"), True, None),
        (PageState(SCAN, status="read", lane="ocr", tried="ocr", corrected=True), True, None),
        (PageState(SCAN, status="failed", error_code="crashed"), False, None),
        (PageState(SCAN, status="failed", error_code="lane_error"), False, "text"),
        (PageState(SCAN, status="failed", error_code="lane_error", attempts=12), False, None),
        (PageState(SCAN, status="failed", error_code="no_lane"), False, "standard"),
    ],
)
def test_a_later_job_rereads_only_what_it_must(page, upgrade, due):
    assert due_lane(page, LANES, upgrade) == due


def verdict(lane, confidence, state):
    reading = Reading(1, lane, SCAN, content_of("words", confidence=confidence))
    event = lane_entry("id", reading, state, LANES, low_confidence=0.85).event
    return event.rejected, event.due


def test_a_doubtful_reading_goes_up_the_lanes_then_to_ocr_and_the_best_one_stands():
    after_standard = PageState(SCAN, status="read", lane="standard", tried="standard", confidence=0.5)
    after_dense = PageState(SCAN, status="read", lane="standard", tried="dense", confidence=0.5)
    assert verdict("standard", 0.95, PageState(SCAN)) == (False, None)
    assert verdict("standard", 0.5, PageState(SCAN)) == (False, "dense")
    assert verdict("dense", 0.3, after_standard) == (True, "ocr")
    assert verdict("ocr", 0.7, after_dense) == (False, None)
    assert verdict("ocr", 0.4, after_dense) == (True, None)
