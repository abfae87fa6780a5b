import asyncio

from cluster.settings import load_settings
from jobs.benchmarks.paper import prose, write_scan, write_typed
from jobs.running.request import make_request
from pipelines.flow.memory_tracker import InMemoryTracker
from pipelines.flow.tracker import JobOptions
from pipelines.model.reading import Reading
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.results import lane_entry
from pipelines.pages.shards import shards_of
from pipelines.pages.steps import Steps
from pipelines.store.events import Entry, Opened, Routed
from tests.corpora import content_of


def test_reading_lasts_until_the_last_file_is_opened_and_its_last_page_read(tmp_path):
    write_typed(tmp_path / "a.pdf", prose(0, 9))
    settings, tracker = load_settings(), InMemoryTracker(most_pages=9)
    (found,), steps = make_request([str(tmp_path)], settings).found, Steps(settings, ("text",))

    async def stages():
        await tracker.begin("job", [found], JobOptions(PendingWork(("text",)), {}, settings.lanes.candidate))
        yield tracker.is_reading
        await tracker.commit([Entry(Opened(found.source.key, steps.inspect(found)))])
        inspection, states = await tracker.enrol("job", found)
        yield tracker.is_reading
        await tracker.commit(steps.survey(next(shards_of(found, inspection, [1], 1)), [states[1]]))
        yield tracker.is_reading

    async def seen():
        return [stage async for stage in stages()]

    assert asyncio.run(seen()) == [True, True, False]


async def surveyed_scan(folder, pages, ocr_allowance):
    """A job with OCR and a model, whose one document waits for OCR in shards of two pages."""
    write_scan(folder / "a.pdf", ["Coal."] * pages)
    settings, tracker, lanes = load_settings(), InMemoryTracker(pages), ("text", "ocr", "standard")
    (found,), steps = make_request([str(folder)], settings).found, Steps(settings, lanes)
    apps = {"ocr": "ocr-app", "standard": "model-app"}
    await tracker.begin("job", [found], JobOptions(PendingWork(lanes), apps, settings.lanes.candidate, ocr_allowance))
    await tracker.commit([Entry(Opened(found.source.key, steps.inspect(found)))])
    inspection, states = await tracker.enrol("job", found)
    shards = list(shards_of(found, inspection, list(states), 2))
    for shard in shards:
        await tracker.commit(steps.survey(shard, [states[page] for page in shard.pages]))
    await tracker.add_scans("job", shards)
    return tracker, inspection.doc_id


def test_a_model_scales_up_for_the_scans_that_ocr_is_far_from_reaching_until_it_gives_way(tmp_path):
    async def scene():
        tracker, _ = await surveyed_scan(tmp_path, pages=7, ocr_allowance=4)
        assert await tracker.backlog() == {"ocr-app": 7, "model-app": 3}
        assert (await tracker.news("job", "reader")).ocr_overflow == 3
        for _ in range(2):
            await tracker.give_up_lane("job", "standard", "It broke.")
        assert await tracker.backlog() == {"ocr-app": 7}
        assert (await tracker.news("job", "reader")).lanes == ("text", "ocr")
        assert (await tracker.progress("job")).notices == ("It broke.",)

    asyncio.run(scene())


def test_scans_are_handed_out_for_reading_ahead_once_and_only_while_they_wait_for_ocr(tmp_path):
    async def scene():
        tracker, doc_id = await surveyed_scan(tmp_path, pages=7, ocr_allowance=4)
        states = await tracker.waiting(doc_id, [1, 2, 3])
        await tracker.commit([Entry(Routed(doc_id, page, state.route, "standard")) for page, state in states.items()])
        return [[list(states) for _, states in await tracker.take_scans("job", 2)] for _ in range(3)]

    assert asyncio.run(scene()) == [[[4], [5, 6]], [[7]], []]


async def second_job(tracker, folder, lanes):
    """Takes the same document as far as its survey."""
    settings = load_settings()
    (found,), apps = make_request([str(folder)], settings).found, {lane: "app" for lane in lanes if lane != "text"}
    await tracker.begin("second", [found], JobOptions(PendingWork(lanes), apps, settings.lanes.candidate))
    inspection, states = await tracker.enrol("second", found)
    (shard,) = shards_of(found, inspection, list(states), 16)
    await tracker.surveyed(Steps(settings, lanes).survey(shard, list(states.values())))


def test_a_job_with_no_lane_for_scans_fails_none_that_another_is_to_read(tmp_path):
    async def scene():
        tracker, doc_id = await surveyed_scan(tmp_path, pages=3, ocr_allowance=9)
        await second_job(tracker, tmp_path, ("text",))
        assert [state.due for state in (await tracker.waiting(doc_id, [1, 2, 3])).values()] == ["ocr"] * 3
        assert (await tracker.progress("job")).coverage.pages_failed == 0
        for job in ("job", "second"):
            await tracker.end(job)
        await second_job(tracker, tmp_path, ("text",))
        assert (await tracker.progress("second")).coverage.pages_failed == 3

    asyncio.run(scene())


def test_a_scan_that_a_job_without_a_model_reads_still_goes_on_to_the_other_jobs_model(tmp_path):
    async def scene():
        tracker, doc_id = await surveyed_scan(tmp_path, pages=2, ocr_allowance=9)
        await second_job(tracker, tmp_path, ("text", "ocr"))
        for page, state in (await tracker.waiting(doc_id, [1, 2])).items():
            reading = Reading(page, "ocr", state.route, content_of("Coal."))
            (after,) = await tracker.advance([lane_entry(doc_id, reading, state, ("ocr",), load_settings().reading)])
            yield after.due
            await tracker.end("job")

    async def seen():
        return [due async for due in scene()]

    assert asyncio.run(seen()) == ["standard", None]
