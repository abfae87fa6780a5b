"""Puts Pecia's applications on Ray Serve, unless they are there already, and says how they are doing."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ray import serve
from ray.serve.api import RunTarget

from cluster import ray_compat
from cluster.errors import PeciaError, UsageError
from cluster.placement.plan import Plan, PoolPlan
from cluster.ports import LOOPBACK, choose_port, is_loopback
from cluster.settings import Pool, ServeSettings, Settings
from jobs.running.preflight import USUAL_PORT
from pipelines.flow.app_health import AppHealth, app_health
from pipelines.runtimes.threads import in_own_thread
from serve_apps.api.keys import Keys
from serve_apps.deployments.answers import APP_NAME as ANSWER_APP_NAME
from serve_apps.deployments.answers import answer_app, is_running
from serve_apps.deployments.api import APP_NAME, api_app
from serve_apps.deployments.lanes import lane_app

ASK_EVERY_S = 0.3
PROXY_TIMEOUT_S = 120


def deploy_lanes(settings: Settings, plan: Plan) -> tuple[dict[Pool, str], dict[str, AppHealth]]:
    """Each lane's application, and how all applications were doing."""
    with ray_compat.SERVE_LOCK:
        _http_options(settings.serve)
        targets = {pool: lane_app(pool, settings, served) for pool, served in plan.served.items()}
        return {pool: target.name for pool, target in targets.items()}, _deploy(list(targets.values()))


def deploy_api(settings: Settings, plan: Plan, keys: Keys, dashboard_url: str | None, anew: bool = False) -> str:
    """Its address. With `anew`, it replaces one that is there."""
    with ray_compat.SERVE_LOCK:
        http = _http_options(settings.serve)
        if anew or APP_NAME not in app_health():
            _check_listener(http, settings.serve, is_service=anew, has_keys=bool(keys))
        answers = [answer_app(settings.answers, plan.answers)] if plan.answers else []
        _deploy([*answers, api_app(settings, plan, keys, dashboard_url)], anew)
    host = LOOPBACK if http.host in ("0.0.0.0", "::") else http.host
    host = f"[{host}]" if ":" in host else host
    return f"{'https' if http.ssl_certfile else 'http'}://{host}:{http.port}"


@contextmanager
def answer_model(settings: Settings, plan: PoolPlan) -> Iterator[None]:
    """It is running inside. One that a service or a job has deployed is shared, and stays."""
    with ray_compat.SERVE_LOCK:
        _http_options(settings.serve)
        _deploy([answer_app(settings.answers, plan)])
    try:
        while not is_running():
            time.sleep(ASK_EVERY_S)
        yield
    finally:
        if APP_NAME not in app_health():
            serve.delete(ANSWER_APP_NAME)


def withdraw_api() -> None:
    """The lanes stay for the next job, and scale to zero."""
    for name in (APP_NAME, ANSWER_APP_NAME):
        serve.delete(name)


async def until_api_is_up() -> None:
    """Serve tells nobody, so it is asked."""
    while not await in_own_thread(_api_is_up):  # noqa: ASYNC110
        await asyncio.sleep(ASK_EVERY_S)
    deadline = time.monotonic() + PROXY_TIMEOUT_S
    while not await in_own_thread(ray_compat.serve_proxy_is_up):
        if time.monotonic() > deadline:
            raise PeciaError(f"Ray Serve's HTTP proxy has not started in {PROXY_TIMEOUT_S} s; is its port free?")
        await asyncio.sleep(ASK_EVERY_S)


def _api_is_up() -> bool:
    app = app_health()[APP_NAME]
    if app.status == "DEPLOY_FAILED":
        raise PeciaError(f"the HTTP API cannot start: {app.cause}")
    return app.status == "RUNNING"


def _deploy(targets: list[RunTarget], anew: bool = False) -> dict[str, AppHealth]:
    health = app_health()
    # Serve never tries again once it has given up, though the cause may have been mended since.
    for name in (target.name for target in targets if target.name in health and health[target.name].fault):
        serve.delete(name)
        del health[name]
    sound = {name for name, app in health.items() if app.status in ("RUNNING", "DEPLOYING", "UNHEALTHY")}
    if missing := [target for target in targets if anew or target.name not in sound]:
        serve.run_many(missing, wait_for_ingress_deployment_creation=True, wait_for_applications_running=False)
    return health


def _check_listener(http: Any, settings: ServeSettings, is_service: bool, has_keys: bool) -> None:
    """A Serve that was running already keeps its host and TLS. A single job puts up with that where it is safe."""
    differs = (http.host, http.ssl_certfile) != (settings.host, settings.tls_certificate)
    is_open_to_all = not has_keys and not is_loopback(http.host)
    if differs and (is_service or settings.tls_certificate or is_open_to_all):
        raise UsageError(
            f"Ray Serve on this cluster listens on {http.host} {'with' if http.ssl_certfile else 'without'} TLS, "
            "and the settings under `serve` say otherwise; change them, or run `serve shutdown` first"
        )


def _http_options(settings: ServeSettings) -> Any:
    """Starts Serve with these settings, unless the cluster runs it already."""
    if not ray_compat.serve_http_options():
        port = choose_port(settings.port, USUAL_PORT, "--port", settings.host)
        tls = {"ssl_certfile": settings.tls_certificate, "ssl_keyfile": settings.tls_key}
        ray_compat.start_serve({"host": settings.host, "port": port, **tls})
    return ray_compat.serve_http_options()
