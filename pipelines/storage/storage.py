"""The folder or S3 prefix that holds a corpus. Files in it appear whole or not at all."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol

from cluster.errors import UsageError
from pipelines.storage.disk import Disk
from pipelines.storage.errors import DamagedError, OutageError, StoreError
from pipelines.storage.s3 import is_s3
from pipelines.storage.s3_prefix import Prefix

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["DamagedError", "Lock", "OutageError", "Storage", "StoreError"]

LOCK = ".lock"
# After a kill, the old writer's process outlives its driver by a moment.
LOCK_WAIT_S = 8.0
PATIENCE_S = 5.0  # Of a caller who is waiting. Jobs have limits.outage_s.


class Lock(Protocol):
    def check(self) -> None:
        """Raises StoreError if someone else has become the writer."""

    def release(self) -> None: ...


class Storage:
    """Keys are paths relative to the corpus, with forward slashes. Reading a missing one raises FileNotFoundError.

    A store that does not answer is tried for `patience_s`, and then the call raises OutageError.
    """

    def __init__(self, location: str | Path, patience_s: float = PATIENCE_S) -> None:
        text = str(location)
        self.is_local = not is_s3(text)
        if self.is_local and "://" in text:
            raise UsageError(f"a corpus is a folder or an s3:// address, not {text!r}")
        self._files = Disk(text) if self.is_local else Prefix(text, patience_s)
        self.location = self._files.location  # What opens this corpus again, in any process.
        self.name = self.location.rpartition("/")[2]
        self.local_cache = self._files.local_cache  # A folder on this machine for what can be deleted and rebuilt.

    def exists(self, key: str) -> bool:
        """Of a file. S3 has no folders."""
        return self._files.exists(key)

    def read(self, key: str) -> bytes:
        return self._files.read(key)

    def open(self, key: str) -> "pa.NativeFile":
        """For reading parts of a large file. If it is replaced meanwhile, reads give the old bytes or an OSError."""
        return self._files.open(key)

    def write(self, key: str, data: bytes) -> None:
        with self.writing(key) as file:
            file.write(data)

    def create(self, key: str, data: bytes) -> None:
        """Write a file that must be new. Only for the holder of the lock."""
        if not self._files.create(key, data):
            raise StoreError(f"{self.location}/{key} already exists: something else is writing to this corpus")

    def writing(self, key: str) -> AbstractContextManager[BinaryIO]:
        """Streams, in bounded memory. After an exception the file is as it was before."""
        return self._files.writing(key)

    def delete(self, *keys: str) -> None:
        self._files.delete(keys)

    def names(self, folder: str) -> list[str]:
        """Of the files and folders directly in it."""
        return sorted(name for name in self._files.names(folder) if not name.startswith("."))

    def sweep(self, folder: str) -> None:
        """Delete what killed writers left half written. Only for the holder of the lock."""
        self._files.sweep(folder)

    def lock(self, wait_s: float = LOCK_WAIT_S) -> Lock:
        """Become the one writer."""
        return self._files.lock(LOCK, wait_s)
