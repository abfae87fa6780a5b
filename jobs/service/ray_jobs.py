"""Ray Jobs, behind one module."""

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Iterator

import ray
from ray.job_submission import JobSubmissionClient

from cluster.errors import PeciaError, last_line
from cluster.session import QUIET
from pipelines.job_records.records import JobRecord

PREFIX = "pecia-"
# What Ray prints before the entry point can divert it.
_RAYS_LINES = re.compile(r"^(?:[\d :,-]+\tINFO |Running entrypoint ).*\n?", re.MULTILINE)


def run_name(record: JobRecord) -> str:
    """As the dashboard lists it. Ray puts it in addresses and file names."""
    words = re.sub(r"[^A-Za-z0-9]+", "-", f"{record.corpus[:30]} {record.name[:40]}").strip("-")
    return f"{PREFIX}{words}-{record.id}-{record.runs}"


class RayJobs:
    def __init__(self, dashboard_url: str) -> None:
        # Never `auto`, nor whatever the user's variables name: either may be somebody else's cluster.
        os.environ["RAY_API_SERVER_ADDRESS"] = dashboard_url
        self._client, self._address = JobSubmissionClient(dashboard_url), ray.get_runtime_context().gcs_address
        # The entry point sets Pecia's own switches, and Ray refuses a variable that is set twice.
        variables = ray.get_runtime_context().runtime_env.get("env_vars", {})
        self._environment = {name: value for name, value in variables.items() if name not in QUIET}

    def submit(self, record: JobRecord) -> None:
        command = [sys.executable, "-P", "-m", f"{__package__}.entry", self._address, run_name(record)]
        with _answering():
            self._client.submit_job(
                entrypoint=shlex.join(command),
                submission_id=run_name(record),
                metadata={"name": record.name, "corpus": record.corpus, "job": record.id},
                runtime_env={"env_vars": self._environment},
            )

    def has_ended(self, run: str) -> bool:
        with _answering():
            return self._client.get_job_status(run).is_terminal()

    def output(self, run: str) -> str:
        with contextlib.suppress(PeciaError), _answering():
            return _RAYS_LINES.sub("", self._client.get_job_logs(run))
        return ""

    def stop(self, run: str) -> None:
        """One that cannot be reached ends by itself, as soon as it finds that it has no part in the corpus."""
        with contextlib.suppress(PeciaError), _answering():
            self._client.stop_job(run)


@contextlib.contextmanager
def _answering() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError) as error:
        raise PeciaError(f"Ray's job server failed: {last_line(error)}") from error
