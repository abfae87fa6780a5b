"""One page's way through its lanes: wait for a slot, render, read, commit, and go on if the reading is in doubt."""

import asyncio
import logging
import random
from functools import partial
from typing import Any

from msgspec.structs import replace
from ray.exceptions import RayActorError, RayError, RayTaskError
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from cluster.settings import Lane, Pool
from pipelines.flow.app_health import LaneReply, app_handle
from pipelines.flow.batches import Batches
from pipelines.flow.gate import DivertedError, Rank
from pipelines.flow.isolation import CrashError, crash_failure, isolated_with_payload
from pipelines.flow.job import Job
from pipelines.flow.lane_gates import Gates
from pipelines.flow.messages import Claim
from pipelines.model.page import Content
from pipelines.model.reading import Reading, Timings
from pipelines.pages.results import Failed, Rendered, blank_entry, failure_entry, lane_entry
from pipelines.pages.shards import Shard
from pipelines.pages.transitions import AfterDiversion, AfterFailure, LanePolicy, next_lane
from pipelines.runtimes.threads import in_own_thread
from pipelines.storage.errors import DamagedError, OutdatedError
from pipelines.store.events import Attempted, Entry, Routed, trial_entry
from pipelines.store.state import PageState

# A replica that dies takes its other pages with it, so a page gets more tries there than alone in a task.
SPARE_LANE_ATTEMPTS = 2
RETRY_PAUSE_S = 1.0  # For Serve to learn of a death, and for the gate to follow.
LANE_ERRORS = (RayError, RayServeException, TimeoutError)

log = logging.getLogger(__name__)


