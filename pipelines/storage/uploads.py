"""Where a corpus keeps the files that callers send: `uploads/ID/NAME`, with a folder for each."""

import hashlib
import re

FOLDER = "uploads"
_UPLOAD_FOLDER = re.compile(rf"(?:^|/)({FOLDER}/[0-9a-f]{{32}})$")


def new_folder(unique: bytes) -> str:
    return f"{FOLDER}/{hashlib.sha256(unique).hexdigest()[:32]}"


def folder_key(address: str) -> str | None:
    """The key of this folder within its corpus, if it is an upload's."""
    match = _UPLOAD_FOLDER.search(address)
    return match[1] if match else None
