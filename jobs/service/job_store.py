"""The service's jobs on one corpus, in memory and in the corpus."""

import asyncio
import contextlib
import copy
import logging
import time
from urllib.parse import quote

from cluster.errors import NotFoundError, PeciaError
from pipelines.job_records.records import JobRecord, job_ids, log_key, name_active, now, stored_job, stored_log
from pipelines.runtimes.coroutines import Signal
from pipelines.runtimes.threads import in_own_thread
from pipelines.storage.storage import Storage

SAVE_RUNNING_S = 2
MOST_LOG_CHARACTERS = 1_000_000


class JobStore:
    """Jobs that it finds running were left so by a scheduler that is gone, and are queued again."""

    def __init__(self, corpus: str) -> None:
        self.storage = Storage(corpus)
        self.name = self.storage.name
        stored = filter(None, (stored_job(self.storage, job_id) for job_id in job_ids(self.storage)))
        self.records = {record.id: record for record in stored if record.order}
        self._unsaved: set[str] = set()
        self._active: list[str] = []
        self._saved_at = 0.0
        self._saving, self._touched = asyncio.Lock(), Signal()
        for record in self.records.values():
            record.corpus = self.name  # Its folder may have been renamed.
            if record.state == "running":
                record.state, record.note = "queued", "the service is not running"
                self.touch(record)

    def url(self, api_url: str) -> str:
        return f"{api_url}/v1/corpora/{quote(self.name, safe='')}"

    def job(self, job_id: str) -> JobRecord:
        if job_id not in self.records:
            raise NotFoundError(f"the service has no job {job_id!r}")
        return self.records[job_id]

    def submitted(self, by: str, idempotency_key: str | None) -> JobRecord | None:
        if not idempotency_key:
            return None
        same = (
            one for one in self.records.values() if (one.submitted_by, one.idempotency_key) == (by, idempotency_key)
        )
        return next(same, None)

    async def add(self, record: JobRecord) -> None:
        """A job that could not be stored was not taken."""
        await in_own_thread(record.save, self.storage)
        self.records[record.id] = record

    def touch(self, record: JobRecord) -> None:
        self._unsaved.add(record.id)
        self._touched.notify()

    async def keep_saved(self) -> None:
        """Until it is cancelled. Other processes take a running job whose record is not saved to have been killed."""
        while True:
            try:
                await self.save()
            except PeciaError as error:
                logging.getLogger(__name__).warning("cannot save the jobs of %s: %s", self.name, error)
                await asyncio.sleep(SAVE_RUNNING_S)
                continue
            if not self._unsaved:
                await self._touched.wait(SAVE_RUNNING_S if self._active else None)

    async def save(self) -> None:
        async with self._saving:
            active = [record.id for record in self.records.values() if record.state == "running"]
            if time.monotonic() - self._saved_at > SAVE_RUNNING_S:
                self._unsaved.update(active)
                self._saved_at = time.monotonic()
            for record in [self.records[job_id] for job_id in self._unsaved]:
                self._unsaved.remove(record.id)
                record.updated_at = now()
                try:
                    await in_own_thread(copy.copy(record).save, self.storage)
                except BaseException:
                    self.touch(record)
                    raise
            if active != self._active:
                await in_own_thread(name_active, self.storage, active)
                self._active = active

    async def extend_log(self, job_id: str, text: str) -> None:
        def extend() -> None:
            whole = stored_log(self.storage, job_id) + text
            self.storage.write(log_key(job_id), whole[-MOST_LOG_CHARACTERS:].encode(errors="backslashreplace"))

        with contextlib.suppress(PeciaError):  # The job's record says why storage fails.
            await in_own_thread(extend)
