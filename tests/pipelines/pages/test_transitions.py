import random

import pytest

from cluster.settings import LANES, VISION_LANES, load_settings
from pipelines.model.page import Content, Route
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection, Source
from pipelines.pages.results import Failed, failure_entry, lane_entry
from pipelines.pages.transitions import (
    AfterDiversion,
    AfterFailure,
    AfterRendering,
    AfterSurvey,
    AtJobStart,
    LanePolicy,
    lane_for,
    next_lane,
)
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Listed, Opened, Routed, read_entry
from pipelines.store.state import PageState
from tests.corpora import content_of

CPU = ("text", "ocr")
SCAN, DENSE_SCAN, DENSE_TYPED = Route("standard", "ocr"), Route("dense", "ocr"), Route("dense", "text")


def due_lane(page, lanes, upgrade, ocr_first=False):
    return next_lane(page, AtJobStart(), LanePolicy(lanes, ocr_first, upgrade))


def first_lane(route, lanes, ocr_first):
    return next_lane(PageState(), AfterSurvey(route, "unusable"), LanePolicy(lanes, ocr_first))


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
        (PageState(SCAN, status="read", lane="ocr", tried="ocr", attempts=3), False, "standard"),
        (PageState(SCAN, status="read", lane="ocr", tried="ocr", attempts=12), False, None),
        (PageState(SCAN, status="read", lane="ocr", tried="standard", attempts=1), False, None),
        (PageState(SCAN, "standard", status="blank", lane="ocr"), False, "standard"),
        (PageState(SCAN, status="failed", error_code="crashed"), False, None),
        (PageState(SCAN, status="failed", error_code="lane_error"), False, "text"),
        (PageState(SCAN, status="failed", error_code="lane_error", attempts=12), False, None),
        (PageState(SCAN, status="failed", error_code="no_lane"), False, "standard"),
    ],
)
def test_a_later_job_rereads_only_what_it_must(page, upgrade, due):
    assert due_lane(page, LANES, upgrade) == due


def test_a_scan_starts_with_ocr_only_if_it_is_bound_for_a_model_and_ocr_is_to_be_first():
    assert first_lane(SCAN, LANES, ocr_first=True) == first_lane(DENSE_SCAN, LANES, ocr_first=True) == "ocr"
    assert first_lane(SCAN, LANES, ocr_first=False) == first_lane(SCAN, ("standard",), ocr_first=True) == "standard"
    assert first_lane(DENSE_TYPED, LANES, ocr_first=True) == "dense"
    assert due_lane(PageState(SCAN, status="failed", lane="text", error_code="no_lane"), LANES, False, True) == "ocr"
    assert due_lane(PageState(SCAN, status="read", lane="ocr", tried="ocr"), LANES, True, True) == "standard"


class Journey:
    """One page in a real catalogue, to which anything may happen in each lane."""

    READING = load_settings().reading

    def __init__(self, seed):
        self._chance = chance = random.Random(seed)
        self.policy = LanePolicy(tuple(lane for lane in LANES if chance.random() < 0.7), chance.random() < 0.5)
        self._catalogue, source = Catalogue(), Source("/", "a.pdf", "a.pdf", 1, "stamp")
        self._apply(Listed(source))
        self._apply(Opened(source.key, Inspection("id", 1, (1,))))
        self.lanes_that_read, self._was_rendered = [], False

    @property
    def page(self):
        return self._catalogue.documents["id"].pages[0]

    def survey(self):
        layer = self._chance.choice(["unusable", "sure", "doubtful"] if "text" in self.policy.lanes else ["unusable"])
        typed = [Route("text", "text"), Route("ocr", "ocr"), DENSE_TYPED]
        route = self._chance.choice([SCAN, DENSE_SCAN, Route("ocr", "ocr")] if layer == "unusable" else typed)
        due = next_lane(self.page, AfterSurvey(route, layer), self.policy)
        if layer != "unusable":
            self._apply(read_entry("id", Reading(1, "text", route, content_of("layer")), replaces=0, due=due).event)
        elif due:
            self._apply(Routed("id", 1, route, due))

    def turn(self):
        page, lane = self.page, self.page.due
        happens = self._chance.choice(["sure", "doubtful", "blank", "fails", "is diverted"])
        if not self._was_rendered and self._chance.random() < 0.2:  # Its pixels say the same each time.
            happens = "is dense"
        self._was_rendered = True
        if happens == "is diverted":
            self._route(page.route, next_lane(page, AfterDiversion(), self.policy) if page.bound_for_model else lane)
        elif happens == "is dense":
            route = Route("dense", page.route.fallback)
            self._route(route, next_lane(page, AfterRendering(lane, route), self.policy))
        elif happens == "fails":
            due = next_lane(page, AfterFailure(lane), self.policy)
            self._apply(failure_entry("id", 1, page, lane, Failed("lane_error", "it died"), due=due).event)
        else:
            content = (
                Content() if happens == "blank" else content_of("words", confidence=0.99 if happens == "sure" else 0.3)
            )
            self._apply(lane_entry("id", Reading(1, lane, page.route, content), page, self.policy, self.READING).event)
            self.lanes_that_read.append(lane)

    def _route(self, route, due):
        self._apply(Routed("id", 1, route, due, after=self.page.reading))

    def _apply(self, event):
        self._catalogue.apply(event, 1)


def test_whatever_happens_a_page_waits_only_for_its_jobs_lanes_and_settles_with_no_model_reading_it_twice():
    for seed in range(5000):
        journey = Journey(seed)
        journey.survey()
        for _ in range(60):
            if journey.page.due:
                assert journey.page.due in set(journey.policy.lanes) - {"text"}, seed
                journey.turn()
        assert journey.page.due is None, seed
        assert all(journey.lanes_that_read.count(lane) <= 1 for lane in VISION_LANES), seed
        if journey.page.status in ("read", "blank"):
            assert next_lane(journey.page, AtJobStart(), journey.policy) is None, seed


def test_an_unsure_scan_that_has_a_model_is_never_left_with_ocrs_reading_while_the_model_works():
    for seed in range(300):
        chance = random.Random(seed)
        lanes = ("ocr", *chance.sample(VISION_LANES, chance.randint(1, 2)))
        page = PageState(chance.choice([SCAN, DENSE_SCAN]), "ocr")
        reading = Reading(1, "ocr", page.route, content_of("words", confidence=0.95 * chance.random()))
        assert lane_entry("id", reading, page, LanePolicy(lanes, True), Journey.READING).event.due in VISION_LANES
