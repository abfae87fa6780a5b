"""The stage after the survey: takes each waiting page through its lanes, those that were asked about first."""

import asyncio
import time
from collections.abc import Coroutine, Sequence
from itertools import count
from typing import Any

import ray

from pipelines.flow.actors import on_this_node
from pipelines.flow.dispatcher import LaneDispatcher
from pipelines.flow.job import Job
from pipelines.flow.messages import Conditions
from pipelines.flow.steering import PriorityHint, nearness
from pipelines.flow.survey_stage import SurveyStage
from pipelines.pages.shards import Shard
from pipelines.pages.transitions import model_for_scans
from pipelines.runtimes.coroutines import Signal, task_group

# Shards whose pages wait at the gates, at about 3 kB a page. Even with one page each, they must fill every lane.
LEAST_OPEN_SHARDS = 256
OPEN_SHARDS_PER_SLOT = 2
STARVATION_CHECK_S = 0.5


async def dispatch(job: Job) -> None:
    """Returns when every page is committed. One dispatcher runs in this process, and any others as Ray tasks."""
    others = [
        _dispatch_elsewhere.options(scheduling_strategy=on_this_node()).remote(job, number)
        for number in range(1, job.dispatchers)
    ]
    async with task_group() as group:
        group.create_task(DispatchStage(job, 0).run())
        await asyncio.gather(*others)


@ray.remote(num_cpus=0, max_retries=-1)
def _dispatch_elsewhere(job: Job, number: int) -> None:
    asyncio.run(DispatchStage(job, number).run())


class DispatchStage:
    def __init__(self, job: Job, number: int) -> None:
        self._job, self._number = job, number
        self._dispatcher = LaneDispatcher(job, number)
        self._shards: list[Shard] = []  # All that it has been dealt.
        self._no_more_shards = False
        self._news_came = Signal()
        self._conditions: Conditions | None = None
        self._ranks = count(1)
        self._reading: set[asyncio.Task[None]] = set()
        self._hurried = 0

    async def run(self) -> None:
        await self._job.tracker.join(self._number)
        async with task_group() as self._group:
            helpers = [self._follow_news(), self._read_ahead(), self._check_for_starvation()]
            background = [self._group.create_task(helper) for helper in helpers]
            await self._open_shards_in_turn()
            while self._reading:
                await asyncio.wait(self._reading)
            for task in background:
                task.cancel()

    def _start(self, reading: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = self._group.create_task(reading)
        self._reading.add(task)
        task.add_done_callback(self._reading.discard)
        return task

    async def _follow_news(self) -> None:
        known = None
        while True:
            news = await self._job.tracker.next_news(self._number, len(self._shards), known)
            known = news._replace(shards=[], hints=[])
            self._shards += news.shards
            self._no_more_shards, self._conditions = news.no_more_shards, news.conditions
            for hint in news.hints:
                self._hurried += 1
                self._start(self._hurry(hint))
            self._size_gates()
            self._news_came.notify()

    async def _check_for_starvation(self) -> None:
        """Whether scans may skip OCR depends on the time too."""
        while True:
            await asyncio.sleep(STARVATION_CHECK_S)
            self._size_gates()

    def _size_gates(self) -> None:
        if self._conditions:
            self._dispatcher.gates.follow(self._conditions, urgent=self._hurried > 0, now=time.monotonic())

    async def _shard_at(self, position: int) -> Shard | None:
        """Waits for it. None if there will be none."""
        while position == len(self._shards) and not self._no_more_shards:
            await self._news_came.wait()
        return self._shards[position] if position < len(self._shards) else None

    async def _open_shards_in_turn(self) -> None:
        room = asyncio.Semaphore(
            max(LEAST_OPEN_SHARDS, OPEN_SHARDS_PER_SLOT * self._job.slots // self._job.dispatchers)
        )
        positions = count()
        while shard := await self._shard_at(next(positions)):
            await room.acquire()
            self._start(self._read_shard(shard, next(self._ranks))).add_done_callback(lambda _: room.release())

    async def _read_ahead(self) -> None:
        """Gives OCR scans from beyond the open shards, which stay open until a vision lane has finished them.

        So the whole archive becomes searchable at OCR's pace. These pages later wait for a model with their shards.
        """
        gates, positions = self._dispatcher.gates, count()
        if "ocr" not in gates or not model_for_scans(self._job.plan.lanes):
            return
        while shard := await self._shard_at(next(positions)):
            await gates["ocr"].until_short_of_pages()
            rank = next(self._ranks)
            for page, state in (await self._job.tracker.waiting(shard.doc_id, shard.pages)).items():
                if state.due == "ocr":
                    self._start(self._dispatcher.read(shard, page, state, (rank, page), only="ocr"))
            await asyncio.sleep(0)  # For those pages to reach the gate.

    async def _hurry(self, hint: PriorityHint) -> None:
        """Beside the survey and the shards in their turn, which then find these pages read."""
        try:
            shards = await SurveyStage(self._job, self._job.plan.cpus).survey(hint.found)
            async with task_group() as group:
                for shard in shards:
                    group.create_task(self._read_shard(shard, -hint.number, hint.hits))
        finally:
            self._hurried -= 1

    async def _read_shard(self, shard: Shard, rank: int, hits: Sequence[int] = ()) -> None:
        async with task_group() as group:
            for page, state in (await self._job.tracker.waiting(shard.doc_id, shard.pages)).items():
                group.create_task(self._dispatcher.read(shard, page, state, (rank, *nearness(page, hits))))
