"""One page's way through its lanes: wait for a slot, render, read, commit, and go on if the reading is in doubt."""

import asyncio
import logging
import math
import random
import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace
from ray import serve
from ray.exceptions import RayActorError, RayError, RayTaskError
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from cluster.settings import Lane, Pool
from pipelines.flow.batches import Batches
from pipelines.flow.gate import Gate, Rank
from pipelines.flow.isolation import CrashError, crash_failure, isolated_with_payload
from pipelines.flow.job import Job
from pipelines.flow.ledger import Claim
from pipelines.flow.replicas import lane_health
from pipelines.reading import Reading, Timings
from pipelines.routing.lanes import lane_for, outranks
from pipelines.shards import Shard
from pipelines.store.events import Attempted, Entry, Routed, trial_entry
from pipelines.store.state import PageState
from pipelines.verdicts import Failed, Rendered, blank_entry, failure_entry, lane_after, lane_entry

# A replica that dies takes its other pages with it, so a page gets more tries there than alone in a task.
SPARE_LANE_ATTEMPTS = 2
RETRY_PAUSE_S = 1.0  # For Serve to learn of a death, and for the gate to follow.
LANE_ERRORS = (RayError, RayServeException, TimeoutError)

log = logging.getLogger(__name__)


class Turns:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._handles: dict[Pool, DeploymentHandle[Any]] = {
            pool: serve.get_app_handle(app) for pool, app in job.apps.items()
        }
        self._gates = {pool: Gate() for pool in job.apps}
        self.name = secrets.token_hex(8)
        self._claim = Batches(partial(job.ledger.claim, job.id, self.name))
        self._advance = Batches(job.ledger.advance)

    async def follow_replicas(self, shares: Mapping[Pool, float], urgent: bool) -> None:
        """A lane with no replica is sent nothing: Serve would skip the policy and start them one at a time.

        What a question waits for gets a slot even when the job's share is none.
        """
        for pool, health in (await asyncio.to_thread(lane_health, self._job.apps)).items():
            held = health.running * self._job.plan.served[pool].pages_held
            share = shares.get(pool, 1)
            # Rounded down, since what finds no slot waits in Serve's router, where nothing keeps it from starving.
            size = math.floor(held * share / self._job.readers)
            self._gates[pool].resize(size or min(held, urgent or share > 0))

    async def read(self, shard: Shard, page: int, state: PageState, rank: Rank) -> None:
        limits, faults = self._job.settings.limits, 0
        if self._on_trial(shard, page, state):
            await self._try_candidate(shard, page, state, rank)
        while (lane := state.due) in self._gates:
            assert lane
            try:
                state, faults = await self._turn(shard, page, state, lane, rank), 0
                continue
            except CrashError:
                faults += 1
                entry = Entry(Attempted(shard.doc_id, page))
                if faults >= limits.attempts:
                    entry = failure_entry(shard.doc_id, page, state, lane, crash_failure(limits))
            except LANE_ERRORS as error:
                log.warning("the %s lane failed on page %d of %s: %r", lane, page, shard.doc_id, error)
                faults += 1
                entry = Entry(Attempted(shard.doc_id, page))
                if faults >= limits.attempts + SPARE_LANE_ATTEMPTS:
                    faults, due = 0, lane_after(lane, state, self._job.plan.lanes)
                    entry = failure_entry(shard.doc_id, page, state, lane, _lane_failure(lane, error), due=due)
                await asyncio.sleep(RETRY_PAUSE_S * faults)
            state = await self._advance(entry)

    async def _turn(self, shard: Shard, page: int, state: PageState, lane: Lane, rank: Rank) -> PageState:
        """Returns the page's new state. vLLM's engine dies when it runs out of memory, so a death lowers the load."""
        async with self._gates[lane].enter(rank, overload=(RayActorError,)):
            # A question or another job may have sent the same page to wait elsewhere too.
            now = await self._claim(Claim(shard.doc_id, page, state))
            entry = await self._read_in(lane, shard, page, state) if now == state else None
        if entry:
            return await self._advance(entry)
        if now is None:
            await asyncio.sleep(RETRY_PAUSE_S)
        return now or state

    async def _read_in(self, lane: Lane, shard: Shard, page: int, state: PageState) -> Entry:
        job = self._job
        assert state.route
        rendered, payload = await isolated_with_payload(job, job.steps.render, shard, page, state.route, lane)
        if not isinstance(rendered, Rendered):
            return failure_entry(shard.doc_id, page, state, lane, rendered)
        if rendered.blank:
            return blank_entry(shard.doc_id, page, state, rendered)
        if rendered.route != state.route and outranks(better := lane_for(rendered.route, job.plan.lanes), lane):
            return Entry(Routed(shard.doc_id, page, rendered.route, better, after=state.reading))
        reading = await self._send(lane, lane, shard, page, rendered, payload)
        return lane_entry(shard.doc_id, reading, state, job.plan.lanes, job.settings.reading.low_confidence)

    async def _send(self, pool: Pool, lane: Lane, shard: Shard, page: int, rendered: Rendered, payload: Any) -> Reading:
        response: Any = self._handles[pool].remote(payload, shard.language)
        try:
            content, read_s = await asyncio.wait_for(response, self._job.settings.limits.lane_timeout_s)
        except TimeoutError:
            response.cancel()
            raise
        timings = Timings(render_s=rendered.render_s, read_s=read_s)
        return Reading(page, lane, rendered.route, content, rendered.facts, timings)

    def _on_trial(self, shard: Shard, page: int, state: PageState) -> bool:
        trial = self._job.settings.lanes.candidate
        due = "candidate" in self._gates and state.due == trial.lane
        return due and random.Random(f"{shard.doc_id}:{page}").random() < trial.share

    async def _try_candidate(self, shard: Shard, page: int, state: PageState, rank: Rank) -> None:
        """Once only, and whatever goes wrong, the page still gets its own lane."""
        job, lane = self._job, self._job.settings.lanes.candidate.lane
        assert state.route
        try:
            async with self._gates["candidate"].enter(rank):
                rendered, payload = await isolated_with_payload(
                    job, job.steps.render, shard, page, state.route, "candidate"
                )
                if not isinstance(rendered, Rendered) or rendered.blank:
                    return
                reading = await self._send("candidate", lane, shard, page, rendered, payload)
        except (CrashError, *LANE_ERRORS) as error:
            failed = _lane_failure("candidate", error)
            reading = Reading(page, lane, state.route, error=failed.message, error_code=failed.code)
        await job.ledger.commit([trial_entry(shard.doc_id, replace(reading, candidate=True))])


def _lane_failure(pool: Pool, error: Exception) -> Failed:
    if isinstance(error, TimeoutError):
        return Failed("lane_error", f"the {pool} lane ran past limits.lane_timeout_s")
    if isinstance(error, RayTaskError):
        return Failed("lane_error", f"the {pool} lane raised {type(error.cause).__name__}: {error.cause}")
    return Failed("lane_error", f"a replica of the {pool} lane died each time that it had this page")
