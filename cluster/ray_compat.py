"""Every call into Ray that is private or unstable. They were written for Ray 2.61, to which Pecia is pinned."""

import contextlib
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

# Serve changes global settings of cloudpickle while it builds a deployment's settings, so two threads must not.
SERVE_LOCK = threading.Lock()

ON_THE_HEAD = {"node:__internal_head__": 0.001}  # As an actor's `resources`.


def log_folder() -> str:
    """This node's. The dashboard shows the files in it."""
    import ray

    return str(ray._private.worker._global_node.get_logs_dir_path())  # type: ignore[attr-defined]


def own_node_is_up() -> bool:
    """Whether the two processes that an embedded cluster cannot do without are running."""
    import ray

    ended = ray._private.worker._global_node.dead_processes()  # type: ignore[attr-defined]
    return not any(kind in ("gcs_server", "raylet") for kind, _ in ended)


def node_parameters(**parameters: object) -> contextlib.AbstractContextManager[object]:
    """Inside, `ray.init` starts its node with these, for which it has no arguments."""
    from unittest.mock import patch

    from ray._private import parameter

    return patch.object(parameter, "RayParams", partial(parameter.RayParams, **parameters))  # type: ignore[arg-type]


def start_serve(http_options: dict[str, Any]) -> None:
    """Unlike `serve.start`, it does not wait for the HTTP proxy, so that replicas can start beside that."""
    from ray.serve._private.api import _create_controller_and_proxy_refs
    from ray.serve.config import ControllerOptions

    logging = {"enable_access_log": False}
    _create_controller_and_proxy_refs(http_options, None, logging, None, ControllerOptions(), "HeadOnly")


def serve_proxy_is_up() -> bool:
    return any(proxy["status"] == "HEALTHY" for proxy in _serve_client().get_serve_details()["proxies"].values())


def serve_http_options() -> Any:
    """None unless the cluster runs Serve."""
    client = _serve_client()
    return client and client.http_config


def serve_applications() -> dict[str, Any]:
    """`serve.status()` says the same, but takes 40 ms of a core to validate every deployment's settings again."""
    client = _serve_client()
    return dict(client.get_serve_details()["applications"]) if client else {}


def call_in_serve_controller(function: Callable[..., object], *arguments: object) -> None:
    """Does not wait for it. Nothing happens unless the cluster runs Serve."""
    if client := _serve_client():
        client._controller.__ray_call__.remote(lambda _controller: function(*arguments))


def _serve_client() -> Any:
    from ray import serve

    return serve.context._get_global_client(raise_if_no_controller_running=False)
