"""The job records in a corpus, for lists that are asked for every second."""

import threading
import time

from pipelines.job_records.records import JobRecord, is_job_id, job_ids, load_job
from pipelines.storage.storage import Storage, StoreError

FRESH_S = 0.5
AFTER_FAULT_S = 30


class StoredJobs:
    """While storage is away it gives what it last saw, so that one corpus cannot hide the jobs of the others."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._records = storage, dict[str, JobRecord]()
        self._looking, self._fresh_until = threading.Lock(), 0.0
        self._away_until = 0.0

    def besides(self, known: dict[str, JobRecord]) -> dict[str, JobRecord]:
        if time.monotonic() > self._fresh_until and self._looking.acquire(blocking=not self._fresh_until):
            try:
                self._records = {
                    id_: one for id_ in job_ids(self._storage) if id_ not in known and (one := self._load(id_))
                }
                self._fresh_until = time.monotonic() + FRESH_S
            except StoreError:
                self._fresh_until = self._away_until = time.monotonic() + AFTER_FAULT_S
            finally:
                self._looking.release()
        return self._records | known

    def one(self, job_id: str) -> JobRecord | None:
        if not is_job_id(job_id):
            return None
        try:
            return self._load(job_id) if time.monotonic() > self._away_until else self._records.get(job_id)
        except StoreError:
            self._away_until = time.monotonic() + AFTER_FAULT_S
            return self._records.get(job_id)

    def _load(self, job_id: str) -> JobRecord | None:
        record = self._records.get(job_id)
        if record is None or record.state in ("running", "interrupted"):
            record = load_job(self._storage, job_id)
        if record:
            record.corpus = self._storage.name
        return record
