"""The folder that holds a corpus. Files in it appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from filelock import BaseFileLock, FileLock, Timeout

from cluster.errors import PeciaError

# After a kill, the old writer's process outlives its driver by a moment.
LOCK_WAIT_S = 8.0


class StoreError(PeciaError):
    """The corpus cannot be read or written."""


class DamagedError(StoreError):
    """The journal is not as it was written."""


class Storage:
    """Keys are paths relative to the corpus, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    @property
    def name(self) -> str:
        return self.root.name

    def exists(self, key: str) -> bool:
        return (self.root / key).exists()

    def read(self, key: str) -> bytes:
        return (self.root / key).read_bytes()

    def open(self, key: str) -> pa.NativeFile:
        """For reading parts of a large file. It stays readable if it is replaced meanwhile."""
        # Not a Python file: Arrow's threads would touch it while the interpreter ends, which aborts the process.
        return pa.OSFile(bytes(self.root / key))

    def write(self, key: str, data: bytes) -> None:
        with self.writing(key) as file:
            file.write(data)

    def create(self, key: str, data: bytes) -> None:
        """Write a file that must be new. The caller holds the lock, so nobody comes between check and write."""
        if self.exists(key):
            raise StoreError(f"{self.root / key} already exists: something else is writing to this corpus")
        self.write(key, data)

    @contextmanager
    def writing(self, key: str) -> Iterator[BinaryIO]:
        target = self.root / key
        # The leading dot keeps pandas, and the ending keeps a *.parquet glob, from reading it as data.
        temporary = target.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                with temporary.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                temporary.replace(target)
            finally:
                temporary.unlink(missing_ok=True)
            _sync_folder(target.parent)
        except OSError as error:
            raise StoreError(f"cannot write {target}: {error.strerror or error}") from error

    def delete(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def names(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.root / folder).glob("[!.]*"))

    def sweep(self, folder: str) -> None:
        """Delete what killed writers left half written. Only for the holder of the lock."""
        for path in (self.root / folder).glob(".*.tmp"):
            path.unlink(missing_ok=True)

    def lock(self, wait_s: float = LOCK_WAIT_S) -> BaseFileLock:
        """Become the one writer. The system releases the lock when its process ends, however it ends."""
        lock = FileLock(self.root / ".lock", thread_local=False)
        try:
            lock.acquire(timeout=wait_s)
        except Timeout:
            raise StoreError(f"another job is writing to {self.root}; wait for it to end, or stop it") from None
        except OSError as error:
            raise StoreError(f"cannot write to {self.root}: {error.strerror}") from error
        return lock


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
