"""How the Serve applications are doing, and what a lane's replica replies."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ray import serve
from ray.serve.handle import DeploymentHandle

from cluster import ray_compat
from cluster.errors import last_line
from pipelines.model.page import Content

_GIVEN_UP = re.compile(r"failed to start \d+ times in a row")
_OWN_CLASS = re.compile(r"^(?:cluster|pipelines)\.[\w.]+: ")


class LaneReply(NamedTuple):
    content: Content
    read_s: float
    notice: str | None = None  # What the job's user should know of this replica.


class AppHealth(NamedTuple):
    status: str  # As Serve names it.
    running: int
    message: str

    @property
    def fault(self) -> str | None:
        """Why its replicas cannot start, once all their tries are spent. Before that Serve says "Retrying"."""
        return self.cause if not self.running and _GIVEN_UP.search(self.message) else None

    @property
    def cause(self) -> str:
        """The error at the end of the traceback, without the name of its class if it is one of Pecia's."""
        return _OWN_CLASS.sub("", last_line(self.message))


ABSENT = AppHealth("NOT_STARTED", 0, "")


def app_health() -> dict[str, AppHealth]:
    return {name: _health(application) for name, application in ray_compat.serve_applications().items()}


def app_handle(app: str) -> DeploymentHandle[Any]:
    with ray_compat.SERVE_LOCK:
        return serve.get_app_handle(app)


def health_of(app: str) -> AppHealth:
    return app_health().get(app, ABSENT)


def _health(application: Mapping[str, Any]) -> AppHealth:
    deployments = application["deployments"].values()
    running = sum(replica["state"] == "RUNNING" for one in deployments for replica in one["replicas"])
    return AppHealth(application["status"], running, "\n".join(one["message"] for one in deployments))
