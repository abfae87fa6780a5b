"""A whole run in one process, with its real survey, dispatchers, gates and tracker. The lanes are scripted."""

import asyncio
from types import SimpleNamespace

import pytest
from ray.exceptions import RayActorError

from cluster.errors import PeciaError
from cluster.placement.hardware import Hardware, Node
from cluster.settings import load_settings
from jobs.benchmarks.scripted import scripted_lane
from jobs.running import driver
from jobs.running.models import plan_for
from pipelines.flow import dispatch_stage, dispatcher, lane_gates, run_tracker, survey_stage
from pipelines.flow.app_health import AppHealth, LaneReply
from pipelines.flow.job import OCR_ROUNDS_ALLOWED, Job, job_options
from pipelines.flow.memory_committer import InMemoryCommitter
from pipelines.flow.work_tracker import WorkTracker
from pipelines.model.page import PageFacts, Route
from pipelines.model.source import Inspection
from pipelines.pages.results import Rendered
from pipelines.pages.steps import Steps
from pipelines.pages.transitions import AfterSurvey, next_lane
from pipelines.runtimes.coroutines import Signal
from pipelines.sources.discover import discover
from pipelines.store.events import Entry, Routed
from tests.corpora import content_of
from tests.flow import begin, in_event_loop, until

SCAN, DOCUMENTS = Route("standard", "ocr"), 40


class OneScanEach(Steps, frozen=True):
    """A lane is handed the page's OCR reading in place of its pixels."""

    def inspect(self, found):
        return Inspection(found.source.name, 1, (1,))

    def survey(self, shard, states, enough_s=0):
        return [Entry(Routed(shard.doc_id, 1, SCAN, next_lane(states[0], AfterSurvey(SCAN, "unusable"), self.policy)))]

    def render(self, shard, page, route, lane, ocr=None):
        return Rendered(route, PageFacts(1, 1), False, 0.0), ocr


class Lane:
    def __init__(self, name):
        self.name, self.open, self.given = name, asyncio.Event(), []

    def remote(self, payload, language):
        return asyncio.ensure_future(self.read(payload))

    async def read(self, payload):
        self.given.append(payload)
        await self.open.wait()
        return LaneReply(content_of(f"by {self.name}"), 0.0, f"{self.name} is on a core")


class Monitor:
    def __init__(self):
        self.health, self.changed = dict.fromkeys(("ocr", "standard"), AppHealth("RUNNING", 1, "")), Signal()
        self.backlog = {}

    async def deploy(self, settings, plan):
        return {lane: lane for lane in self.health}

    def set_backlog(self, owner, pages):
        self.backlog = dict(pages)


@pytest.fixture
def start(tmp_path, monkeypatch):
    async def call(job, step, *arguments):
        return step(*arguments)

    async def dispatch_here(job):
        await asyncio.gather(*(dispatch_stage.DispatchStage(job, number).run() for number in range(job.dispatchers)))

    lanes = {"ocr": Lane("ocr"), "standard": Lane("standard")}
    monkeypatch.setattr(dispatcher, "app_handle", lanes.get)
    monkeypatch.setattr(dispatcher, "isolated_with_payload", call)
    monkeypatch.setattr(dispatcher, "RETRY_PAUSE_S", 0.01)
    monkeypatch.setattr(survey_stage, "isolated", call)
    monkeypatch.setattr(driver, "dispatch", dispatch_here)
    monkeypatch.setattr(dispatch_stage, "STARVATION_CHECK_S", 0.01)
    monkeypatch.setattr(dispatch_stage, "LEAST_OPEN_SHARDS", 1)
    monkeypatch.setattr(run_tracker, "PROGRESS_EVERY_S", 0.01)
    monkeypatch.setattr(lane_gates, "STARVING_S", 0.05)
    for number in range(DOCUMENTS):
        (tmp_path / f"{number}.pdf").write_bytes(b"%PDF")

    async def started(first=None, dispatchers=1, use=("ocr", "standard"), quality="best"):
        own = {"use": use, "ocr": {"first": first}, "standard": scripted_lane("a") | {"pages_in_flight": 2}}
        settings = load_settings(None, {"lanes": own, "reading": {"quality": quality}})
        found = discover([str(tmp_path)]).found
        plan, committer = plan_for(settings, Hardware((Node(1),), False)), InMemoryCommitter(1)
        steps = OneScanEach(settings, plan.lanes)
        options = job_options(plan, steps)._replace(dispatchers=dispatchers)
        job = Job("job", await begin(WorkTracker(committer), "run", found, options), committer, plan, steps, options)
        run = SimpleNamespace(ocr=lanes["ocr"], model=lanes["standard"], monitor=Monitor(), committer=committer)
        run.progress = await job.tracker.next_progress(None)
        driving = driver.Driver(job, run.monitor, lambda report: setattr(run, "progress", report.progress), dict)
        run.reading = asyncio.create_task(driving.run(lambda: survey_stage.SurveyStage(job, 1).run(found)))
        return run

    return started


