"""The HTTP API and the web page on Ray Serve, for every corpus that the cluster has open."""

from typing import TYPE_CHECKING

from ray import serve
from ray.serve.api import RunTarget

from cluster import ray_compat
from cluster.placement.plan import Plan
from cluster.settings import Settings
from serve_apps.api.keys import Keys

if TYPE_CHECKING:
    from fastapi import FastAPI

APP_NAME = "pecia-questions"
# Far more than the API admits, since it must see a request to refuse it. Serve's own refusal would be a 503.
REQUESTS_AT_ONCE = 10_000


class ApiIngress:
    def __init__(self, settings: Settings, plan: Plan, keys: Keys, dashboard_url: str | None) -> None:
        from serve_apps.deployments.ray_backend import RayBackend

        self._backend, self._keys = RayBackend(settings, plan, dashboard_url), keys

    def __serve_build_asgi_app__(self) -> "FastAPI":
        from serve_apps.api.app import make_api

        return make_api(self._backend, self._keys)


def api_app(settings: Settings, plan: Plan, keys: Keys, dashboard_url: str | None) -> RunTarget:
    # On a GPU node it would keep that node from ever being removed.
    place = {"resources": ray_compat.ON_THE_HEAD} if settings.autoscaling.elastic else {"num_gpus": plan.search_gpus}
    deployment = serve.deployment(
        serve.ingress()(ApiIngress),
        name="questions",
        num_replicas=settings.serve.replicas,
        ray_actor_options={"num_cpus": 0, **place},
        max_ongoing_requests=REQUESTS_AT_ONCE,
        health_check_period_s=2,
        logging_config={"enable_access_log": False},
    )
    return RunTarget(deployment.bind(settings, plan, keys, dashboard_url), name=APP_NAME, route_prefix="/")
