import asyncio

from cluster.settings import load_settings
from jobs.benchmarks.paper import prose, write_typed
from jobs.request import make_request
from pipelines.agenda import Agenda
from pipelines.flow.ledger import Terms
from pipelines.flow.parsing import Scratch
from pipelines.shards import shards_of
from pipelines.steps import Steps
from pipelines.store.events import Entry, Opened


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
