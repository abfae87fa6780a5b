"""The first stage of the dataset: sources in, shards of waiting pages out. Text layers are committed on the way."""

import asyncio
import math
from collections.abc import AsyncIterator

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from pipelines.flow.isolation import CrashError, crash_failure, isolated
from pipelines.flow.job import Job
from pipelines.model.source import Inspection
from pipelines.pages.results import failure_entry
from pipelines.pages.shards import Shard, shards_of
from pipelines.pages.transitions import model_for_scans
from pipelines.sources.errors import SourceUnavailableError
from pipelines.sources.files import DiscoveredSource
from pipelines.sources.local_files import identify
from pipelines.store.events import Attempted, Entry, Opened, Unreadable
from pipelines.store.state import PageState

COMMIT_EVERY_S = 0.4  # A page that is read waits no longer than this for the rest of its shard.


class SurveyStage:
    def __init__(self, job: Job, tasks: int) -> None:
        self._job = job
        # Few tasks at a time, so that pages being rendered for the lanes do not queue behind the whole archive.
        self._tasks = asyncio.Semaphore(tasks)
        # Results wait here for their commit, so this bounds memory.
        self._shards = asyncio.Semaphore(4 * tasks)

    async def __call__(self, batch: pa.Table) -> AsyncIterator[pa.Table]:
        sources = [msgspec.msgpack.decode(row, type=DiscoveredSource) for row in batch["source"].to_pylist()]
        shards = await asyncio.gather(*map(self.survey, sources))
        yield pa.table({"shards": pa.array(map(msgspec.msgpack.encode, shards), pa.binary())})

    async def survey(self, found: DiscoveredSource, last_page: float = math.inf) -> list[Shard]:
        """Returns the shards of the pages that wait for a lane."""
        job, key = self._job, found.source.key
        if await job.tracker.needs_opening(job.id, key):
            try:
                async with self._tasks:
                    event: Opened | Unreadable = Opened(key, await self._inspect(found))
            except SourceUnavailableError as error:
                event = Unreadable(key, str(error), error.code)
            await job.tracker.commit([Entry(event)])
        enrolled = await job.tracker.enrol(job.id, found)
        if enrolled is None:
            return []
        inspection, states = enrolled[0], {page: state for page, state in enrolled[1].items() if page <= last_page}
        size = job.settings.limits.shard_pages
        unsurveyed = [page for page, state in states.items() if state.due == "text" or state.route is None]
        await asyncio.gather(*(self._shard(shard, states) for shard in shards_of(found, inspection, unsurveyed, size)))
        waiting = await job.tracker.waiting(inspection.doc_id, list(states))
        scans = [page for page, state in waiting.items() if state.due == "ocr"]
        if scans and model_for_scans(job.plan.lanes):
            await job.tracker.add_scans(job.id, list(shards_of(found, inspection, scans, size)))
        return list(shards_of(found, inspection, list(waiting), size))

    async def _inspect(self, found: DiscoveredSource) -> Inspection:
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
        (page,), limits, tracker = shard.pages, self._job.settings.limits, self._job.tracker
        for _ in range(max(1, limits.attempts - states[page].attempts)):
            if await self._try(shard, states):
                return
            await tracker.commit([Entry(Attempted(shard.doc_id, page))])
        await tracker.commit([failure_entry(shard.doc_id, page, states[page], "text", crash_failure(limits))])

    async def _try(self, shard: Shard, states: dict[int, PageState]) -> int:
        """How many of its first pages are done. None are, after a crash."""
        try:
            async with self._tasks:
                entries = await isolated(
                    self._job, self._job.steps.survey, shard, [states[page] for page in shard.pages], COMMIT_EVERY_S
                )
        except CrashError:
            return 0
        await self._job.tracker.surveyed(entries)
        return len(entries)
