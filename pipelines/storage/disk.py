"""A corpus in a folder, on a local or shared disk."""

import errno
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from pipelines.storage import uploads
from pipelines.storage.errors import StoreError, occupied

if TYPE_CHECKING:
    import pyarrow as pa

_FULL = (errno.ENOSPC, errno.EDQUOT)


class DiskLock:
    """The system releases it when its process ends, however it ends."""

    def __init__(self, file: Path, wait_s: float) -> None:
        from filelock import FileLock, Timeout  # It brings asyncio, which a mere reader does without.

        self._lock = FileLock(file, thread_local=False)
        try:
            self._lock.acquire(timeout=wait_s)
        except Timeout:
            raise occupied(str(file.parent)) from None
        except OSError as error:
            raise _unwritable(file.parent, error) from error

    def check(self) -> None:
        """Nobody can take it from a living holder."""

    def release(self) -> None:
        self._lock.release()


class Disk:
    def __init__(self, folder: str | Path) -> None:
        self._root = Path(folder).expanduser().resolve()
        self.location, self.local_cache = str(self._root), self._root / "cache"

    def exists(self, key: str) -> bool:
        return (self._root / key).exists()

    def read(self, key: str) -> bytes:
        return (self._root / key).read_bytes()

    def open(self, key: str) -> "pa.NativeFile":
        (self._root / key).stat()  # Looking for a file that is not there need not import Arrow.
        import pyarrow as pa

        # Not a Python file: Arrow's threads would touch it while the interpreter ends, which aborts the process.
        return pa.OSFile(bytes(self._root / key))

    def create(self, key: str, data: bytes) -> bool:
        # The caller holds the lock, so nobody comes between check and write.
        if self.exists(key):
            return False
        with self.writing(key) as file:
            file.write(data)
        return True

    @contextmanager
    def writing(self, key: str) -> Iterator[BinaryIO]:
        target = self._root / key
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
                self._prune(key)
            _sync_folder(target.parent)
        except OSError as error:
            raise _unwritable(target, error) from error

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            try:
                (self._root / key).unlink(missing_ok=True)
            except OSError as error:
                raise _unwritable(self._root / key, error) from error
            self._prune(key)

    def names(self, folder: str) -> list[str]:
        return [path.name for path in (self._root / folder).glob("*")]

    def sweep(self, folder: str) -> None:
        for path in (self._root / folder).glob(".*.tmp"):
            path.unlink(missing_ok=True)

    def lock(self, key: str, wait_s: float) -> DiskLock:
        return DiskLock(self._root / key, wait_s)

    def _prune(self, key: str) -> None:
        """Each upload has a folder of its own, which goes with it."""
        if uploads.folder_key(key.rpartition("/")[0]):
            with suppress(OSError):
                (self._root / key).parent.rmdir()


def _unwritable(path: Path, error: OSError) -> StoreError:
    cure = "; free some space and run again, since what was committed is kept" if error.errno in _FULL else ""
    return StoreError(f"cannot write {path}: {error.strerror or error}{cure}")


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
