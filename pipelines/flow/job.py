"""What every actor of a job is given."""

import math
from dataclasses import dataclass

from cluster.plan import Plan
from cluster.settings import Pool, Settings
from pipelines.flow.ledger import Ledger
from pipelines.steps import Steps

SLOTS_PER_READER = 256


@dataclass(frozen=True)
class Job:
    id: str
    ledger: Ledger
    plan: Plan
    steps: Steps
    apps: dict[Pool, str]  # The Serve application of each lane that has replicas.
    node_only: bool = False  # Its files are on this node alone.

    @property
    def settings(self) -> Settings:
        return self.steps.settings

    @property
    def slots(self) -> int:
        return sum(pool.max_replicas * pool.pages_in_flight for pool in self.plan.served.values())

    @property
    def readers(self) -> int:
        return max(1, math.ceil(self.slots / SLOTS_PER_READER))
