"""Watches a job's lanes, and decides what follows when one cannot start."""

import asyncio

from cluster.errors import PeciaError
from cluster.settings import Pool
from pipelines.flow.job import Job
from pipelines.flow.replicas import lane_health
from pipelines.store.coverage import Progress


async def check_lanes(job: Job, progress: Progress) -> dict[Pool, int]:
    """The replicas that run. A lane that cannot start gives way if nobody asked for it, and else fails the job."""
    health = await asyncio.to_thread(lane_health, job.apps)
    for pool, one in health.items():
        if not one.fault or (pool != "candidate" and not progress.lanes[pool].waiting):
            continue
        if pool == "candidate" or pool not in job.plan.optional:
            raise PeciaError(f"the {pool} lane cannot start: {one.fault}")
        notice = (
            f"The {pool} lane cannot start, so other lanes read its pages; "
            f"`--upgrade` can reread them later. The cause: {one.fault}"
        )
        await job.tracker.give_up_lane(job.id, pool, notice)
    return {pool: one.running for pool, one in health.items()}
