"""Damaged files are moved aside, since a person may yet get something out of them."""

import shutil
from contextlib import suppress

from pipelines.storage.header import QUARANTINE
from pipelines.storage.storage import Storage


def quarantine_key(key: str) -> str:
    return f"{QUARANTINE}/{key.replace('/', '-')}"


def keep_copy(storage: Storage, key: str) -> None:
    with suppress(FileNotFoundError), storage.open(key) as file, storage.writing(quarantine_key(key)) as copy:
        shutil.copyfileobj(file, copy)


def set_aside(storage: Storage, key: str) -> None:
    keep_copy(storage, key)
    storage.delete(key)
