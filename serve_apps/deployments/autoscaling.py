"""Scales a lane on its whole backlog. Serve's own policy sees only the few pages that were already sent."""

import math
from typing import Any

from ray.serve.config import AutoscalingConfig, AutoscalingContext, AutoscalingPolicy

from cluster.placement.plan import PoolPlan
from cluster.settings import AutoscalingSettings
from pipelines.flow import backlog


def backlog_autoscaling(plan: PoolPlan, settings: AutoscalingSettings) -> AutoscalingConfig:
    policy = follow_backlog_within_cores if plan.cpus else follow_backlog
    return AutoscalingConfig(
        min_replicas=0,
        initial_replicas=0,
        max_replicas=plan.max_replicas,
        target_ongoing_requests=plan.pages_in_flight,
        upscale_delay_s=0,
        downscale_delay_s=settings.idle_s,
        policy=AutoscalingPolicy(policy_function=f"{__name__}:{policy.__name__}"),
    )


def follow_backlog(context: AutoscalingContext) -> tuple[int, dict[str, Any]]:
    """Runs in Serve's control loop, which must never wait. Serve applies the bounds and delays."""
    assert context.config
    pages = backlog.current().pages.get(context.app_name or "", 0)
    return math.ceil(pages / context.config.target_ongoing_requests), {}


def follow_backlog_within_cores(context: AutoscalingContext) -> tuple[int, dict[str, Any]]:
    """For replicas that each hold a core. With fewer nodes than planned, they would leave none for rendering."""
    wanted, state = follow_backlog(context)
    pages, cpus = backlog.current()
    backlog.apps_that_hold_cores.add(context.app_name or "")
    rivals = len(backlog.apps_that_hold_cores & pages.keys())
    return min(wanted, max(1, cpus // max(1, rivals))), state
