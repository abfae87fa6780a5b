"""Starting Ray, or joining it, without its calls to other hosts and without leaving processes behind."""

import asyncio
import contextlib
import logging
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Awaitable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

from cluster import ray_compat
from cluster.errors import PeciaError, UsageError
from cluster.placement.gpu_support import CardSupport, card_support, torch_cuda
from cluster.placement.hardware import Hardware, cluster_hardware, local_hardware, usable_cpus
from cluster.settings import ClusterSettings, Settings

Result = TypeVar("Result")

NAMESPACE = "pecia"
LOOK_S = 0.2
SPARE_WORKERS = 3  # For the survey, and for a person who waits for a page's image.
LOG_BYTES = 20 << 20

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

    async def while_up(self, call: Awaitable[Result], timeout_s: float) -> Result:
        """Raises TimeoutError at once if an embedded cluster is gone, as after a signal to all its processes."""
        waiting = asyncio.ensure_future(call)
        async with asyncio.timeout(timeout_s):
            while not (await asyncio.wait([waiting], timeout=LOOK_S))[0]:
                if self.embedded and not ray_compat.own_node_is_up():
                    raise TimeoutError
        return waiting.result()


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
def ray_session(settings: ClusterSettings, tuned: bool = True) -> Iterator[Session]:
    """Ray reads some of these variables when it is imported, so import nothing of it before this.

    Without `tuned`, an embedded cluster keeps Ray's own settings for speed, as a baseline for benchmarks.
    """
    os.environ.update(QUIET, RAY_ENABLE_UV_RUN_RUNTIME_ENV="0")
    # Ray puts the current folder on its workers' path, where a user's jobs.py would hide Pecia's package.
    with tempfile.TemporaryDirectory(prefix="pecia-") as private, contextlib.chdir(private):
        leftovers = None
        try:
            session = _join(settings.address) if settings.address else _embed(settings, Path(private), tuned)
            leftovers = Path(ray_compat.log_folder()).parent if session.embedded else None
            yield session
        except Exception:
            leftovers = None  # Ray's logs may say what went wrong.
            raise
        finally:
            _shut_down(Path(private))
            if leftovers:
                shutil.rmtree(leftovers, ignore_errors=True)


def find_hardware(settings: Settings) -> Hardware:
    """Joins the cluster for a moment, if the settings name one."""
    if settings.cluster.address is None:
        return local_hardware(settings)
    check_address(settings.cluster.address)
    with ray_session(settings.cluster):
        return cluster_hardware(settings)


def _embed(settings: ClusterSettings, private: Path, tuned: bool) -> Session:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Listen on loopback, and probe for no other address.
    if tuned:
        os.environ.update(_tuning(settings.cpus or usable_cpus()) | os.environ)
    token_file = private / "token"
    token_file.write_text(secrets.token_hex(32))
    os.environ.pop("RAY_AUTH_TOKEN", None)
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN_PATH=str(token_file))
    import ray

    # Ray 2.61 asks three clouds' metadata services unless this file is in the home folder. It has no other switch.
    (private / "ray_bootstrap_config.yaml").write_text("{}")
    home = str(Path.home())
    cards = card_support(torch_cuda())
    # Ray gives an embedded cluster's agent a fixed port, which another Ray on the machine may hold.
    # The monitor is Ray's autoscaler, which has nothing to scale here.
    node = ray_compat.node_parameters(dashboard_agent_listen_port=0, no_monitor=tuned)
    with _variables({"HOME": str(private), **_card_variables(cards)}), node:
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


def _tuning(cpus: int) -> dict[str, str]:
    """Of an embedded cluster, which is one machine. The user's own variables outrank these."""
    return {
        # Ray's 15 would let any other program starve a job, and leave no room to put questions before reading.
        "RAY_worker_niceness": "0",
        # Ray keeps only as many idle workers as it has free cores, and a new one takes seconds to import its code.
        "RAY_num_workers_soft_limit": str(cpus + SPARE_WORKERS),
        # Those that it starts unasked have not Pecia's runtime environment, and so are never used.
        "RAY_enable_worker_prestart": "0",
        "RAY_prestart_worker_first_driver": "0",
        # Logs stay bounded, and without each process's statistics of its event loop.
        "RAY_ROTATION_MAX_BYTES": str(LOG_BYTES),
        "RAY_ROTATION_BACKUP_COUNT": "1",
        "RAY_event_stats": "0",
        # The rest is how often an idle cluster wakes up.
        "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.2",
        "RAY_LOG_MONITOR_MANY_FILES_THRESHOLD": "0",
        "LOG_NAME_UPDATE_INTERVAL_S": "2",
        "REPORTER_UPDATE_INTERVAL_MS": "15000",
        "EVENT_AGENT_REPORT_INTERVAL_SECONDS": "2",
        "SCAN_EVENT_DIR_INTERVAL_SECONDS": "10",
        "RAY_task_events_report_interval_ms": "5000",
        "RAY_raylet_report_resources_period_milliseconds": "1000",
        "RAY_gcs_pull_resource_loads_period_milliseconds": "10000",
        "RAY_report_worker_backlog_interval_ms": "10000",
        "RAY_local_fs_monitor_interval_ms": "2000",
        "RAY_kill_idle_workers_interval_ms": "2000",
    }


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


def _workers_in(folder: Path) -> list[psutil.Process]:
    """Those whose raylet died first are no longer this process's descendants, but still have its working folder."""
    own = str(folder.resolve())
    found = psutil.process_iter(["name", "cwd"])
    return [one for one in found if one.info["cwd"] == own and (one.info["name"] or "").startswith("ray::")]


def _shut_down(private: Path) -> None:
    import ray

    started = psutil.Process().children(recursive=True)  # Now, while orphans can still be told from strangers.
    started = list({*started, *_workers_in(private)})
    try:
        ray.shutdown()
    except Exception:
        logging.getLogger(__name__).exception("Ray did not shut down cleanly")
    for process in started:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(started, timeout=1)