class LaneDispatcher:
    def __init__(self, job: Job, number: int) -> None:
        self.gates = Gates(job.plan, job.apps, job.dispatchers)
        self._job = job
        self._handles: dict[Pool, asyncio.Future[DeploymentHandle[Any]]] = {}
        self._told: set[str] = set()
        self._claim = Batches(partial(job.tracker.claim, number))
        self._advance = Batches(job.tracker.advance)

    @property
    def _policy(self) -> LanePolicy:
        return LanePolicy(self.gates.lanes, self._job.steps.policy.ocr_first)

    async def read(self, shard: Shard, page: int, state: PageState, rank: Rank, only: Lane | None = None) -> None:
        """Until no lane is due, or another than the `only` one is."""
        limits, faults = self._job.settings.limits, 0
        on_trial = self._on_trial(shard, page)
        while (lane := state.due) in self.gates and only in (None, lane):
            assert lane
            if on_trial and lane == self._job.settings.lanes.candidate.lane:
                on_trial = False
                await self._try_candidate(shard, page, state, rank)
            try:
                state, faults = await self._turn(shard, page, state, lane, rank, may_skip=only is None), 0
                continue
            except DivertedError:
                state = await self._divert(shard, page, state)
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
                    faults, due = 0, next_lane(state, AfterFailure(lane), self._policy)
                    failed = _lane_failure(lane, error)
                    entry = failure_entry(shard.doc_id, page, state, lane, failed, due=due)
                    if due or state.status == "read":  # The page will not be listed as failed.
                        await self._tell_once(_failure_notice(failed), topic=lane)  # Causes vary, as by a request's id.
                await asyncio.sleep(RETRY_PAUSE_S * faults)
            state = await self._advance(entry)

    async def _tell_once(self, notice: str, topic: str) -> None:
        if topic not in self._told:
            self._told.add(topic)
            await self._job.tracker.notify(notice)

    async def _turn(
        self, shard: Shard, page: int, state: PageState, lane: Lane, rank: Rank, may_skip: bool
    ) -> PageState:
        """Returns the page's new state. vLLM's engine dies when it runs out of memory, so a death lowers the load."""
        if lane not in self.gates.lanes:
            raise DivertedError
        async with self.gates[lane].enter(rank, (RayActorError,), may_skip=may_skip and state.bound_for_model):
            # A question or another job may have sent the same page to wait elsewhere too.
            now = await self._claim(Claim(shard.doc_id, page, state))
            entry = await self._read_in(lane, shard, page, state) if now == state else None
        return await self._advance(entry) if entry else now or await self._when_released(shard, page)

    async def _divert(self, shard: Shard, page: int, state: PageState) -> PageState:
        """To the lane that the page wants, if it skips OCR. If its lane has given way, to the best that is left."""
        if (now := await self._claim(Claim(shard.doc_id, page, state))) != state:
            return now or await self._when_released(shard, page)
        assert state.route
        due = next_lane(state, AfterDiversion(), self._policy)
        return await self._advance(Entry(Routed(shard.doc_id, page, state.route, due, after=state.reading)))

    async def _when_released(self, shard: Shard, page: int) -> PageState:
        return await self._job.tracker.when_released(shard.doc_id, page)

    async def _read_in(self, lane: Lane, shard: Shard, page: int, state: PageState) -> Entry:
        rendered, payload = await self._render(lane, shard, page, state)
        if not isinstance(rendered, Rendered):
            return failure_entry(shard.doc_id, page, state, lane, rendered)
        if rendered.blank:
            return blank_entry(shard.doc_id, page, state, rendered)
        if rendered.moved_to:
            return Entry(Routed(shard.doc_id, page, rendered.route, rendered.moved_to, after=state.reading))
        reading = await self._send(lane, lane, shard, page, rendered, payload)
        return lane_entry(shard.doc_id, reading, state, self._policy, self._job.settings.reading)

    async def _render(self, pool: Pool, shard: Shard, page: int, state: PageState) -> tuple[Rendered | Failed, Any]:
        assert state.route
        steps = replace(self._job.steps, lanes=self.gates.lanes)
        ocr = None if pool == "ocr" else await self._ocr_content(shard, page, state)
        return await isolated_with_payload(self._job, steps.render, shard, page, state.route, pool, ocr)

    async def _ocr_content(self, shard: Shard, page: int, state: PageState) -> Content | None:
        """Fetched again rather than kept, since hours and any number of pages may lie between the two turns."""
        if state.ocr_reading is None:
            return None
        try:
            return (await in_own_thread(self._job.readings.reading, shard.doc_id, page, *state.ocr_reading)).content
        except (OutdatedError, DamagedError) as error:  # The page is then checked by its ink alone.
            log.warning("cannot fetch OCR's reading of page %d of %s: %s", page, shard.doc_id, error)
            return None

    async def _send(self, pool: Pool, lane: Lane, shard: Shard, page: int, rendered: Rendered, payload: Any) -> Reading:
        response: Any = (await self._handle(pool)).remote(payload, shard.language)
        try:
            async with asyncio.timeout(self._job.settings.limits.lane_timeout_s):
                reply: LaneReply = await response
        except (TimeoutError, asyncio.CancelledError):
            response.cancel()
            raise
        if reply.notice:
            await self._tell_once(reply.notice, topic=reply.notice)
        timings = Timings(render_s=rendered.render_s, read_s=reply.read_s)
        return Reading(page, lane, rendered.route, reply.content, rendered.facts, timings)

    async def _handle(self, pool: Pool) -> DeploymentHandle[Any]:
        """In a thread, since it asks Serve's controller."""
        if pool not in self._handles:
            self._handles[pool] = in_own_thread(app_handle, self._job.apps[pool])
        try:
            return await asyncio.shield(self._handles[pool])
        except LANE_ERRORS:
            self._handles.pop(pool, None)
            raise

    def _on_trial(self, shard: Shard, page: int) -> bool:
        share = self._job.settings.lanes.candidate.share
        return "candidate" in self.gates and random.Random(f"{shard.doc_id}:{page}").random() < share

    async def _try_candidate(self, shard: Shard, page: int, state: PageState, rank: Rank) -> None:
        """Once only, and whatever goes wrong, the page still gets its own lane."""
        job, lane = self._job, self._job.settings.lanes.candidate.lane
        assert state.route
        try:
            async with self.gates["candidate"].enter(rank):
                rendered, payload = await self._render("candidate", shard, page, state)
                if not isinstance(rendered, Rendered) or rendered.blank:
                    return
                reading = await self._send("candidate", lane, shard, page, rendered, payload)
        except (CrashError, *LANE_ERRORS) as error:
            failed = _lane_failure("candidate", error)
            reading = Reading(page, lane, state.route, error=failed.message, error_code=failed.code)
        await job.tracker.commit([trial_entry(shard.doc_id, replace(reading, candidate=True))])


def _failure_notice(failed: Failed) -> str:
    return f"Some pages have another lane's reading, because {failed.message}; `--upgrade` can reread them."


def _lane_failure(pool: Pool, error: Exception) -> Failed:
    if isinstance(error, TimeoutError):
        return Failed("lane_error", f"the {pool} lane ran past limits.lane_timeout_s")
    if isinstance(error, RayTaskError):
        return Failed("lane_error", f"the {pool} lane raised {type(error.cause).__name__}: {error.cause}")
    return Failed("lane_error", f"a replica of the {pool} lane died at each try; the job's log says why")
