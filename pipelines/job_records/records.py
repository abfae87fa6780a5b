"""Job records: what was asked, how far it is, how it ended, and while it runs, where it can be reached."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
from msgspec import Struct, field

from cluster.settings import Lane, Pool
from pipelines.job_records.orders import Order
from pipelines.storage.storage import Storage
from pipelines.store.coverage import Progress

FOLDER = "jobs"
ACTIVE = "cache/active.json"
# A running job's record is saved every few seconds. One that has not been for this long was killed.
SILENCE = timedelta(seconds=30)

JobState = Literal[
    "queued",  # For its turn or its hours, or for another try.
    "running",
    "paused",
    "done",
    "done_with_failures",
    "cancelled",
    "interrupted",
    "failed",
]
Action = Literal["pause", "resume", "cancel", "retry"]
UNFINISHED: frozenset[JobState] = frozenset({"queued", "running", "paused"})


def now() -> datetime:
    return datetime.now(UTC)


class Usage(Struct, frozen=True):
    """Seconds for which a job ran, and for which it had a core or a GPU of its cluster, busy or not."""

    running_s: float = 0.0
    cpu_s: float = 0.0
    gpu_s: float = 0.0


class JobRecord(Struct):
    sources: list[str]
    id: str = field(default_factory=lambda: f"{now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}")
    name: str = ""
    corpus: str = ""
    state: JobState = "running"
    note: str | None = None  # What it is waiting for.
    error: str | None = None
    started_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    lanes: list[Lane] = []
    replicas: dict[Pool, int] = {}
    progress: Progress | None = None
    time_left_s: float | None = None
    files_failed: int = 0  # Once it has ended: those that would not open, or are missing.
    failed_files: list[str] = []  # The names of the first, but for restricted ones.
    api_url: str | None = None
    dashboard_url: str | None = None
    # Of a job that was handed to the service.
    order: Order | None = None
    submitted_by: str | None = None  # The name of the key.
    idempotency_key: str | None = None
    runs: int = 0  # How often it has been started.
    usage: Usage | None = None  # Of all its runs. None until it has started, and from earlier releases.

    def save(self, storage: Storage) -> None:
        self.updated_at = now()
        storage.write(f"{FOLDER}/{self.id}.json", msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def is_job_id(text: str) -> bool:
    """Only such text may become part of a file's name."""
    return bool(re.fullmatch(r"[0-9A-Za-z-]{1,64}", text))


def job_ids(storage: Storage) -> list[str]:
    """Oldest first."""
    return [name.removesuffix(".json") for name in storage.names(FOLDER) if name.endswith(".json")]


def stored_job(storage: Storage, job_id: str) -> JobRecord | None:
    """As it was saved. None if it is gone or damaged, which costs a corpus nothing."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(storage.read(f"{FOLDER}/{job_id}.json"), type=JobRecord)
    return None


def load_job(storage: Storage, job_id: str) -> JobRecord | None:
    record = stored_job(storage, job_id)
    if record and record.state == "running" and now() - record.updated_at > SILENCE:
        record.state = "interrupted"
    if record and record.state != "running":
        record.replicas, record.time_left_s = {}, None
    return record


def log_key(job_id: str) -> str:
    return f"{FOLDER}/{job_id}.log"


def stored_log(storage: Storage, job_id: str) -> str:
    with suppress(FileNotFoundError):
        return storage.read(log_key(job_id)).decode(errors="replace")
    return ""


def name_active(storage: Storage, ids: Sequence[str]) -> None:
    """A service says which jobs run, since those need not be the newest."""
    storage.write(ACTIVE, msgspec.json.encode(ids))


def latest_job(storage: Storage) -> JobRecord | None:
    """One that is running, or else the newest."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        for job_id in msgspec.json.decode(storage.read(ACTIVE), type=list[str]):
            if is_job_id(job_id) and (job := load_job(storage, job_id)) and job.state == "running":
                return job
    return next(filter(None, (load_job(storage, job_id) for job_id in reversed(job_ids(storage)))), None)
