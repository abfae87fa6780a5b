"""Job records: what was asked, how it ended, and while it runs, where it can be reached."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Literal

import msgspec
from msgspec import Struct, field

from cluster.settings import Lane, Pool
from pipelines.store.storage import Storage

FOLDER = "jobs"
# A running job saves its record every few seconds. One that has not for this long was killed.
SILENCE = timedelta(seconds=30)

JobState = Literal["running", "done", "done_with_failures", "interrupted", "failed"]


def _now() -> datetime:
    return datetime.now(UTC)


class JobRecord(Struct):
    sources: list[str]
    id: str = field(default_factory=lambda: f"{_now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
    state: JobState = "running"
    started_at: datetime = field(default_factory=_now)
    updated_at: datetime = field(default_factory=_now)
    lanes: list[Lane] = []
    replicas: dict[Pool, int] = {}
    writes_answers: bool = False
    api_url: str | None = None
    dashboard_url: str | None = None
    error: str | None = None

    def save(self, storage: Storage) -> None:
        self.updated_at = _now()
        storage.write(f"{FOLDER}/{self.id}.json", msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def latest_job(storage: Storage) -> JobRecord | None:
    names = [name for name in storage.names(FOLDER) if name.endswith(".json")]
    if not names:
        return None
    record = msgspec.json.decode(storage.read(f"{FOLDER}/{names[-1]}"), type=JobRecord)
    if record.state == "running" and _now() - record.updated_at > SILENCE:
        record.state = "interrupted"
    if record.state != "running":
        record.replicas = {}
    return record
