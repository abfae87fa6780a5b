"""The merged indexes' folders in a corpus's cache.

No two processes share one. Each takes a new slot and fills it with links to the files of the latest, which never
change once written. So there is nothing to agree on, and a killed process damages nothing.
"""

import os
import secrets
import shutil
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock
from msgspec import Struct

from pipelines.search.index.keywords import FOLDERS
from pipelines.search.index.passage_index import SavedIndex
from pipelines.storage import search_cache
from pipelines.storage.search_cache import STATE

LEAST_FREE_BYTES = 16 << 20
FORMAT = 3  # Raise it when terms, the schema or what is saved change. Older slots are then ignored.

_META, _MANAGED = "meta.json", ".managed.json"  # Tantivy's list of segments, and of the files that it may delete.


class _Stamp(NamedTuple):
    size: int
    modified_ns: int
    checksum: int


class _State(Struct):
    format: int
    embedder: str
    stamps: dict[str, _Stamp]
    index: SavedIndex


class Slot:
    """Outside the corpus, and gone when released, if the corpus cannot be written or its disk is full."""

    def __init__(self, local_cache: Path, embedder: str, self_purging: bool = False) -> None:
        self._cache, self._embedder = local_cache / search_cache.FOLDER, embedder
        self._stamps: dict[str, _Stamp] = {}
        self._lock: FileLock | None = None
        try:
            self.folder = self._cache / f"{search_cache.SELF_PURGING if self_purging else ''}{secrets.token_hex(8)}"
            self._cache.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self._cache).free < LEAST_FREE_BYTES:
                raise OSError("the disk is full")
            lock = search_cache.lock_of(self.folder)
            lock.acquire(timeout=-1)
            self.folder.mkdir()
            self._lock = lock
        except (OSError, NotImplementedError):
            self.folder = Path(tempfile.mkdtemp(prefix="pecia-search-"))

    def inherit(self) -> SavedIndex | None:
        """Fills the folder from the latest sound slot. None if there is none."""
        for _ in range(2):  # A slot's owner may replace files while they are being linked.
            for other in sorted(self._cache.glob(f"*/{STATE}"), key=_modified_ns, reverse=True):
                try:
                    return self._link(other.parent)
                except (OSError, ValueError, KeyError, TypeError):
                    self.empty()
        return None

    def empty(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._stamps = {}

    def save(self, index: SavedIndex) -> None:
        """Makes this the latest slot, and deletes those that nobody uses."""
        if not self._lock:
            return
        names = [name for folder in FOLDERS for name in _segment_files(self.folder, folder)[1]]
        stamps = {}
        for name in filter(None, [*names, index.vectors.clustered]):
            with suppress(FileNotFoundError):  # Tantivy has just merged it away.
                stamps[name] = self._stamps.get(name) or _stamp(self.folder / name)
        data = msgspec.msgpack.encode(_State(FORMAT, self._embedder, stamps, index))
        partial = self.folder / f".{STATE}"
        partial.write_bytes(zlib.crc32(data).to_bytes(4) + data)
        for folder in FOLDERS:  # Tantivy writes these for their owner alone, and other people may search too.
            shutil.copymode(partial, self.folder / folder / _META)
        partial.replace(self.folder / STATE)
        for name in self._stamps.keys() - stamps.keys() - set(names):
            (self.folder / name).unlink(missing_ok=True)
        self._stamps = stamps
        search_cache.delete_unused(self._cache, but=self.folder)

    def release(self, keep: bool = True) -> None:
        if not (keep and self._lock):
            shutil.rmtree(self.folder, ignore_errors=True)
        if self._lock:
            self._lock.release()

    def _link(self, other: Path) -> SavedIndex:
        data = memoryview((other / STATE).read_bytes())
        if zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
            raise ValueError("the state is damaged")
        state = msgspec.msgpack.decode(data[4:], type=_State)
        if (state.format, state.embedder) != (FORMAT, self._embedder):
            raise ValueError("the slot is for another version or embedder")
        names = [state.index.vectors.clustered]
        for folder in FOLDERS:
            meta, files = _segment_files(other, folder)
            (self.folder / folder).mkdir()
            (self.folder / folder / _META).write_bytes(meta)
            (self.folder / folder / _MANAGED).write_bytes(msgspec.json.encode([Path(name).name for name in files]))
            names += files
        for name in filter(None, names):
            self._link_file(other, name, state.stamps.get(name))
        return state.index

    def _link_file(self, other: Path, name: str, expected: _Stamp | None) -> None:
        target = self.folder / name
        if not target.resolve().is_relative_to(self.folder.resolve()):
            raise ValueError(f"{name} is outside the slot")
        try:
            os.link(other / name, target)
        except OSError:
            shutil.copy2(other / name, target)
        if expected:
            found = target.stat()
            # Only a file that has been touched is read: it may be damaged, or the corpus may have been copied.
            self._stamps[name] = expected if (found.st_size, found.st_mtime_ns) == expected[:2] else _stamp(target)
            if self._stamps[name].checksum != expected.checksum:
                raise ValueError(f"{name} is damaged")


def _segment_files(slot: Path, folder: str) -> tuple[bytes, list[str]]:
    """A keyword index's list of committed segments, and their files. Others in the folder may be half written."""
    meta = (slot / folder / _META).read_bytes()
    names = []
    for segment in msgspec.json.decode(meta)["segments"]:
        endings = ["idx", "pos", "term", "store", "fast", "fieldnorm"]
        endings += [f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []
        names += [f"{folder}/{segment['segment_id'].replace('-', '')}.{ending}" for ending in endings]
    return meta, names


def _stamp(file: Path) -> _Stamp:
    checksum = 0
    with file.open("rb") as stream:
        os.fsync(stream.fileno())  # After a power cut, size and time would otherwise vouch for lost content.
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
        found = os.fstat(stream.fileno())
    return _Stamp(found.st_size, found.st_mtime_ns, checksum)


def _modified_ns(file: Path) -> int:
    try:
        return file.stat().st_mtime_ns
    except OSError:
        return 0
