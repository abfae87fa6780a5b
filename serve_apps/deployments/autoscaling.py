"""Scales a lane on its whole backlog. Serve's own policy sees only the few pages that were already sent."""

import logging
import math
import threading
import time
from collections import Counter
from functools import cache
from typing import Any

import ray
from ray.serve.config import AutoscalingConfig, AutoscalingContext, AutoscalingPolicy

from cluster.placement.plan import PoolPlan, claimable_cpus
from cluster.session import NAMESPACE
from cluster.settings import AutoscalingSettings
from pipelines.flow.actor_names import actor_names, has_backlog

POLL_S = 0.4
KEEPER_TIMEOUT_S = 10


def backlog_autoscaling(plan: PoolPlan, settings: AutoscalingSettings) -> AutoscalingConfig:
    policy = follow_backlog_within_cores if plan.cpus else follow_backlog
    return AutoscalingConfig(
        min_replicas=0,
        initial_replicas=0,
        max_replicas=plan.max_replicas,
        target_ongoing_requests=plan.pages_in_flight,
        upscale_delay_s=0,
        downscale_delay_s=settings.idle_s,
        look_back_period_s=2,
        metrics_interval_s=0.5,
        policy=AutoscalingPolicy(policy_function=f"{__name__}:{policy.__name__}"),
    )


def follow_backlog(context: AutoscalingContext) -> tuple[int, dict[str, Any]]:
    """Runs in Serve's control loop, which must never wait. Serve applies the bounds and delays."""
    assert context.config
    backlog = _watcher().backlog[context.app_name or ""]
    return math.ceil(backlog / context.config.target_ongoing_requests), {}


def follow_backlog_within_cores(context: AutoscalingContext) -> tuple[int, dict[str, Any]]:
    """For replicas that each hold a core. With fewer nodes than planned, they would leave none for rendering."""
    wanted, state = follow_backlog(context)
    watcher = _watcher()
    watcher.holding_cores.add(context.app_name or "")
    rivals = sum(watcher.backlog[app] > 0 for app in watcher.holding_cores)
    return min(wanted, max(1, watcher.claimable_cpus // max(1, rivals))), state


class _Watcher:
    def __init__(self) -> None:
        self.backlog: Counter[str] = Counter()
        self.holding_cores: set[str] = set()  # Applications. Jobs with other settings have their own.
        self.claimable_cpus = 0  # On the nodes that are up.
        threading.Thread(target=self._poll, daemon=True).start()

    def _poll(self) -> None:
        while True:
            try:
                if self.holding_cores:
                    nodes = (node["Resources"] for node in ray.nodes() if node["Alive"])
                    self.claimable_cpus = claimable_cpus(int(node.get("CPU", 0)) for node in nodes)
                # The keeper of each corpus, and the service's scheduler for its warm lanes and its parsing.
                keepers = [ray.get_actor(name, NAMESPACE) for name in actor_names() if has_backlog(name)]
                backlogs: list[dict[str, int]] = ray.get(
                    [keeper.backlog.remote() for keeper in keepers], timeout=KEEPER_TIMEOUT_S
                )
                self.backlog = sum(map(Counter, backlogs), Counter())
            except (ValueError, ray.exceptions.RayError) as error:  # A keeper that is just ending, or busy.
                logging.getLogger(__name__).info("keeping the last backlog: %r", error)
            time.sleep(POLL_S)


@cache
def _watcher() -> _Watcher:
    return _Watcher()
