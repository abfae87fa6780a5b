from collections import Counter
from datetime import time

import pytest

from cluster.errors import ConflictError, UsageError
from jobs.service import scheduling_policy
from pipelines.job_records.orders import Order
from pipelines.job_records.records import JobRecord
from pipelines.store.coverage import Progress, coverage_of, lane_statuses
from pipelines.store.state import PageState

NOON = time(12)


def job(name, state="queued", waiting=None, away=None, **order):
    tally = Counter({PageState(due=lane).kind: pages for lane, pages in (waiting or {}).items()})
    progress = Progress(coverage_of(tally), lane_statuses(tally, {}), False, away)
    return JobRecord([], id=name, state=state, order=Order(**order), progress=progress)


def may_run(records, at_once, now=NOON):
    return {name for name, obstacle in scheduling_policy.due(records, now, at_once).items() if obstacle is None}


def test_places_go_by_priority_then_to_those_running_then_by_age():
    records = [job("old"), job("running", "running"), job("new"), job("urgent", priority=1), job("held", "paused")]
    assert may_run(records, 1) == {"urgent"}
    assert may_run(records, 3) == {"urgent", "running", "old"}


def test_a_job_outside_its_hours_or_without_its_sources_holds_no_place():
    records = [job("night", hours="22-6"), job("away", "running", away="gone"), job("next"), job("last")]
    assert may_run(records, 1) == {"away", "next"}
    assert may_run(records, 2, time(5, 59)) == {"away", "night", "next"}


@pytest.mark.parametrize("hours", ["22:00-06:00", "22-6", " 22.00 – 06.00 ", "22:00 to 6"])
def test_hours_as_people_type_them(hours):
    allowed = [hour for hour in range(24) if Order(hours=hours).allows(time(hour))]
    assert allowed == [0, 1, 2, 3, 4, 5, 22, 23]


@pytest.mark.parametrize("hours", ["night", "25-3", "9:70-11", "8-8"])
def test_hours_that_mean_nothing_are_refused(hours):
    with pytest.raises(UsageError, match="22:00-06:00"):
        Order(("a",), hours=hours).check()


def test_a_lane_is_split_between_the_highest_jobs_that_have_pages_for_it():
    apps = {"ocr": "ocr-app", "standard": "standard-app"}
    records = [
        job("a", waiting={"ocr": 5, "standard": 5}),
        job("b", waiting={"ocr": 900, "standard": 900}),
        job("urgent", waiting={"standard": 1}, priority=5),
        job("away", waiting={"ocr": 7}, priority=9, away="gone"),
    ]
    shares, _ = scheduling_policy.shares([(record, apps) for record in records], {})
    assert shares["a"] == shares["b"] == {"ocr": 0.5, "standard": 0}
    assert shares["urgent"]["standard"] == 1


def test_a_parse_gets_as_much_of_a_lane_as_each_of_the_highest_jobs():
    records = [job(name, waiting={"ocr": 9}, priority=priority) for name, priority in [("a", 5), ("b", 5), ("c", 0)]]
    of_jobs, of_parses = scheduling_policy.shares(
        [(record, {"ocr": "busy"}) for record in records], {"busy": 2, "free": 1}
    )
    assert [shares["ocr"] for shares in of_jobs.values()] == [0.25, 0.25, 0]
    assert of_parses == {"busy": 0.25, "free": 1}


def test_an_action_that_does_not_suit_the_state_names_those_that_do():
    assert scheduling_policy.state_after(job("a", "running"), "resume") == "running"
    assert scheduling_policy.state_after(job("a", "failed"), "retry") == "queued"
    with pytest.raises(ConflictError, match="is done, so it takes retry and not pause"):
        scheduling_policy.state_after(job("a", "done"), "pause")
