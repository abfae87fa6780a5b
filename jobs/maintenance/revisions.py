"""Changing models safely: marking pages to be read again, and bringing earlier readings back."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from cluster.errors import UsageError
from cluster.settings import VISION_LANES, Lane, Settings
from pipelines.indexing.in_process import finish_indexing
from pipelines.model.reading import Reading
from pipelines.sources.files import DiscoveredSource
from pipelines.storage.storage import Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, Routed, read_entry
from pipelines.store.known_sources import found_again
from pipelines.store.selection import Selection, past_readings, select
from pipelines.store.state import DocumentState
from pipelines.store.writer import Writer

Pages = dict[str, list[int]]  # By doc_id.


def chosen_pages(catalogue: Catalogue, storage: Storage, selection: Selection) -> Pages:
    pages: Pages = {}
    for document, reading in select(catalogue, Contents(storage), selection):
        if reading.status != "blank":
            pages.setdefault(document.doc_id, []).append(reading.page)
    return pages


def mark_for_rereading(
    writer: Writer, storage: Storage, pages: Pages, to: Lane | None, lanes: Sequence[Lane]
) -> list[DiscoveredSource]:
    """Each page goes to the lane `to`, or else to the one that it had. Returns the sources that a job must be given."""
    documents = [writer.catalogue.documents[doc_id] for doc_id in pages]
    found = [found_again(one, storage) for one in documents]  # First, so that a missing file changes nothing.
    entries = []
    for document in documents:
        for number in pages[document.doc_id]:
            page = document.pages[number - 1]
            if (lane := to or page.lane) not in lanes:
                cure = "`--to` names another" if lane not in VISION_LANES or not to else "`pecia doctor` says why"
                raise UsageError(f"the {lane} lane is not in use here; {cure}")
            assert page.route
            entries.append(Entry(Routed(document.doc_id, number, page.route, lane, after=page.reading)))
    writer.commit(entries)
    return found


def reversions(catalogue: Catalogue, storage: Storage, selection: Selection) -> Iterator[tuple[DocumentState, Reading]]:
    """The reading that each chosen page would get back. A page that never had another is left out."""
    contents = Contents(storage)
    for _, group in groupby(select(catalogue, contents, selection), key=lambda pair: pair[0].doc_id):
        pairs = list(group)
        document, past = pairs[0][0], past_readings(contents, pairs[0][0])
        yield from ((document, earlier) for _, now in pairs if (earlier := _before(now, past, selection.model)))


def revert(writer: Writer, storage: Storage, selection: Selection, settings: Settings) -> Pages:
    """Also embeds and seals whatever an interrupted call left."""
    pages: Pages = {}
    for doc_id, group in groupby(reversions(writer.catalogue, storage, selection), key=lambda pair: pair[0].doc_id):
        readings, states = [reading for _, reading in group], writer.catalogue.documents[doc_id].pages
        pages[doc_id] = [reading.page for reading in readings]
        threshold = settings.reading.low_confidence
        writer.commit(
            [
                read_entry(doc_id, one, replaces=states[one.page - 1].reading, low=one.content.confidence < threshold)
                for one in readings
            ]
        )
    finish_indexing(writer, storage)
    return pages


def _before(reading: Reading, past: Mapping[int, Reading], model: str | None) -> Reading | None:
    """The last good reading before this one. If a model is named, before all of that model's."""
    seen, made = set(), reading.at
    while (earlier := past.get(reading.replaces or 0)) and earlier.id not in seen:
        # After a revert, the reading that was replaced is the newer one, and must not come back.
        if earlier.status == "read" and earlier.content.model != model and earlier.at < made:
            return earlier
        seen.add(earlier.id)
        reading = earlier
    return None
