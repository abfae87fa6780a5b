"""Finds damage to the journal, and starts the journal anew from all that is left."""

import time
from typing import NamedTuple

from pipelines.storage.header import QUARANTINE, TOMBSTONES
from pipelines.storage.storage import DamagedError, Storage
from pipelines.store import journal as journals
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Event
from pipelines.store.follower import Follower
from pipelines.store.journal import Journal, segment_key
from pipelines.store.repair.quarantine import keep_copy
from pipelines.store.repair.salvage import Salvage
from pipelines.store.tables.keys import sealed_ids

# A new journal's first number comes from the clock. No writer is as quick, so it is ahead of every follower.
SEGMENTS_PER_S = 100


class Mended(NamedTuple):
    key: str
    problem: str
    remedy: str


def checked_follower(storage: Storage) -> Follower:
    """Raises DamagedError also for what following alone does not notice. Another process may be writing."""
    # Whatever these listings show was logged before, so a follower that starts later must know of it.
    last, sealed = max(Journal(storage).segments(), default=0), {*sealed_ids(storage), *storage.names(TOMBSTONES)}
    follower = Follower(storage)
    journal = follower.journal
    if last > follower.segment:
        raise journal.damaged(segment_key(follower.segment + 1), "is missing")
    if unknown := sealed - follower.catalogue.documents.keys():
        raise journal.damaged(journals.FOLDER, f"does not know {len(unknown)} of the sealed documents")
    for segment in sorted(follower.catalogue.segments()):
        try:
            journal.check(segment)
        except DamagedError:
            follower.refresh()
            if segment in follower.catalogue.segments():  # Otherwise sealing has just made it spare.
                raise
    return follower


def recover(storage: Storage, cause: DamagedError, low_confidence: float | None = None) -> list[Mended]:
    """Only for the holder of the lock. If it is killed, the next call does the same again."""
    journal, problems = Journal(storage), {cause.key: cause.problem}
    try:
        start, catalogue = journal.load()
    except DamagedError as error:
        start, catalogue, problems[error.key] = 0, Catalogue(), error.problem
    segments = journal.segments()
    sound: dict[int, list[Event]] = {}
    for segment in segments:
        try:
            journal.check(segment)
            sound[segment] = journal.events(segment) if segment > start else []
        except DamagedError as error:
            problems[error.key] = error.problem
    catalogue = Salvage(storage, catalogue, sound).catalogue(low_confidence)
    damaged = [key for key in problems if key != journals.FOLDER and storage.exists(key)]
    for key in damaged:
        keep_copy(storage, key)
    journal.save(max(start, *segments, int(time.time() * SEGMENTS_PER_S)) + 1, catalogue)
    journal.delete(set(segments) - catalogue.segments())
    pages = [page for document in catalogue.documents.values() for page in document.pages]
    kept = sum(page.status is not None for page in pages)
    outcome = f"the catalogue was rebuilt from what is left, and has {kept:,} of its {len(pages):,} pages read"
    return [
        Mended(key, problem, f"it is kept in {QUARANTINE}/; {outcome}" if key in damaged else outcome)
        for key, problem in problems.items()
    ]
