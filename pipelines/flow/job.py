"""What every actor of a job is given."""

import math
from dataclasses import dataclass
from typing import Any

from ray.actor import ActorHandle

from cluster.plan import Plan
from cluster.settings import Pool, Settings
from pipelines.steps import Steps

SLOTS_PER_READER = 256


@dataclass(frozen=True)
class Job:
    id: str
    keeper: ActorHandle[Any]
    plan: Plan
    steps: Steps
    apps: dict[Pool, str]  # The Serve application of each lane that has replicas.

    @property
    def settings(self) -> Settings:
        return self.steps.settings

    @property
    def slots(self) -> int:
        return sum(pool.max_replicas * pool.pages_in_flight for pool in self.plan.served.values())

    @property
    def readers(self) -> int:
        return max(1, math.ceil(self.slots / SLOTS_PER_READER))
