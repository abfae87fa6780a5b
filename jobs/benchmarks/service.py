"""A real service with empty corpora, for the benchmarks that measure it from outside."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import httpx
import msgspec
import psutil

from cluster.errors import PeciaError
from cluster.ports import LOOPBACK, choose_port
from cluster.settings import Settings, load_settings
from jobs.benchmarks.harness import POLL_S, background, until
from jobs.cli.output.terminal import Terminal
from jobs.service.startup import serve
from pipelines.job_records.records import UNFINISHED, JobRecord

Result = TypeVar("Result")

NAME = "bench"
CORPUS = f"/corpora/{NAME}"
PATIENCE_S = 600


@dataclass(frozen=True)
class BenchService:
    root: Path
    api: httpx.Client
    process: psutil.Process

    def submit(self, *sources: Path | str, corpus: str = NAME, **order: str) -> str:
        reply = self.api.post(f"/corpora/{corpus}/jobs", json={"sources": list(map(str, sources)), **order})
        return str(reply.raise_for_status().json()["id"])

    def job(self, job_id: str) -> JobRecord:
        job = msgspec.json.decode(self.api.get(f"/jobs/{job_id}").raise_for_status().content, type=JobRecord)
        if job.state not in (*UNFINISHED, "done"):
            raise PeciaError(f"the benchmark's job ended as {job.state}: {job.error}")
        return job

    def await_job(self, job_id: str) -> None:
        """Returns the moment that it is done."""
        self.api.get(f"/jobs/{job_id}/events").raise_for_status()
        self.job(job_id)

    def until(self, condition: Callable[[], Result | None], poll_s: float = POLL_S) -> Result:
        return until(self.process, condition, poll_s)

    def is_ready(self) -> bool:
        with suppress(httpx.TransportError):
            return self.api.get("/health/ready").is_success
        return False


@contextmanager
def running_service(
    corpora: Sequence[str] = (NAME,), roots: Sequence[str] = (), **sections: Any
) -> Iterator[BenchService]:
    """A corpus is a name for a new one, or a folder's absolute path. `sections` are the settings that differ."""
    with tempfile.TemporaryDirectory(prefix="pecia-bench-") as folder:
        root, port = Path(folder, "root"), choose_port(None, 0, "serve.port")
        root.mkdir()
        own = {"corpora": [str(Path(folder, name)) for name in corpora], "roots": [str(root), *roots], "port": port}
        settings = load_settings(overrides=sections | {"serve": sections.get("serve", {}) | own})
        with (
            background(_serve, settings) as process,
            httpx.Client(base_url=f"http://{LOOPBACK}:{port}/v1", timeout=PATIENCE_S, trust_env=False) as api,
        ):
            service = BenchService(root, api, process)
            service.until(service.is_ready)
            yield service


def _serve(settings: Settings) -> None:
    os.environ.pop("PECIA_KEYS", None)
    terminal = Terminal().aside()
    try:
        serve(settings, terminal)
    except PeciaError as error:
        terminal.err.print(str(error))
