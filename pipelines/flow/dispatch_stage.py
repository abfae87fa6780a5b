"""The second stage of the dataset: takes each waiting page through its lanes, and commits every result itself.

Passing rows downstream instead would hold a fast page back until the slowest of its batch was read.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Coroutine, Sequence
from itertools import count
from typing import Any

import msgspec
import pyarrow as pa
from ray.exceptions import RayError
from ray.serve.exceptions import RayServeException

from cluster.errors import PeciaError
from pipelines.flow.dispatcher import LaneDispatcher
from pipelines.flow.job import Job
from pipelines.flow.replicas import lane_health
from pipelines.flow.steering import PriorityHint, nearness
from pipelines.flow.survey_stage import SurveyStage
from pipelines.pages.shards import Shard
from pipelines.pages.transitions import model_for_scans
from pipelines.sources.files import DiscoveredSource

# Shards whose pages wait at the gates, at about 3 kB a page. Even with one page each, they must fill every lane.
LEAST_OPEN_SHARDS = 256
OPEN_SHARDS_PER_SLOT = 2
POLL_S = 0.5

log = logging.getLogger(__name__)


class DispatchStage:
    def __init__(self, job: Job, survey_tasks: int) -> None:
        self._job = job
        self._turns = LaneDispatcher(job)
        self._surveyor = SurveyStage(job, survey_tasks)  # For what is needed before the dataset gets there.
        self._open_shards = asyncio.Semaphore(max(LEAST_OPEN_SHARDS, OPEN_SHARDS_PER_SLOT * job.slots // job.readers))
        self._ranks = count(1)
        self._watcher: asyncio.Task[None] | None = None
        self._hurried: set[asyncio.Task[None]] = set()
        self._ahead: set[asyncio.Task[None]] = set()

    async def __call__(self, batch: pa.Table) -> AsyncIterator[pa.Table]:
        self._watcher = self._watcher or asyncio.create_task(self._watch(steered=True))
        sources = [msgspec.msgpack.decode(row, type=list[Shard]) for row in batch["shards"].to_pylist()]
        await asyncio.gather(*(self._read_shard(shard) for shards in sources for shard in shards))
        yield pa.table({"pages": [sum(len(shard.pages) for shard in shards) for shards in sources]})

    async def read_now(self, sources: Sequence[DiscoveredSource], last_page: int) -> None:
        """In the caller's process, with no dataset and so with no time to start. Only for a few pages."""
        try:
            async with asyncio.TaskGroup() as tasks:
                watcher = tasks.create_task(self._watch(steered=False))
                for found in sources:
                    shards = await self._surveyor.survey(found, last_page)
                    await asyncio.gather(*(tasks.create_task(self._read_shard(shard)) for shard in shards))
                watcher.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from errors

    async def _watch(self, steered: bool) -> None:
        while True:
            try:
                news = await self._job.tracker.news(self._job.id, self._turns.name)
                health = await asyncio.to_thread(lane_health, self._job.apps)
                replicas = {pool: one.running for pool, one in health.items()}
                self._turns.gates.follow(replicas, news, urgent=bool(self._hurried), now=time.monotonic())
                if steered:
                    for question in news.questions:
                        _start(self._hurry(question), self._hurried)
                    await self._read_ahead()
            except PeciaError:  # The job has ended, or its driver is about to hear why it must.
                if not steered:
                    raise
            except (RayError, RayServeException):
                log.exception("cannot ask about the lanes")
            await asyncio.sleep(POLL_S)

    async def _read_ahead(self) -> None:
        """Gives OCR scans from beyond the open shards, which stay open until a vision lane has finished them.

        So the whole archive becomes searchable at OCR's pace. The dataset later finds these pages waiting for a model.
        """
        wanted = self._turns.gates.ocr_wanted
        if not wanted or not model_for_scans(self._job.plan.lanes):
            return
        for shard, states in await self._job.tracker.take_scans(self._job.id, wanted):
            rank = next(self._ranks)
            for page, state in states.items():
                _start(self._turns.read(shard, page, state, (rank, page), only="ocr"), self._ahead)

    async def _read_shard(self, shard: Shard) -> None:
        rank = next(self._ranks)
        async with self._open_shards:
            await self._read_pages(shard, rank, ())

    async def _hurry(self, question: PriorityHint) -> None:
        """Beside the dataset, which cannot reorder. When it comes to these pages it finds them read."""
        shards = await self._surveyor.survey(question.found)
        await asyncio.gather(*(self._read_pages(shard, -question.number, question.hits) for shard in shards))

    async def _read_pages(self, shard: Shard, rank: int, hits: Sequence[int]) -> None:
        states = await self._job.tracker.waiting(shard.doc_id, shard.pages)
        await asyncio.gather(
            *(self._turns.read(shard, page, state, (rank, *nearness(page, hits))) for page, state in states.items())
        )


def _start(work: Coroutine[Any, Any, None], running: set[asyncio.Task[None]]) -> None:
    task = asyncio.create_task(work)
    running.add(task)
    task.add_done_callback(running.discard)
