"""Starting Ray, or joining it, without its calls to other hosts and without leaving processes behind."""

import contextlib
import logging
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from cluster.errors import PeciaError, UsageError
from cluster.placement.gpu_support import CardSupport, card_support, torch_cuda
from cluster.placement.hardware import Hardware, cluster_hardware, local_hardware
from cluster.settings import ClusterSettings, Settings

NAMESPACE = "pecia"

# For Pecia's own process and for every worker.
QUIET = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "VLLM_NO_USAGE_STATS": "1",
}


@dataclass(frozen=True)
class Session:
    embedded: bool
    dashboard_url: str | None
    token_file: Path | None  # What the dashboard asks for.

    @property
    def announcement(self) -> str:
        token = f" (it asks for the token in {self.token_file})" if self.token_file else ""
        return f"Dashboard: {self.dashboard_url}{token}"


def check_address(address: str) -> None:
    """Ray itself would retry a dead address for many minutes."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if "://" in address or not host or not port.isdigit() or int(port) > 65535:
        raise UsageError(f"--address takes the head node's HOST:PORT, or auto, and not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except OSError as error:
        raise UsageError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None


@contextlib.contextmanager
def ray_session(settings: ClusterSettings) -> Iterator[Session]:
    """Ray reads some of these variables when it is imported, so import nothing of it before this."""
    os.environ.update(QUIET, RAY_ENABLE_UV_RUN_RUNTIME_ENV="0", RAY_DATA_DISABLE_PROGRESS_BARS="1")
    # Or a stage's error reaches the driver as "UDF failed to process a data block", without its cause.
    os.environ["RAY_DATA_RAISE_ORIGINAL_MAP_EXCEPTION"] = "1"
    # Ray puts the current folder on its workers' path, where a user's jobs.py would hide Pecia's package.
    with tempfile.TemporaryDirectory(prefix="pecia-") as private, contextlib.chdir(private):
        leftovers = None
        try:
            session = _join(settings.address) if settings.address else _embed(settings, Path(private))
            leftovers = Path(ray_log_folder()).parent if session.embedded else None
            yield session
        except Exception:
            leftovers = None  # Ray's logs may say what went wrong.
            raise
        finally:
            _shut_down()
            if leftovers:
                shutil.rmtree(leftovers, ignore_errors=True)


def find_hardware(settings: Settings) -> Hardware:
    """Joins the cluster for a moment, if the settings name one."""
    if settings.cluster.address is None:
        return local_hardware(settings)
    check_address(settings.cluster.address)
    with ray_session(settings.cluster):
        return cluster_hardware(settings)


def ray_log_folder() -> str:
    """On this node. The dashboard shows the files in it. Ray has no public call for this."""
    import ray

    return str(ray._private.worker._global_node.get_logs_dir_path())  # type: ignore[attr-defined]


def _embed(settings: ClusterSettings, private: Path) -> Session:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Listen on loopback, and probe for no other address.
    # Ray's 15 would let any other program starve a job, and leave no room to put questions before reading.
    os.environ.setdefault("RAY_worker_niceness", "0")
    os.environ.setdefault("RAY_SERVE_CONTROL_LOOP_INTERVAL_S", "0.2")  # At Ray's 0.1 it takes a twentieth of a core.
    token_file = private / "token"
    token_file.write_text(secrets.token_hex(32))
    os.environ.pop("RAY_AUTH_TOKEN", None)
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN_PATH=str(token_file))
    import ray

    # Ray 2.61 asks three clouds' metadata services unless this file is in the home folder. It has no other switch.
    (private / "ray_bootstrap_config.yaml").write_text("{}")
    home = str(Path.home())
    cards = card_support(torch_cuda())
    with _variables({"HOME": str(private), **_card_variables(cards)}), _any_agent_port():
        context = ray.init(
            "local",
            num_cpus=settings.cpus,
            num_gpus=len(cards.usable) or None,
            include_dashboard=settings.dashboard,
            dashboard_port=settings.dashboard_port,
            _metrics_export_port=settings.metrics_port,
            namespace=NAMESPACE,
            runtime_env={"env_vars": {"HOME": home}},
        )
    return Session(True, _url(context.dashboard_url), token_file)


def _any_agent_port() -> contextlib.AbstractContextManager[object]:
    """Ray 2.61 gives an embedded cluster's agent a fixed port, and beside another Ray then starts none of its jobs."""
    from unittest.mock import patch

    from ray._private import parameter

    return patch.object(parameter, "RayParams", partial(parameter.RayParams, dashboard_agent_listen_port=0))


def _card_variables(cards: CardSupport) -> dict[str, str]:
    """Ray counts every card that it sees, so it is shown only those that can be used."""
    variables = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}  # As nvidia-smi and vLLM number them. CUDA puts the fastest first.
    if cards.usable or cards.fault:
        variables["CUDA_VISIBLE_DEVICES"] = ",".join(card.index for card in cards.usable)
    return variables


@contextlib.contextmanager
def _variables(values: Mapping[str, str]) -> Iterator[None]:
    """Processes that are started meanwhile keep them."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _join(address: str) -> Session:
    import ray

    try:
        context = ray.init(address, namespace=NAMESPACE, runtime_env={"env_vars": QUIET})
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise PeciaError(f"cannot join the Ray cluster at {address}: {str(error).splitlines()[0]}") from error
    return Session(False, _url(context.dashboard_url), None)


def _url(host_and_port: str | None) -> str | None:
    return f"http://{host_and_port}" if host_and_port else None


def _shut_down() -> None:
    import ray

    started = psutil.Process().children(recursive=True)  # Now, while orphans can still be told from strangers.
    try:
        ray.shutdown()
    except Exception:
        logging.getLogger(__name__).exception("Ray did not shut down cleanly")
    for process in started:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(started, timeout=1)
