"""The first stage of the dataset: sources in, shards of waiting pages out. Text layers are committed on the way."""

import asyncio
import math
from collections.abc import AsyncIterator

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from pipelines.flow.isolation import CrashError, crash_failure, isolated
from pipelines.flow.job import Job
from pipelines.routing.lanes import model_for_scans
from pipelines.shards import Shard, identify, shards_of
from pipelines.sources.errors import SourceUnavailableError
from pipelines.sources.files import Found
from pipelines.store.events import Attempted, Entry, Inspection, Opened, Unreadable
from pipelines.store.state import PageState
from pipelines.verdicts import failure_entry

COMMIT_EVERY_S = 0.4  # A page that is read waits no longer than this for the rest of its shard.


class Surveyor:
    def __init__(self, job: Job, tasks: int) -> None:
        self._job = job
        # Few tasks at a time, so that pages being rendered for the lanes do not queue behind the whole archive.
        self._tasks = asyncio.Semaphore(tasks)
        # Results wait here for their commit, so this bounds memory.
        self._shards = asyncio.Semaphore(4 * tasks)

    async def __call__(self, batch: pa.Table) -> AsyncIterator[pa.Table]:
        sources = [msgspec.msgpack.decode(row, type=Found) for row in batch["source"].to_pylist()]
        shards = await asyncio.gather(*map(self.survey, sources))
        yield pa.table({"shards": pa.array(map(msgspec.msgpack.encode, shards), pa.binary())})

    async def survey(self, found: Found, last_page: float = math.inf) -> list[Shard]:
        """Returns the shards of the pages that wait for a lane."""
        job, key = self._job, found.source.key
        if await job.ledger.needs_opening(job.id, key):
            try:
                async with self._tasks:
                    event: Opened | Unreadable = Opened(key, await self._inspect(found))
            except SourceUnavailableError as error:
                event = Unreadable(key, str(error), error.code)
            await job.ledger.commit([Entry(event)])
        enrolled = await job.ledger.enrol(job.id, found)
        if enrolled is None:
            return []
        inspection, states = enrolled[0], {page: state for page, state in enrolled[1].items() if page <= last_page}
        size = job.settings.limits.shard_pages
        unsurveyed = [page for page, state in states.items() if state.due == "text" or state.route is None]
        await asyncio.gather(*(self._shard(shard, states) for shard in shards_of(found, inspection, unsurveyed, size)))
        waiting = await job.ledger.waiting(inspection.doc_id, list(states))
        scans = [page for page, state in waiting.items() if state.due == "ocr"]
        if scans and model_for_scans(job.plan.lanes):
            await job.ledger.add_scans(job.id, list(shards_of(found, inspection, scans, size)))
        return list(shards_of(found, inspection, list(waiting), size))

    async def _inspect(self, found: Found) -> Inspection:
        limits = self._job.settings.limits
        for _ in range(limits.attempts):
            try:
                return await isolated(self._job, self._job.steps.inspect, found)
            except CrashError:
                continue
        doc_id, failed = await isolated(self._job, identify, found.files, found.volume), crash_failure(limits)
        return Inspection(doc_id, found.source.size, error=failed.message, error_code=failed.code)

    async def _shard(self, shard: Shard, states: dict[int, PageState]) -> None:
        async with self._shards:
            while len(shard.pages) > 1 and (done := await self._try(shard, states)):
                shard = replace(shard, pages=shard.pages[done:])
            # After a crash nobody knows which page it was, so each gets a task of its own.
            for page in shard.pages:
                await self._survey_alone(replace(shard, pages=(page,)), states)

    async def _survey_alone(self, shard: Shard, states: dict[int, PageState]) -> None:
        (page,), limits, ledger = shard.pages, self._job.settings.limits, self._job.ledger
        for _ in range(max(1, limits.attempts - states[page].attempts)):
            if await self._try(shard, states):
                return
            await ledger.commit([Entry(Attempted(shard.doc_id, page))])
        await ledger.commit([failure_entry(shard.doc_id, page, states[page], "text", crash_failure(limits))])

    async def _try(self, shard: Shard, states: dict[int, PageState]) -> int:
        """How many of its first pages are done. None are, after a crash."""
        try:
            async with self._tasks:
                entries = await isolated(
                    self._job, self._job.steps.survey, shard, [states[page] for page in shard.pages], COMMIT_EVERY_S
                )
        except CrashError:
            return 0
        await self._job.ledger.surveyed(entries)
        return len(entries)
