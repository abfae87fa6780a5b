"""The writer's lock on S3: an object that its holder keeps rewriting. No two machines' clocks are compared."""

import secrets
import threading
import time
from contextlib import suppress

from pipelines.storage.errors import OutageError, StoreError, occupied
from pipelines.storage.s3 import Bucket, ChangedError

LEASE_S = 6.0  # Whoever sees the object stay the same for this long may take it.
RENEWALS_PER_LEASE = 4
POLL_S = 0.25
BRIEF_PATIENCE_S = 1.0
FREE = b"free"


class Lease:
    def __init__(self, bucket: Bucket, key: str, location: str, wait_s: float) -> None:
        self._bucket, self._key, self._location = bucket, key, location
        self._brief = Bucket(bucket.name, BRIEF_PATIENCE_S)  # Renewing and releasing sit out no outage.
        self._holder, self._renewals = secrets.token_hex(16), 0
        self._mutex, self._released = threading.Lock(), threading.Event()
        self._etag: str | None = None
        self._confirmed_at = 0.0
        self._acquire(wait_s)
        self._check_conditions()
        threading.Thread(target=self._keep, name="lease", daemon=True).start()

    def check(self) -> None:
        """Raises StoreError unless all that was written before this call was written under the lease."""
        with self._mutex:
            # By the wall clock, which goes on while a machine sleeps.
            if not 0 <= time.time() - self._confirmed_at < LEASE_S / 2:
                self._renew(self._bucket)

    def release(self) -> None:
        with self._mutex, suppress(StoreError, FileNotFoundError):  # It then runs out by itself.
            if not self._released.is_set():
                self._released.set()
                self._confirmed_at = 0.0
                self._brief.swap(self._key, FREE, self._etag)

    def _acquire(self, wait_s: float) -> None:
        started = seen_at = time.monotonic()
        while True:
            try:
                found, held = self._bucket.get(self._key)
                etag: str | None = found.etag
            except FileNotFoundError:
                etag, held = None, FREE
            if etag != self._etag:
                if self._etag and held != FREE and time.monotonic() - started >= wait_s:
                    raise occupied(self._location)
                self._etag, seen_at = etag, time.monotonic()
            if held == FREE or time.monotonic() - seen_at >= LEASE_S:
                with suppress(ChangedError):
                    return self._write(self._bucket)
            time.sleep(POLL_S)

    def _check_conditions(self) -> None:
        with suppress(ChangedError):
            self._bucket.swap(self._key, FREE, None)
            raise StoreError(f"the store of {self._location} ignores conditional writes, which a corpus relies on")

    def _keep(self) -> None:
        while not self._released.wait(LEASE_S / RENEWALS_PER_LEASE):
            with self._mutex:
                try:
                    self._renew(self._brief)
                except OutageError:
                    continue
                except StoreError:
                    return

    def _renew(self, bucket: Bucket) -> None:
        with suppress(FileNotFoundError):
            if not self._released.is_set():
                return self._write(bucket)
        raise StoreError(f"another job has taken over {self._location} while this one was silent; run it again later")

    def _write(self, bucket: Bucket) -> None:
        # The count moves only on success, so a try whose reply was lost is recognised by the next.
        sent_at = time.time()
        try:
            self._etag = bucket.swap(self._key, f"{self._holder} {self._renewals}".encode(), self._etag)
        except ChangedError:
            self._confirmed_at = 0.0
            raise
        self._renewals += 1
        self._confirmed_at = sent_at
