"""The folder in `local_cache` that holds the search indexes: a slot for each process that has searched the corpus."""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

FOLDER = "search"
STATE = "state.msgpack"  # No other process starts from a slot that lacks this file.
SELF_PURGING = "served-"  # The start of a slot's name, if its process notices removals and replaces it by itself.


def lock_of(slot: Path) -> FileLock:
    """Its process holds this for as long as it uses the slot."""
    return FileLock(slot.with_suffix(".lock"), timeout=0, thread_local=False)


def delete_unused(cache: Path, but: Path | None = None) -> None:
    for slot in {path.with_suffix("") for path in cache.glob("*")} - {but}:
        with suppress(OSError), lock_of(slot) as lock:
            shutil.rmtree(slot, ignore_errors=True)
            Path(lock.lock_file).unlink()


def purge(cache: Path) -> None:
    """After a removal, since the indexes hold the document's text."""
    delete_unused(cache)
    for slot in cache.glob("*/"):
        if slot.name.startswith(SELF_PURGING):
            with suppress(OSError):
                (slot / STATE).unlink()
        else:
            shutil.rmtree(slot, ignore_errors=True)
