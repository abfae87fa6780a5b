"""The second stage of the dataset: takes each waiting page through its lanes, and commits every result itself.

Passing rows downstream instead would hold a fast page back until the slowest of its batch was read.
"""

import asyncio
import logging
import math
from collections.abc import AsyncIterator
from itertools import count

import msgspec
import pyarrow as pa
from ray import serve
from ray.exceptions import RayError, RayTaskError
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from cluster.settings import Lane
from pipelines.flow.gate import Gate
from pipelines.flow.isolation import CrashError, crash_failure, isolated_with_payload
from pipelines.flow.job import Job
from pipelines.flow.replicas import lane_health
from pipelines.reading import Reading, Timings
from pipelines.routing.lanes import lane_for, outranks
from pipelines.shards import Shard
from pipelines.store.events import Attempted, Entry, Routed
from pipelines.store.state import PageState
from pipelines.verdicts import Failed, Rendered, blank_entry, failure_entry, lane_after, lane_entry

# Pages rendered ahead, for each slot of a replica, so that a freed slot does not wait for a render.
LOOK_AHEAD = 0.5
OPEN_SHARDS = 256  # Whose pages wait at the gates, at about 3 kB each.
REPLICA_POLL_S = 0.5
# A replica that dies takes its other pages with it, so a page gets more tries there than alone in a task.
SPARE_LANE_ATTEMPTS = 2

log = logging.getLogger(__name__)


class Reader:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._handles: dict[Lane, DeploymentHandle] = {
            lane: serve.get_app_handle(app) for lane, app in job.apps.items()
        }
        self._gates = {lane: Gate() for lane in job.apps}
        self._open_shards = asyncio.Semaphore(OPEN_SHARDS)
        self._ranks = count()
        self._watcher: asyncio.Task[None] | None = None

    async def __call__(self, batch: pa.Table) -> AsyncIterator[pa.Table]:
        self._watcher = self._watcher or asyncio.create_task(self._follow_replicas())
        shards = [msgspec.msgpack.decode(row, type=Shard) for row in batch["shard"].to_pylist()]
        await asyncio.gather(*map(self._read_shard, shards))
        yield pa.table({"doc_id": [shard.doc_id for shard in shards], "pages": [len(shard.pages) for shard in shards]})

    async def _follow_replicas(self) -> None:
        """A lane with no replica is sent nothing: Serve would skip the policy and start them one at a time."""
        while True:
            try:
                for lane, health in (await asyncio.to_thread(lane_health, self._job.apps)).items():
                    slots = health.running * self._job.plan.served[lane].pages_in_flight
                    self._gates[lane].resize(math.ceil(slots * (1 + LOOK_AHEAD)))
            except (RayError, RayServeException):
                log.exception("cannot ask Serve about the lanes")
            await asyncio.sleep(REPLICA_POLL_S)

    async def _read_shard(self, shard: Shard) -> None:
        rank = next(self._ranks)
        async with self._open_shards:
            states = await self._job.keeper.waiting.remote(shard.doc_id, shard.pages)
            await asyncio.gather(*(self._read_page(shard, page, state, rank) for page, state in states.items()))

    async def _read_page(self, shard: Shard, page: int, state: PageState, rank: int) -> None:
        keeper, limits, faults = self._job.keeper, self._job.settings.limits, 0
        while (lane := state.due) in self._gates:
            assert lane
            try:
                async with self._gates[lane].enter(rank):
                    entry = await self._take_turn(shard, page, state, lane)
                faults = 0
            except CrashError:
                faults += 1
                entry = Entry(Attempted(shard.doc_id, page))
                if faults >= limits.attempts:
                    entry = failure_entry(shard.doc_id, page, state, lane, crash_failure(limits))
            except (RayError, RayServeException, TimeoutError) as error:
                log.warning("the %s lane failed on page %d of %s: %r", lane, page, shard.doc_id, error)
                faults += 1
                entry = Entry(Attempted(shard.doc_id, page))
                if faults >= limits.attempts + SPARE_LANE_ATTEMPTS:
                    faults, due = 0, lane_after(lane, state, self._job.plan.lanes)
                    entry = failure_entry(shard.doc_id, page, state, lane, _lane_failure(lane, error), due=due)
            state = await keeper.advance.remote(entry)

    async def _take_turn(self, shard: Shard, page: int, state: PageState, lane: Lane) -> Entry:
        job = self._job
        assert state.route
        rendered, payload = await isolated_with_payload(job.steps.render, shard, page, state.route, lane)
        if not isinstance(rendered, Rendered):
            return failure_entry(shard.doc_id, page, state, lane, rendered)
        if rendered.blank:
            return blank_entry(shard.doc_id, page, state, rendered)
        if rendered.route != state.route and outranks(better := lane_for(rendered.route, job.plan.lanes), lane):
            return Entry(Routed(shard.doc_id, page, rendered.route, better, after=state.reading))
        response = self._handles[lane].remote(payload, shard.language)
        try:
            content, read_s = await asyncio.wait_for(response, job.settings.limits.lane_timeout_s)
        except TimeoutError:
            response.cancel()
            raise
        timings = Timings(render_s=rendered.render_s, read_s=read_s)
        reading = Reading(page, lane, rendered.route, content, rendered.facts, timings)
        return lane_entry(shard.doc_id, reading, state, job.plan.lanes, job.settings.reading.low_confidence)


def _lane_failure(lane: Lane, error: Exception) -> Failed:
    if isinstance(error, TimeoutError):
        return Failed("lane_error", f"the {lane} lane ran past limits.lane_timeout_s")
    if isinstance(error, RayTaskError):
        return Failed("lane_error", f"the {lane} lane raised {type(error.cause).__name__}: {error.cause}")
    return Failed("lane_error", f"a replica of the {lane} lane died each time that it had this page")
