"""What every actor of a job is given."""

from dataclasses import dataclass
from typing import Any

from ray.actor import ActorHandle

from cluster.plan import Plan
from cluster.settings import Lane, Settings
from pipelines.steps import Steps


@dataclass(frozen=True)
class Job:
    id: str
    keeper: ActorHandle[Any]
    plan: Plan
    steps: Steps
    apps: dict[Lane, str]  # The Serve application of each lane that has replicas.

    @property
    def settings(self) -> Settings:
        return self.steps.settings
