"""How a question reaches a running job. It is a file, so that asking needs neither Ray nor the job's address."""

import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec

from pipelines.storage.storage import Storage, StoreError

FOLDER = "cache/asked"
MOST_KEPT = 100

Asked = dict[str, tuple[int, ...]]  # The key of each source, and its pages with provisional hits, best first.


def ask_first(storage: Storage, sources: Mapping[str, Sequence[int]]) -> None:
    with suppress(StoreError):  # Someone who may only read the corpus still gets an answer.
        if old := storage.names(FOLDER)[:-MOST_KEPT]:  # Nobody takes them while no job runs.
            storage.delete(*(f"{FOLDER}/{name}" for name in old))
        storage.write(f"{FOLDER}/{time.time_ns()}-{secrets.token_hex(4)}.json", msgspec.json.encode(sources))


def take_asked(storage: Storage) -> list[Asked]:
    """Oldest first. Only for the writer."""
    asked = []
    with suppress(StoreError):  # An outage is for commits to report.
        for key in (f"{FOLDER}/{name}" for name in storage.names(FOLDER)):
            with suppress(OSError, msgspec.DecodeError):
                asked.append(msgspec.json.decode(storage.read(key), type=Asked))
            storage.delete(key)
    return asked
