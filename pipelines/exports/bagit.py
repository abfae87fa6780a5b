"""The files that make a folder a bag, after RFC 8493."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pipelines.exports.context import SOFTWARE, VERSION, Output
from pipelines.exports.escaping import writable
from pipelines.exports.names import distinct

PAYLOAD = "data"
MANIFEST, TAG_MANIFEST, INFO = "manifest-sha256.txt", "tagmanifest-sha256.txt", "bag-info.txt"
AGENT = "Bag-Software-Agent"
DOCUMENT_ID, DOCUMENT_NAME = "Internal-Sender-Identifier", "Internal-Sender-Description"


class PayloadFile(NamedTuple):
    name: str  # Within the payload.
    size: int
    sha256: str


class Bag:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._checksums: dict[str, str] = {}
        self._stems = defaultdict[str, set[str]](set)  # By ending.
        self._bytes = 0

    def add(self, path: Path, stem: str, ending: str) -> PayloadFile:
        """Moves a file in."""
        # The RFC encodes a percent sign in a manifest, and the Library of Congress's validator does not decode it.
        name = distinct(stem.replace("%", "_"), "2", self._stems[ending]) + ending
        target = self._folder / PAYLOAD / name
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
        size, checksum = target.stat().st_size, _sha256(target)
        self._checksums[f"{PAYLOAD}/{name}"] = checksum
        self._bytes += size
        return PayloadFile(name, size, checksum)

    def close(self, info: Mapping[str, str | None]) -> None:
        own = {
            AGENT: f"{SOFTWARE} {VERSION}",
            "Bagging-Date": datetime.now(UTC).date().isoformat(),
            "Payload-Oxum": f"{self._bytes}.{len(self._checksums)}",
        }
        tags = {
            "bagit.txt": "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
            INFO: "".join(f"{tag}: {' '.join(writable(one).split())}\n" for tag, one in {**own, **info}.items() if one),
            MANIFEST: _manifest(self._checksums),
        }
        tags[TAG_MANIFEST] = _manifest({name: hashlib.sha256(text.encode()).hexdigest() for name, text in tags.items()})
        for name, text in tags.items():
            (self._folder / name).write_bytes(text.encode())


def unlisted_files(folder: Path) -> list[str]:
    """Those that Pecia did not put there as parts of a bag."""
    listed = set()
    with suppress(FileNotFoundError):
        if (folder / INFO).read_bytes().startswith(f"{AGENT}: {SOFTWARE} ".encode()):
            lines = b"".join((folder / name).read_bytes() for name in (MANIFEST, TAG_MANIFEST)).splitlines()
            listed = {TAG_MANIFEST, *(line.decode(errors="replace").partition("  ")[2] for line in lines)}
    names = (one.name.removeprefix("/") for one in Output("", folder).files())
    return [name for name in names if name not in listed]


def are_of_one_document(first: Path, second: Path) -> bool:
    """A file that has changed has another id, and one that has moved another name."""
    shared = set.intersection(*(set((folder / INFO).read_bytes().splitlines()) for folder in (first, second)))
    return any(line.startswith((DOCUMENT_ID.encode(), DOCUMENT_NAME.encode())) for line in shared)


def _manifest(checksums: Mapping[str, str]) -> str:
    return "".join(f"{checksum}  {name}\n" for name, checksum in checksums.items())


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
