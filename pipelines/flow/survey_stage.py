"""The first stage: opens each source, commits its text layers, and cuts its other pages into shards for the lanes."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from pipelines.flow.isolation import CrashError, crash_failure, isolated
from pipelines.flow.job import Job
from pipelines.model.source import Inspection
from pipelines.pages.results import failure_entry
from pipelines.pages.shards import Shard, shards_of
from pipelines.runtimes.coroutines import task_group
from pipelines.sources.errors import SourceUnavailableError
from pipelines.sources.files import DiscoveredSource
from pipelines.store.events import Attempted, Entry, Opened, Unreadable
from pipelines.store.state import PageState

COMMIT_EVERY_S = 0.4  # A page that is read waits no longer than this for the rest of its shard.
SHARDS_PER_TASK = 8  # Enough that tasks for one-page files go on while their commits are written.


class SurveyStage:
    def __init__(self, job: Job, cpus: int) -> None:
        self._job = job
        # Few tasks at a time, so that pages being rendered for the lanes do not queue behind the whole archive.
        self._tasks = asyncio.Semaphore(cpus + 1)
        # Results wait here for their commit, so this bounds memory.
        self._shards = asyncio.Semaphore(SHARDS_PER_TASK * (cpus + 1))

    async def run(self, sources: Sequence[DiscoveredSource]) -> None:
        async with task_group() as group:
            for found in sources:
                group.create_task(self._survey_and_hand_on(found))

    async def survey(self, found: DiscoveredSource) -> list[Shard]:
        """Returns the shards of the pages that wait for a lane, with those of the files that are attached to it."""
        tracker = self._job.tracker
        opening = [await self._open(found)] if await tracker.needs_opening(found.source.key) else []
        inspection, states, attached = await tracker.enrol(found, opening)
        async with task_group() as group:
            parts = [group.create_task(self._survey_pages(found, inspection, states))] if inspection else []
            parts += [group.create_task(self.survey(one)) for one in attached]
        return [shard for part in parts for shard in part.result()]

    async def _survey_pages(
        self, found: DiscoveredSource, inspection: Inspection, states: dict[int, PageState]
    ) -> list[Shard]:
        size = self._job.settings.limits.shard_pages
        unsurveyed = [page for page, state in states.items() if state.due == "text" or state.route is None]
        async with task_group() as group:
            for shard in shards_of(found, inspection, unsurveyed, size):
                group.create_task(self._shard(shard, states))
        waiting = await self._job.tracker.waiting(inspection.doc_id, list(states))
        return list(shards_of(found, inspection, list(waiting), size))

    async def _survey_and_hand_on(self, found: DiscoveredSource) -> None:
        if shards := await self.survey(found):
            await self._job.tracker.add_shards(shards)

    async def _open(self, found: DiscoveredSource) -> Entry:
        try:
            async with self._tasks:
                return Entry(Opened(found.source.key, await self._inspect(found)))
        except SourceUnavailableError as error:
            return Entry(Unreadable(found.source.key, str(error), error.code))

    async def _inspect(self, found: DiscoveredSource) -> Inspection:
        limits = self._job.settings.limits
        for _ in range(limits.attempts):
            try:
                return await isolated(self._job, self._job.steps.inspect, found)
            except CrashError:
                continue
        failed = crash_failure(limits)
        try:
            doc_id = await isolated(self._job, self._job.steps.identify, found)
        except CrashError:  # Taking an attached file out of its PDF is parsing too.
            raise SourceUnavailableError(failed.message) from None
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
        await self._job.tracker.commit_survey(entries)
        return len(entries)
