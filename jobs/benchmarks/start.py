"""From a new process to the first page that a search finds, beside Ray and an empty Serve application."""

import signal
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import psutil

from cluster.ports import LOOPBACK, choose_port
from cluster.session import ray_session
from cluster.settings import Settings
from jobs.benchmarks.harness import background, run_job, until
from jobs.benchmarks.paper import write_typed
from jobs.cli.output.terminal import Terminal
from jobs.running.request import make_request

TRIALS = 3
POLL_S = 0.1


def cold_start(settings: Settings) -> dict[str, Any]:
    trials = [(_seconds(_pecia, settings), _seconds(_empty_app, settings)) for _ in range(TRIALS)]
    pecia, baseline = map(statistics.median, zip(*trials, strict=True))
    return {
        "pecia_s": pecia,
        "baseline": "ray.init and an empty Serve app",
        "baseline_s": baseline,
        "ratio": pecia / baseline,
    }


def running_empty_app(settings: Settings) -> AbstractContextManager[psutil.Process]:
    return _answering(_empty_app, settings)


def _seconds(start: Callable[[Settings, Path], None], settings: Settings) -> float:
    begun = time.perf_counter()
    with _answering(start, settings):
        return time.perf_counter() - begun


@contextmanager
def _answering(start: Callable[[Settings, Path], None], settings: Settings) -> Iterator[psutil.Process]:
    """Once a search over HTTP finds the page. The empty application is asked the same."""
    port = choose_port(None, 0, "serve.port")
    settings = settings.model_copy(update={"serve": settings.serve.model_copy(update={"port": port})})

    def found() -> bool:
        with suppress(httpx.TransportError):
            reply = api.post(f"http://{LOOPBACK}:{port}/v1/corpora/bench/search", json={"question": "lantern"})
            return reply.is_success and bool(reply.json()["hits"])
        return False

    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder, httpx.Client(trust_env=False) as api:
        write_typed(Path(folder, "page.pdf"), "The lantern was lit at dusk, and trimmed twice before the morning.")
        with background(start, settings, Path(folder)) as process:
            until(process, found, POLL_S)
            yield process


def _pecia(settings: Settings, folder: Path) -> None:
    run_job(make_request([str(folder / "page.pdf")], settings), folder / "bench", stay=True)


def _empty_app(settings: Settings, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs inherit it ignored.
    Terminal().aside().divert_noise(folder / "log")
    with suppress(KeyboardInterrupt), ray_session(settings.cluster, tuned=False):
        from ray import serve

        serve.start(http_options={"host": LOOPBACK, "port": settings.serve.port})
        serve.run(serve.deployment(lambda _request: {"hits": [1]}, name="empty").bind())
        signal.pause()
