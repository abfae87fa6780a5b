"""How the Serve applications are doing."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ray import serve

from cluster.settings import Pool


class Health(NamedTuple):
    status: str  # As Serve names it.
    running: int
    message: str

    @property
    def fault(self) -> str | None:
        """Why its replicas cannot start."""
        return self.message if not self.running and "failed to start" in self.message else None


ABSENT = Health("NOT_STARTED", 0, "")


def serve_client() -> Any:
    """None unless the cluster runs Serve. Serve has no public call for this."""
    return serve.context._get_global_client(raise_if_no_controller_running=False)


def app_health() -> dict[str, Health]:
    """`serve.status()` says the same, but takes 40 ms of a core to validate every deployment's settings again."""
    client = serve_client()
    applications = client.get_serve_details()["applications"] if client else {}
    return {name: _health(application) for name, application in applications.items()}


def lane_health(apps: Mapping[Pool, str]) -> dict[Pool, Health]:
    health = app_health()
    return {lane: health.get(app, ABSENT) for lane, app in apps.items()}


def running_replicas(app: str) -> int:
    return app_health().get(app, ABSENT).running


def _health(application: Mapping[str, Any]) -> Health:
    deployments = application["deployments"].values()
    running = sum(replica["state"] == "RUNNING" for one in deployments for replica in one["replicas"])
    return Health(application["status"], running, "\n".join(one["message"] for one in deployments))
