"""From the passages that were found to the hits and citations that are shown."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from msgspec.structs import replace

from pipelines.model.reading import Reading
from pipelines.search.catalogue_records import fields_of, identifier_of, title_of
from pipelines.search.index.keywords import Matches
from pipelines.search.index.passages import Passage
from pipelines.search.locate import boxes_of, rounded
from pipelines.search.mentions import Seeker
from pipelines.search.results import Citation, Hit, Record
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState


class Presenter:
    """For one result."""

    def __init__(self, catalogue_view: CatalogueView, contents: Contents) -> None:
        self._catalogue_view, self._contents = catalogue_view, contents
        self._documents: dict[str, DocumentState] = {}

    def hit(self, passage: Passage, score: float) -> Hit:
        doc_id, chunk = passage
        document, boxes = self._document(doc_id), tuple(map(rounded, chunk.boxes))
        low = self._catalogue_view.is_low(doc_id, chunk.page)
        described = identifier_of(document), title_of(document)
        return Hit(document.title, doc_id, chunk.page, chunk.text, boxes, round(score, 4), low, *described)

    def citation(self, passage: Passage, quote: str) -> Citation:
        hit = self.hit(passage, 0)
        reading = self._readings(hit.doc_id, [hit.page]).get(hit.page)
        boxes = (reading and boxes_of(quote, reading.content.blocks)) or hit.boxes
        doubts = reading.content.doubts if reading and hit.low_confidence else ()
        return Citation(
            hit.document, hit.doc_id, hit.page, quote, boxes, hit.low_confidence, doubts, hit.identifier, hit.title
        )

    def records(self, doc_ids: Sequence[str]) -> list[Record]:
        records = []
        for document in map(self._document, doc_ids):
            fields = {name: value for source in document.sources.values() for name, value in fields_of(source).items()}
            records.append(Record(document.title, document.doc_id, identifier_of(document), title_of(document), fields))
        return records

    def mentioned(self, matches: Matches, whole_pages: bool) -> Iterator[Hit]:
        """A page's hit has each of its blocks that has a mention."""
        for doc_id, group in groupby(matches.passages, key=lambda passage: passage.doc_id):
            passages, states = list(group), self._document(doc_id).pages
            readings = self._readings(doc_id, [one.chunk.page for one in passages]) if whole_pages else {}
            for passage in passages:
                hit, chunk = self.hit(passage, 1.0), passage.chunk
                slips = chunk.page <= len(states) and states[chunk.page - 1].from_pixels
                seeker = Seeker(matches.terms, matches.languages, chunk.language, slips)
                text, mentions = (
                    seeker.in_blocks(readings[chunk.page].content.blocks) if chunk.page in readings else ("", [])
                )
                if mentions:
                    boxes = tuple(dict.fromkeys(box for mention in mentions for box in mention.boxes))
                    yield replace(hit, text=text, boxes=boxes, mentions=tuple(mentions))
                else:
                    yield replace(hit, mentions=tuple(seeker.in_text(hit.text)))

    def _document(self, doc_id: str) -> DocumentState:
        if doc_id not in self._documents:
            self._documents[doc_id] = self._catalogue_view.document(doc_id)
        return self._documents[doc_id]

    def _readings(self, doc_id: str, pages: Sequence[int]) -> dict[int, Reading]:
        """None if the pages have moved on since the search. The passages' own boxes must then do."""
        document = self._document(doc_id)
        with suppress(OutdatedError):
            return {one.page: one for one in self._contents.readings(document, [] if document.removed else pages)}
        return {}
