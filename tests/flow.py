"""The parts of a run in one process: Ray's part is played by plain calls."""

import asyncio
import functools
import pickle

from pipelines.flow.run_tracker import RunTracker
from pipelines.indexing.embed_and_seal import Indexer
from pipelines.storage.storage import Storage


class InProcessIndexer:
    def __init__(self, folder):
        self._indexer, self.sent = Indexer(Storage(folder)), []

    async def index(self, tasks):
        self.sent.append(pickle.dumps(tasks))
        return await asyncio.to_thread(self._indexer.index, pickle.loads(self.sent[-1]))


async def begin(work, name, found, options):
    run = RunTracker(work, name, found, options)
    await run.begin(found)
    return run


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def in_event_loop(test):
    """For an `async def` test."""

    @functools.wraps(test)
    def played(*arguments, **named):
        return asyncio.run(asyncio.wait_for(test(*arguments, **named), 120))

    return played
