"""How the lanes' Serve applications are doing."""

from collections.abc import Mapping
from typing import NamedTuple

from ray import serve
from ray.serve.schema import DeploymentStatusOverview

from cluster.settings import Pool


class Health(NamedTuple):
    running: int
    fault: str | None  # Why its replicas cannot start.


def lane_health(apps: Mapping[Pool, str]) -> dict[Pool, Health]:
    applications = serve.status().applications
    health = {}
    for lane, app in apps.items():
        deployment = applications[app].deployments.get(lane) if app in applications else None
        running = _running(deployment) if deployment else 0
        gave_up = deployment is not None and not running and "failed to start" in deployment.message
        health[lane] = Health(running, deployment.message if deployment and gave_up else None)
    return health


def running_replicas(app: str) -> int:
    status = serve.status().applications.get(app)
    return sum(map(_running, status.deployments.values())) if status else 0


def _running(deployment: DeploymentStatusOverview) -> int:
    return sum(n for state, n in deployment.replica_states.items() if state == "RUNNING")
