"""Sources on S3. Listings say nearly all that is needed, so few requests are for one object."""

import mimetypes
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from pipelines.model.file_kinds import Kind, kind_by_name, sniff
from pipelines.sources.files import File, parent, relative
from pipelines.storage import s3
from pipelines.storage.errors import StoreError
from pipelines.storage.header import KEY as CORPUS_HEADER
from pipelines.storage.header import OWN_NAMES

PATIENCE_S = 5.0  # Beyond this it is for the job to wait.
LOOKUPS_BEFORE_LISTING = 8  # In one folder, as when a manifest names each of its objects.


def locate(address: str) -> tuple[s3.Bucket, str]:
    bucket, key = s3.split(address)
    return s3.Bucket(bucket, PATIENCE_S), key


class Objects:
    """Passes over whatever `allows` refuses. It remembers listings, so it is for one look at the store."""

    def __init__(self, allows: Callable[[str], bool]) -> None:
        self._allows = allows
        self._lookups: Counter[str] = Counter()
        self._listed: dict[str, dict[str, s3.Object]] = {}

    def file(self, address: str) -> File | None:
        (bucket, key), folder = locate(address), parent(address)
        if not key:
            return None
        self._lookups[folder] += 1
        if self._lookups[folder] > LOOKUPS_BEFORE_LISTING and folder not in self._listed:
            self._listed[folder] = {one.key: one for one in bucket.children(parent(key))[0]}
        found = self._listed[folder].get(key) if folder in self._listed else bucket.head(key)
        # Some tools mark a folder with an empty object of its name.
        return _file(bucket, found) if found and (found.size or not bucket.has_below(key)) else None

    def is_folder(self, address: str) -> bool:
        bucket, key = locate(address)
        return bucket.has_below(key)

    def subfolders(self, folder: str) -> list[str]:
        bucket, prefix = locate(folder)
        names = (key.rstrip("/").rpartition("/")[2] for key in bucket.children(prefix)[1])
        return list(filter(self._allows, (f"{folder}/{name}" for name in names)))

    def below(self, folder: str) -> list[File]:
        bucket, prefix = locate(folder)
        files = [_file(bucket, one) for one in bucket.below(prefix)]
        folders = {parent(file.address) for file in files}
        corpora = {parent(file.address) for file in files if file.name == CORPUS_HEADER}
        hidden = tuple(f"{corpus}/{name}/" for corpus in corpora if f"{corpus}/pages" in folders for name in OWN_NAMES)
        return [
            file
            for file in files
            if not (f"{file.address}/".startswith(hidden) or "/." in f"/{parent(relative(file.address, folder))}")
            and (file.size or file.address not in folders)
            and (self._allows(file.address) or not s3.is_address(file.address))  # That one fails, and is named.
        ]

    def matching(self, root: str, pattern: str) -> list[File]:
        parts = pattern.split("/")
        return [file for file in self.below(root) if _matches(relative(file.address, root).split("/"), parts)]

    def kind(self, file: File) -> Kind | None:
        """By name, and by content only where the name says nothing."""
        named = mimetypes.guess_type(f"./{file.name}")[0] not in (None, "application/octet-stream")
        if (by_name := kind_by_name(file.name)) or named or not file.size or not s3.is_address(file.address):
            return by_name
        bucket, key = locate(file.address)
        with suppress(FileNotFoundError):
            return sniff(bucket.get(key, (0, 12))[1])
        return None

    def read(self, address: str) -> bytes:
        bucket, key = locate(address)
        return bucket.get(key)[1]

    def is_gone(self, address: str) -> bool:
        with suppress(StoreError):
            if not s3.is_address(address):
                return not self._lists(address)
            return not (self.file(address) or self.is_folder(address))
        return False

    def _lists(self, odd_address: str) -> bool:
        folder = odd_address
        while not s3.is_address(folder):
            folder = folder.rpartition("/")[0]
        return any(file.address == odd_address for file in self.below(s3.normal(folder)))

    def holds_anything(self, folder: str) -> bool:
        with suppress(StoreError):
            return self.is_folder(folder)
        return False


def _file(bucket: s3.Bucket, found: s3.Object) -> File:
    return File(f"{s3.SCHEME}{bucket.name}/{found.key}".encode(), found.size, found.etag)


def _matches(names: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether the pattern matches this path, or a folder above it."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
    return bool(reached)
