"""A reader with its real gates, turns and ledger. Ray's part is played by plain calls, and the lanes are scripted."""

import asyncio
from types import SimpleNamespace

import msgspec
import pyarrow as pa
import pytest
from ray.exceptions import RayActorError

from cluster.placement.hardware import Hardware, Node
from cluster.settings import load_settings
from jobs.benchmarks.scripted import scripted_lane
from jobs.running import driver
from jobs.running.models import plan_for
from jobs.running.request import JobRequest
from pipelines.flow import dispatch_stage, dispatcher, gates, survey_stage
from pipelines.flow.memory_tracker import InMemoryTracker
from pipelines.flow.replicas import AppHealth, LaneReply
from pipelines.model.page import PageFacts, Route
from pipelines.model.source import Inspection
from pipelines.pages.results import Rendered
from pipelines.pages.steps import Steps
from pipelines.sources.discover import discover
from pipelines.store.events import Entry, Routed
from tests.corpora import content_of

SCAN, DOCUMENTS = Route("standard", "ocr"), 40


class OneScanEach(Steps, frozen=True):
    """A lane is handed the page's OCR reading in place of its pixels."""

    def inspect(self, found):
        return Inspection(found.source.name, 1, (1,))

    def survey(self, shard, states, enough_s=0):
        return [Entry(Routed(shard.doc_id, 1, SCAN, self.first_lane(SCAN)))]

    def render(self, shard, page, route, lane, ocr=None):
        return Rendered(route, PageFacts(1, 1), False, 0.0), ocr


class Lane:
    def __init__(self, name):
        self.name, self.open, self.given = name, asyncio.Event(), []

    async def remote(self, payload, language):
        self.given.append(payload)
        await self.open.wait()
        return LaneReply(content_of(f"by {self.name}"), 0.0, f"{self.name} is on a core")


@pytest.fixture
def start(tmp_path, monkeypatch):
    async def call(job, step, *arguments):
        return step(*arguments)

    lanes = {"ocr": Lane("ocr"), "standard": Lane("standard")}
    monkeypatch.setattr(dispatcher.serve, "get_app_handle", lanes.get)
    monkeypatch.setattr(dispatcher, "isolated_with_payload", call)
    monkeypatch.setattr(survey_stage, "isolated", call)
    monkeypatch.setattr(dispatch_stage, "lane_health", lambda apps: dict.fromkeys(apps, AppHealth("RUNNING", 1, "")))
    monkeypatch.setattr(dispatch_stage, "POLL_S", 0.01)
    monkeypatch.setattr(dispatch_stage, "LEAST_OPEN_SHARDS", 1)
    monkeypatch.setattr(dispatcher, "RETRY_PAUSE_S", 0.01)
    monkeypatch.setattr(gates, "STARVING_S", 0.05)
    for number in range(DOCUMENTS):
        (tmp_path / f"{number}.pdf").write_bytes(b"%PDF")

    async def started(first=None):
        own = {"use": list(lanes), "ocr": {"first": first}, "standard": scripted_lane("a") | {"pages_in_flight": 2}}
        settings, found, tracker = (
            load_settings(None, {"lanes": own}),
            discover([str(tmp_path)]).found,
            InMemoryTracker(1),
        )
        request, plan = (
            JobRequest((), found, 0, settings, (), OneScanEach),
            plan_for(settings, Hardware((Node(1),), False)),
        )
        job, options = driver.job_of("job", tracker, tracker, request, plan, {lane: lane for lane in lanes})
        await tracker.begin(job.id, found, options)
        shards = [msgspec.msgpack.encode(await survey_stage.Surveyor(job, 1).survey(one)) for one in found]
        reading = asyncio.ensure_future(anext(dispatch_stage.Reader(job, 1)(pa.table({"shards": shards}))))
        return SimpleNamespace(ocr=lanes["ocr"], model=lanes["standard"], tracker=tracker, reading=reading)

    return started


async def until(job, condition):
    async with asyncio.timeout(60):
        while not condition(progress := await job.tracker.progress("job")):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return progress


def test_ocr_makes_the_whole_archive_searchable_while_the_model_has_finished_nothing(start):
    async def scene():
        job = await start(first=True)
        job.ocr.open.set()
        progress = await until(job, lambda progress: progress.coverage.pages_provisional == DOCUMENTS)
        assert (progress.lanes["standard"].waiting, progress.notices) == (DOCUMENTS, ("ocr is on a core",))
        job.model.open.set()
        await job.reading
        assert len(job.ocr.given) == DOCUMENTS
        assert [ocr.blocks[0].text for ocr in job.model.given] == ["by ocr"] * DOCUMENTS

    asyncio.run(scene())


def test_a_model_that_fails_on_every_page_leaves_ocrs_reading_with_one_notice_and_a_later_try(start):
    async def die(payload, language):
        raise RayActorError

    async def scene():
        job = await start(first=True)
        job.model.remote = die
        job.ocr.open.set()
        await job.reading
        return await job.tracker.progress("job"), [job.tracker._state(f"{n}.pdf", 1) for n in range(DOCUMENTS)]

    progress, pages = asyncio.run(scene())
    assert (progress.lanes["ocr"].done, progress.coverage.pages_failed) == (DOCUMENTS, 0)
    assert ["the standard lane died at each try" in notice for notice in progress.notices] == [False, True]
    assert all(page.lane_failed for page in pages)


def test_scans_skip_ocr_that_would_starve_the_model_but_only_those_beyond_its_allowance(start):
    async def scene():
        job = await start()
        job.model.open.set()
        beyond = DOCUMENTS - driver.OCR_ROUNDS_ALLOWED
        await until(job, lambda progress: progress.lanes["standard"].done >= beyond)
        job.ocr.open.set()
        await job.reading
        skipped = job.model.given.count(None)
        assert beyond <= skipped <= beyond + 6  # The count that a reader goes by may be a round or two old.
        assert (len(job.model.given), len(job.ocr.given)) == (DOCUMENTS, DOCUMENTS - skipped)

    asyncio.run(scene())


def test_no_scan_skips_ocr_that_is_told_to_be_first_and_none_meets_it_otherwise(start):
    async def scene(first):
        job = await start(first)
        job.model.open.set()
        await asyncio.wait([job.reading], timeout=60 if not first else 10 * gates.STARVING_S)
        return len(job.model.given)

    assert asyncio.run(scene(first=True)) == 0
    assert asyncio.run(scene(first=False)) == DOCUMENTS
