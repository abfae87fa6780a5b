"""Puts Pecia's applications on Ray Serve, unless they are there already, and says how they are doing."""

import threading
from typing import Any

from ray import serve
from ray.serve.api import RunTarget

from cluster.errors import PeciaError, UsageError
from cluster.placement.plan import Plan
from cluster.ports import LOOPBACK, choose_port, is_loopback
from cluster.settings import Pool, ServeSettings, Settings
from jobs.running.preflight import USUAL_PORT
from pipelines.flow.replicas import app_health, serve_client
from serve_apps.api.keys import Keys
from serve_apps.deployments.answers import APP_NAME as ANSWER_APP_NAME
from serve_apps.deployments.answers import answer_app
from serve_apps.deployments.api import APP_NAME, api_app
from serve_apps.deployments.lanes import lane_app

_deploying = threading.Lock()


def deploy_lanes(settings: Settings, plan: Plan) -> dict[Pool, str]:
    """Each lane's application."""
    targets = {pool: lane_app(pool, settings, served) for pool, served in plan.served.items()}
    _deploy(list(targets.values()))
    return {pool: target.name for pool, target in targets.items()}


def deploy_api(settings: Settings, plan: Plan, keys: Keys, dashboard_url: str | None, anew: bool = False) -> str:
    """Its address. With `anew`, it replaces one that is there."""
    http = _http_options() or _start_serve(settings.serve)
    differs = (http.host, http.ssl_certfile) != (settings.serve.host, settings.serve.tls_certificate)
    joins = not anew and APP_NAME in app_health()
    matters = anew or settings.serve.tls_certificate or not (keys or is_loopback(http.host))
    if differs and matters and not joins:
        raise UsageError(
            f"Ray Serve on this cluster listens on {http.host} {'with' if http.ssl_certfile else 'without'} TLS, "
            "and the settings under `serve` say otherwise; change them, or run `serve shutdown` first"
        )
    answers = [answer_app(settings.answers, plan.answers)] if plan.answers else []
    _deploy([*answers, api_app(settings, plan, keys, dashboard_url)], anew)
    host = LOOPBACK if http.host in ("0.0.0.0", "::") else f"[{http.host}]" if ":" in http.host else http.host
    return f"{'https' if http.ssl_certfile else 'http'}://{host}:{http.port}"


def withdraw_api() -> None:
    """The lanes stay for the next job, and scale to zero."""
    for name in (APP_NAME, ANSWER_APP_NAME):
        serve.delete(name)


def api_is_up() -> bool:
    app = app_health()[APP_NAME]
    if app.status == "DEPLOY_FAILED":
        raise PeciaError(f"the HTTP API cannot start: {app.cause}")
    return app.status == "RUNNING"


def _deploy(targets: list[RunTarget], anew: bool = False) -> None:
    with _deploying:
        health = app_health()
        # Serve never tries again once it has given up, though the cause may have been mended since.
        for name in (target.name for target in targets if target.name in health and health[target.name].fault):
            serve.delete(name)
            del health[name]
        sound = {name for name, app in health.items() if app.status in ("RUNNING", "DEPLOYING", "UNHEALTHY")}
        if missing := [target for target in targets if anew or target.name not in sound]:
            serve.run_many(missing, wait_for_ingress_deployment_creation=True, wait_for_applications_running=False)


def _start_serve(settings: ServeSettings) -> Any:
    port = choose_port(settings.port, USUAL_PORT, "--port", settings.host)
    tls = {"ssl_certfile": settings.tls_certificate, "ssl_keyfile": settings.tls_key}
    http = {"host": settings.host, "port": port, **tls}
    serve.start(proxy_location="HeadOnly", http_options=http, logging_config={"enable_access_log": False})
    return _http_options()


def _http_options() -> Any:
    """None unless the cluster runs Serve already."""
    client = serve_client()
    return client and client.http_config
