import asyncio

import pytest
from msgspec.structs import replace

from cluster.settings import load_settings
from jobs.benchmarks.paper import prose, write_scan, write_typed
from jobs.running.request import make_request
from pipelines.flow import run_tracker
from pipelines.flow.memory_committer import InMemoryCommitter
from pipelines.flow.messages import Capacity, Claim, JobOptions, RunEndedError
from pipelines.flow.work_tracker import WorkTracker
from pipelines.model.reading import Reading
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.results import lane_entry
from pipelines.pages.shards import shards_of
from pipelines.pages.steps import Steps
from pipelines.pages.transitions import LanePolicy
from pipelines.store.events import Attempted, Entry, Opened
from tests.corpora import content_of
from tests.flow import begin, in_event_loop

SETTINGS, ALL = load_settings(), ("text", "ocr", "standard")


class Scene:
    """Runs on one document."""

    def __init__(self, folder, pages=3):
        self.work = WorkTracker(InMemoryCommitter(99))
        write_scan(folder / "a.pdf", ["Coal."] * pages)
        (self.found,) = make_request([str(folder)], SETTINGS).found

    async def surveyed(self, name, lanes=ALL, **options):
        steps = Steps(SETTINGS, lanes)
        run = await begin(self.work, name, [self.found], JobOptions(PendingWork(steps.policy), **options))
        inspection, states, _ = await run.enrol(
            self.found, [Entry(Opened(self.found.source.key, steps.inspect(self.found)))]
        )
        self.doc_id, self.shards = inspection.doc_id, list(shards_of(self.found, inspection, list(states), 1))
        for shard in self.shards:
            await run.commit_survey(steps.survey(shard, [states[page] for page in shard.pages]))
        return run


async def is_waiting(call):
    return not (await asyncio.wait([call], timeout=0.05))[0]


@in_event_loop
async def test_reading_lasts_until_the_last_file_is_opened_and_its_last_page_read(tmp_path):
    write_typed(tmp_path / "a.pdf", prose(0, 9))
    (found,), steps = make_request([str(tmp_path)], SETTINGS).found, Steps(SETTINGS, ("text",))
    work = WorkTracker(InMemoryCommitter(9))
    run = await begin(work, "run", [found], JobOptions(PendingWork(steps.policy)))
    assert work.is_reading
    inspection, states, _ = await run.enrol(found, [Entry(Opened(found.source.key, steps.inspect(found)))])
    assert work.is_reading
    await run.commit_survey(steps.survey(next(shards_of(found, inspection, [1], 1)), [states[1]]))
    assert not work.is_reading


@in_event_loop
async def test_news_waits_for_a_change_and_deals_each_shard_to_one_dispatcher(tmp_path):
    run = await (scene := Scene(tmp_path, pages=5)).surveyed("run", dispatchers=2, ocr_allowance=4)
    known = await run.next_news(0, 0, None)
    assert (known.conditions.ocr_overflow, known.shards, known.no_more_shards) == (1, [], False)
    assert await is_waiting(news := asyncio.create_task(run.next_news(0, 0, known)))
    await run.add_shards(scene.shards)
    assert ((await news).shards, (await run.next_news(1, 0, known)).shards) == (scene.shards[::2], scene.shards[1::2])

    await run.finish_survey()
    await run.set_capacity(Capacity({"ocr": 2}, {}))
    await run.give_up_lane("standard", "It broke.")
    last = await run.next_news(0, 3, known)
    assert (last.no_more_shards, last.conditions[:2]) == (True, (({"ocr": 2}, {}), ("text", "ocr")))
    assert (await run.next_news(0, 0, None)).shards == scene.shards[::2]  # For one that takes a dead one's place.


@in_event_loop
async def test_progress_waits_for_a_change_and_tells_of_the_end_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(run_tracker, "PROGRESS_EVERY_S", 1000)
    run = await Scene(tmp_path).surveyed("run")
    progress = asyncio.create_task(run.next_progress(await run.next_progress(None)))
    for _ in range(2):
        await run.notify("It broke.")
    assert await is_waiting(progress)
    await run.finish_reading()
    assert ((await progress).sealed, (await progress).notices) == (True, ("It broke.",))


@pytest.mark.parametrize("how", ["advances it", "is replaced", "ends"])
@in_event_loop
async def test_a_page_is_in_one_dispatchers_hands_until_that_one_lets_go(tmp_path, how):
    scene = Scene(tmp_path)
    first, second = await scene.surveyed("first"), await scene.surveyed("second")
    claim = Claim(scene.doc_id, 1, (await first.waiting(scene.doc_id, [1]))[1])
    assert (await first.claim(0, [claim]), await second.claim(0, [claim])) == ([claim.known], [None])
    await second.join(0)
    assert await is_waiting(released := asyncio.create_task(second.when_released(scene.doc_id, 1)))
    if how == "advances it":
        await first.advance([Entry(Attempted(scene.doc_id, 1))])
    else:
        await (first.end() if how == "ends" else first.join(0))
    assert await second.claim(0, [claim._replace(known=await released)]) == [await released]


@in_event_loop
async def test_a_run_that_has_ended_commits_nothing_and_its_long_polls_hear_so(tmp_path):
    run = await (scene := Scene(tmp_path)).surveyed("run")
    news = asyncio.create_task(run.next_news(0, 0, await run.next_news(0, 0, None)))
    await run.end()
    for call in (news, run.commit([Entry(Attempted(scene.doc_id, 1))])):
        with pytest.raises(RunEndedError):
            await call
    assert list((await scene.work.committer.catalogue()).counters) == [""]


@in_event_loop
async def test_a_job_with_no_lane_for_scans_fails_none_that_another_is_to_read(tmp_path):
    scene = Scene(tmp_path)
    first, second = await scene.surveyed("first"), await scene.surveyed("second", ("text",))
    assert [state.due for state in (await first.waiting(scene.doc_id, [1, 2, 3])).values()] == ["ocr"] * 3
    assert (await first.next_progress(None)).coverage.pages_failed == 0
    await first.end()
    await second.end()
    alone = await scene.surveyed("third", ("text",))
    assert (await alone.next_progress(None)).coverage.pages_failed == 3


@in_event_loop
async def test_a_scan_that_a_job_without_a_model_reads_still_goes_on_to_the_other_jobs_model(tmp_path):
    scene, due = Scene(tmp_path, pages=2), []
    first, second = await scene.surveyed("first"), await scene.surveyed("second", ("text", "ocr"))
    for page, state in (await second.waiting(scene.doc_id, [1, 2])).items():
        reading = Reading(page, "ocr", state.route, replace(content_of("Coal."), confidence=0.9))
        (after,) = await second.advance(
            [lane_entry(scene.doc_id, reading, state, LanePolicy(("ocr",)), SETTINGS.reading)]
        )
        due.append(after.due)
        await first.end()
    assert due == ["standard", None]