@pytest.mark.parametrize("dispatchers", [1, 3])
@in_event_loop
async def test_ocr_makes_the_whole_archive_searchable_while_the_model_has_finished_nothing(start, dispatchers):
    run = await start(first=True, dispatchers=dispatchers)
    run.ocr.open.set()
    await until(lambda: run.progress.coverage.pages_provisional == DOCUMENTS)
    assert (run.monitor.backlog, run.progress.notices) == ({"ocr": 0, "standard": DOCUMENTS}, ("ocr is on a core",))
    run.model.open.set()
    await run.reading
    assert (len(run.ocr.given), run.monitor.backlog) == (DOCUMENTS, {})
    assert [ocr.blocks[0].text for ocr in run.model.given] == ["by ocr"] * DOCUMENTS


@in_event_loop
async def test_plain_prose_that_ocr_is_sure_of_never_reaches_the_model(start):
    run = await start(first=True, quality="balanced")
    run.ocr.open.set()
    await run.reading
    assert (run.model.given, run.progress.lanes["ocr"].sure_prose) == ([], DOCUMENTS)
    assert run.progress.coverage.pages_provisional == 0


@in_event_loop
async def test_a_model_that_fails_on_every_page_leaves_ocrs_reading_with_one_notice_and_a_later_try(start):
    async def die(payload):
        raise RayActorError

    run = await start(first=True)
    run.model.read = die
    run.ocr.open.set()
    await run.reading
    assert (run.progress.lanes["ocr"].done, run.progress.coverage.pages_failed) == (DOCUMENTS, 0)
    assert ["the standard lane died at each try" in notice for notice in run.progress.notices] == [False, True]
    assert all(document.pages[0].lane_failed for document in (await run.committer.catalogue()).documents.values())


@in_event_loop
async def test_scans_skip_ocr_that_would_starve_the_model_but_only_those_beyond_its_allowance(start):
    run, beyond = await start(), DOCUMENTS - OCR_ROUNDS_ALLOWED
    await until(lambda: run.monitor.backlog.get("standard"))  # Its replicas start for those scans.
    run.model.open.set()
    await until(lambda: run.progress.lanes["standard"].done >= beyond)
    run.ocr.open.set()
    await run.reading
    skipped = run.model.given.count(None)
    assert beyond <= skipped <= beyond + 6  # The count that a dispatcher goes by may be a round or two old.
    assert (len(run.model.given), len(run.ocr.given)) == (DOCUMENTS, DOCUMENTS - skipped)


@pytest.mark.parametrize(("first", "read_by_model"), [(True, 0), (False, DOCUMENTS)])
@in_event_loop
async def test_no_scan_skips_ocr_that_is_told_to_be_first_and_none_meets_it_otherwise(start, first, read_by_model):
    run = await start(first)
    run.model.open.set()
    await asyncio.wait([run.reading], timeout=10 * lane_gates.STARVING_S if first else 60)
    assert len(run.model.given) == read_by_model


@in_event_loop
async def test_a_lane_that_was_asked_for_and_cannot_start_fails_the_job_with_the_cause(start):
    run = await start(first=False)
    await until(lambda: run.monitor.backlog.get("standard"))  # Only then does a real monitor ask about it.
    run.monitor.health["standard"] = AppHealth("UNHEALTHY", 0, "failed to start 3 times in a row\nno room on the card")
    run.monitor.changed.notify()
    with pytest.raises(PeciaError, match="the standard lane cannot start: no room on the card"):
        await run.reading
    assert run.monitor.backlog == {}
