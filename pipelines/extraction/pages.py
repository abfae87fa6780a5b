"""One document's pages, as far as they are read, and the search for a field in them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from pipelines.exports.document import row_groups
from pipelines.exports.page import ExportPage
from pipelines.extraction.fields import Field
from pipelines.extraction.values import Typed, Value
from pipelines.layout.continuation import link_tables
from pipelines.layout.geometry import union
from pipelines.model.page import Block, Box
from pipelines.search.chunks import chunks_of
from pipelines.search.filters import Where
from pipelines.search.index.passage_index import PassageIndex
from pipelines.search.index.passages import Passage
from pipelines.search.index.terms import words_of
from pipelines.search.locate import BlockWords, boxes_of, folded, rounded
from pipelines.search.query import parse_query
from pipelines.search.ranking import retrieve
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState
from pipelines.store.tables.faiss_index import Vectors

OPENING_PASSAGES = 2


class DocumentPages:
    def __init__(
        self, contents: Contents, state: DocumentState, where: Where, vector: Callable[[Field], Vectors | None]
    ) -> None:
        self._contents, self.state, self._where, self._vector = contents, state, where, vector
        read = (number for number, page in enumerate(state.pages, 1) if page.status == "read")
        self.numbers = [number for number in read if where.has_page(number)]
        self._kept: dict[int, ExportPage] = {}

    def at(self, numbers: Sequence[int]) -> list[ExportPage]:
        """They are kept, since one field's pages are often the next one's."""
        self._kept |= {page.number: page for page in self._load(sorted(set(numbers) - self._kept.keys()))}
        return [self._kept[number] for number in numbers]

    def __iter__(self) -> Iterator[ExportPage]:
        last: ExportPage | None = None
        for group in row_groups(self.numbers):
            for page in self._load(group):
                before = last.blocks if last and last.number == page.number - 1 else ()
                last = page.with_blocks(link_tables(before, page.blocks))
                yield last

    def passages(self, field: Field, top: int) -> list[Passage]:
        """The best for a field, after those that open the document, which say what it is in words of their own."""
        (first,) = self.at(self.numbers[:1])
        assert first.reading
        opening = [Passage(self.state.doc_id, chunk) for chunk in chunks_of(first.reading)[:OPENING_PASSAGES]]
        words = " ".join(words_of(field.name_and_description))  # So that none is taken for an operator.
        where = self._where._replace(doc_ids=frozenset([self.state.doc_id]))
        ranked = retrieve(self._index, parse_query(words), self._vector(field), where, top)
        return list({one.chunk.text: one for one in (*opening, *(one.passage for one in ranked))}.values())

    @cached_property
    def _index(self) -> PassageIndex:
        index = PassageIndex(self._contents)
        index.update(self.state)
        index.keywords.commit()
        index.keywords.close()
        return index

    def _load(self, numbers: Sequence[int]) -> list[ExportPage]:
        readings = self._contents.readings(self.state, numbers)
        return [ExportPage(one.page, self.state.pages[one.page - 1], one) for one in readings]


def page_text(page: ExportPage) -> str:
    return "\n".join(block.text for block in page.blocks)


def evidenced(found: Typed, page: ExportPage, quote: str, box: Box | None = None) -> Value:
    """The box is the value's own where its words can be found, and else the quotation's."""
    box = box or _box_in(page.blocks, quote, found.printed)
    return Value(found.value, found.unit, page.number, quote, box and rounded(box), page.note)


def _box_in(blocks: Sequence[Block], quote: str, printed: str) -> Box | None:
    for block in blocks:
        if (start := block.text.find(quote)) >= 0 and folded(printed) in folded(quote):
            before = block.text[: start + max(quote.find(printed), 0)]
            return union(BlockWords(block).line_boxes(printed, before))
    boxes = boxes_of(quote, blocks)
    return union(boxes) if boxes else None
