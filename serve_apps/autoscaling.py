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

from cluster.plan import PoolPlan
from cluster.session import NAMESPACE
from cluster.settings import AutoscalingSettings
from pipelines.flow.directory import actor_names, has_backlog

POLL_S = 0.4
KEEPER_TIMEOUT_S = 10


def backlog_autoscaling(plan: PoolPlan, settings: AutoscalingSettings) -> AutoscalingConfig:
    return AutoscalingConfig(
        min_replicas=0,
        initial_replicas=0,
        max_replicas=plan.max_replicas,
        target_ongoing_requests=plan.pages_in_flight,
        upscale_delay_s=0,
        downscale_delay_s=settings.idle_s,
        look_back_period_s=2,
        metrics_interval_s=0.5,
        policy=AutoscalingPolicy(policy_function=f"{__name__}:{follow_backlog.__name__}"),
    )


def follow_backlog(context: AutoscalingContext) -> tuple[int, dict[str, Any]]:
    """Runs in Serve's control loop, which must never wait. Serve applies the bounds and delays."""
    assert context.config
    backlog = _watcher().backlog[context.app_name or ""]
    return math.ceil(backlog / context.config.target_ongoing_requests), {}


class _Watcher:
    def __init__(self) -> None:
        self.backlog: Counter[str] = Counter()
        threading.Thread(target=self._poll, daemon=True).start()

    def _poll(self) -> None:
        while True:
            try:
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
