"""A page's earlier states, and going back to one."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cluster.errors import ConflictError, NotFoundError
from pipelines.model.reading import Reading, new_reading_id
from pipelines.review.steady_page import with_page
from pipelines.store.events import Entry, read_entry
from pipelines.store.history import past_readings_of, reading_by_id
from pipelines.store.state import DocumentState

if TYPE_CHECKING:
    from pipelines.corpus import Corpus

CHANGED = "this page has changed since you opened it; look at it as it is now"


def earlier_states(corpus: "Corpus", doc_id: str, page: int) -> list[Reading]:
    """The latest first."""
    readings = with_page(corpus, doc_id, page, lambda document: past_readings_of(corpus.contents, document, page))
    return sorted((one for one in readings if not one.candidate), key=lambda one: one.at, reverse=True)


def restoring_entry(corpus: "Corpus", doc_id: str, page: int, seen: int, wanted: int, low_confidence: float) -> Entry:
    """It makes a new reading like the old one, so that this step can be taken back too."""

    def entry(document: DocumentState) -> Entry:
        state = document.pages[page - 1]
        if state.reading != seen:
            raise ConflictError(CHANGED)
        old = reading_by_id(corpus.contents, document, page, wanted) if wanted != seen else None
        if old is None or old.candidate:
            raise NotFoundError("this page has had no such earlier reading")
        again = replace(old, id=new_reading_id(), at=datetime.now(UTC), replaces=None, route=state.route or old.route)
        low = old.status == "read" and old.content.confidence < low_confidence
        return read_entry(doc_id, again, replaces=seen, low=low, restored=True)

    return with_page(corpus, doc_id, page, entry)
