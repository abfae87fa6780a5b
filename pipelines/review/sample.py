"""A seeded random sample of a corpus's pages, for people to check. Only its size and its seed are stored."""

import hashlib
import heapq
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from pipelines.storage.storage import Storage, StoreError
from pipelines.store.state import DocumentState, PageState

FOLDER = "review-samples"
MOST_PAGES = 5000
MOST_SEED = 2**32 - 1


class Draw(Struct, frozen=True):
    size: int
    seed: int
    by: str
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    def save(self, storage: Storage) -> None:
        """Earlier draws stay, so that a report can say if somebody tried seeds until the figure was good."""
        name = f"{self.at:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(4)}.json"
        storage.write(f"{FOLDER}/{name}", msgspec.json.encode(self) + b"\n")


class SampledPage(NamedTuple):
    doc_id: str
    page: int
    state: PageState


def stored_draws(storage: Storage) -> list[Draw]:
    """Oldest first. The last is the corpus's sample."""
    draws = []
    for key in (f"{FOLDER}/{name}" for name in storage.names(FOLDER) if name.endswith(".json")):
        try:
            draws.append(msgspec.json.decode(storage.read(key), type=Draw))
        except msgspec.DecodeError:
            raise StoreError(f"{key} of the corpus is damaged; delete it, and draw the sample again") from None
    return draws


def sampled_pages(documents: Iterable[DocumentState], draw: Draw) -> list[SampledPage]:
    """The settled pages of lowest rank, in order. So its first pages are a random sample too.

    A page that comes later has the same chance as any other, and a larger size keeps the pages of a smaller one.
    """
    pages = (
        SampledPage(document.doc_id, number, state)
        for document in documents
        for number, state in enumerate(document.pages, 1)
        if state.settled
    )
    return heapq.nsmallest(draw.size, pages, key=lambda one: _rank(draw.seed, one.doc_id, one.page))


def _rank(seed: int, doc_id: str, page: int) -> bytes:
    return hashlib.sha256(f"{seed}:{doc_id}:{page}".encode()).digest()
