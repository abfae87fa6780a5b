"""A corpus under a prefix on S3. Nothing is renamed or appended to."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from platformdirs import user_cache_path

from pipelines.storage import s3
from pipelines.storage.lease import Lease

if TYPE_CHECKING:
    import pyarrow as pa

# Most files are smaller, and take one request. Of larger ones this much is fetched at a time.
BLOCK_BYTES = 1 << 20


def machine_cache() -> Path:
    """Where this machine keeps what it has fetched or derived from S3."""
    return Path(os.environ.get("PECIA_CACHE") or user_cache_path("pecia")).expanduser()


class Prefix:
    def __init__(self, address: str, patience_s: float) -> None:
        bucket, self._prefix = s3.split(address)
        self._bucket, self.location = s3.Bucket(bucket, patience_s), s3.normal(address)
        stores = sorted(value for name, value in os.environ.items() if name.startswith("AWS_ENDPOINT"))
        digest = hashlib.sha256(ascii((stores, self.location)).encode()).hexdigest()
        self.local_cache = machine_cache() / "corpora" / digest[:24]

    def exists(self, key: str) -> bool:
        return self._bucket.head(self._key(key)) is not None

    def read(self, key: str) -> bytes:
        return self._bucket.get(self._key(key))[1]

    def open(self, key: str) -> "pa.NativeFile":
        found, data = self._bucket.get(self._key(key), (0, BLOCK_BYTES))
        import pyarrow as pa  # Only now, since looking for a file that is not there needs no Arrow.

        if len(data) < found.size:
            return pa.PythonFile(io.BufferedReader(s3.Ranges(self._bucket, found), BLOCK_BYTES), mode="r")
        # Arrow's own memory, which its threads can free without the interpreter.
        sink = pa.BufferOutputStream()
        sink.write(data)
        return pa.BufferReader(sink.getvalue())

    def create(self, key: str, data: bytes) -> bool:
        with suppress(s3.ChangedError):
            self._bucket.swap(self._key(key), data, None)
            return True
        return False

    @contextmanager
    def writing(self, key: str) -> Iterator[BinaryIO]:
        with self._bucket.writing(self._key(key)) as file:
            yield cast(BinaryIO, file)

    def delete(self, keys: Sequence[str]) -> None:
        if keys:
            self._bucket.delete([self._key(key) for key in keys])

    def names(self, folder: str) -> list[str]:
        objects, folders = self._bucket.children(self._key(folder))
        return [key.rpartition("/")[2] for key in {*folders, *(one.key for one in objects)}]

    def sweep(self, folder: str) -> None:
        """An upload that was cut short leaves no object."""

    def lock(self, key: str, wait_s: float) -> Lease:
        return Lease(self._bucket, self._key(key), self.location, wait_s)

    def _key(self, key: str) -> str:
        return f"{self._prefix}/{key}".strip("/")
