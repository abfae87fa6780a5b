import asyncio

from cluster.settings import load_settings
from jobs.benchmarks.paper import prose, write_scan, write_typed
from jobs.request import make_request
from pipelines.agenda import Agenda
from pipelines.flow.ledger import Terms
from pipelines.flow.parsing import Scratch
from pipelines.reading import Reading
from pipelines.shards import shards_of
from pipelines.steps import Steps
from pipelines.store.events import Entry, Opened, Routed
from pipelines.verdicts import lane_entry
from tests.corpora import content_of


def test_reading_lasts_until_the_last_file_is_opened_and_its_last_page_read(tmp_path):
    write_typed(tmp_path / "a.pdf", prose(0, 9))
    settings, ledger = load_settings(), Scratch(most_pages=9)
    (found,), steps = make_request([str(tmp_path)], settings).found, Steps(settings, ("text",))

    async def stages():
        await ledger.begin("job", [found], Terms(Agenda(("text",)), {}, settings.lanes.candidate))
        yield ledger.is_reading
        await ledger.commit([Entry(Opened(found.source.key, steps.inspect(found)))])
        inspection, states = await ledger.enrol("job", found)
        yield ledger.is_reading
        await ledger.commit(steps.survey(next(shards_of(found, inspection, [1], 1)), [states[1]]))
        yield ledger.is_reading

    async def seen():
        return [stage async for stage in stages()]

    assert asyncio.run(seen()) == [True, True, False]


async def surveyed_scan(folder, pages, ocr_allowance):
    """A job with OCR and a model, whose one document waits for OCR in shards of two pages."""
    write_scan(folder / "a.pdf", ["Coal."] * pages)
    settings, ledger, lanes = load_settings(), Scratch(pages), ("text", "ocr", "standard")
    (found,), steps = make_request([str(folder)], settings).found, Steps(settings, lanes)
    apps = {"ocr": "ocr-app", "standard": "model-app"}
    await ledger.begin("job", [found], Terms(Agenda(lanes), apps, settings.lanes.candidate, ocr_allowance))
    await ledger.commit([Entry(Opened(found.source.key, steps.inspect(found)))])
    inspection, states = await ledger.enrol("job", found)
    shards = list(shards_of(found, inspection, list(states), 2))
    for shard in shards:
        await ledger.commit(steps.survey(shard, [states[page] for page in shard.pages]))
    await ledger.add_scans("job", shards)
    return ledger, inspection.doc_id


def test_a_model_scales_up_for_the_scans_that_ocr_is_far_from_reaching_until_it_gives_way(tmp_path):
    async def scene():
        ledger, _ = await surveyed_scan(tmp_path, pages=7, ocr_allowance=4)
        assert await ledger.backlog() == {"ocr-app": 7, "model-app": 3}
        assert (await ledger.news("job", "reader")).ocr_overflow == 3
        for _ in range(2):
            await ledger.give_up_lane("job", "standard", "It broke.")
        assert await ledger.backlog() == {"ocr-app": 7}
        assert (await ledger.news("job", "reader")).lanes == ("text", "ocr")
        assert (await ledger.progress("job")).notices == ("It broke.",)

    asyncio.run(scene())


def test_scans_are_handed_out_for_reading_ahead_once_and_only_while_they_wait_for_ocr(tmp_path):
    async def scene():
        ledger, doc_id = await surveyed_scan(tmp_path, pages=7, ocr_allowance=4)
        states = await ledger.waiting(doc_id, [1, 2, 3])
        await ledger.commit([Entry(Routed(doc_id, page, state.route, "standard")) for page, state in states.items()])
        return [[list(states) for _, states in await ledger.take_scans("job", 2)] for _ in range(3)]

    assert asyncio.run(scene()) == [[[4], [5, 6]], [[7]], []]


async def second_job(ledger, folder, lanes):
    """Takes the same document as far as its survey."""
    settings = load_settings()
    (found,), apps = make_request([str(folder)], settings).found, {lane: "app" for lane in lanes if lane != "text"}
    await ledger.begin("second", [found], Terms(Agenda(lanes), apps, settings.lanes.candidate))
    inspection, states = await ledger.enrol("second", found)
    (shard,) = shards_of(found, inspection, list(states), 16)
    await ledger.surveyed(Steps(settings, lanes).survey(shard, list(states.values())))


def test_a_job_with_no_lane_for_scans_fails_none_that_another_is_to_read(tmp_path):
    async def scene():
        ledger, doc_id = await surveyed_scan(tmp_path, pages=3, ocr_allowance=9)
        await second_job(ledger, tmp_path, ("text",))
        assert [state.due for state in (await ledger.waiting(doc_id, [1, 2, 3])).values()] == ["ocr"] * 3
        assert (await ledger.progress("job")).coverage.pages_failed == 0
        for job in ("job", "second"):
            await ledger.end(job)
        await second_job(ledger, tmp_path, ("text",))
        assert (await ledger.progress("second")).coverage.pages_failed == 3

    asyncio.run(scene())


def test_a_scan_that_a_job_without_a_model_reads_still_goes_on_to_the_other_jobs_model(tmp_path):
    async def scene():
        ledger, doc_id = await surveyed_scan(tmp_path, pages=2, ocr_allowance=9)
        await second_job(ledger, tmp_path, ("text", "ocr"))
        for page, state in (await ledger.waiting(doc_id, [1, 2])).items():
            reading = Reading(page, "ocr", state.route, content_of("Coal."))
            (after,) = await ledger.advance([lane_entry(doc_id, reading, state, ("ocr",), load_settings().reading)])
            yield after.due
            await ledger.end("job")

    async def seen():
        return [due async for due in scene()]

    assert asyncio.run(seen()) == ["standard", None]
