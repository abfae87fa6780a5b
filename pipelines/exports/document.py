"""A document that is being exported. Its pages come a row group at a time, while a job may still be writing them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby
from typing import TypeVar

import pyarrow as pa

from cluster.errors import NotFoundError, PeciaError
from pipelines.exports.description import Description
from pipelines.exports.names import IMAGE_ENDING, distinct, file_stem, folded, page_name
from pipelines.exports.options import ExportOptions
from pipelines.exports.page import ExportPage
from pipelines.layout.continuation import link_tables
from pipelines.model.page import Block
from pipelines.pages.shards import Shard, shards_of
from pipelines.sources.files import DiscoveredSource, as_text
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue_view import CatalogueView, copy_of
from pipelines.store.contents import Contents
from pipelines.store.known_sources import found_again
from pipelines.store.state import DocumentState
from pipelines.store.tables.keys import table_key
from pipelines.store.tables.schemas import PAGES_PER_GROUP, open_parquet

Result = TypeVar("Result")


class ExportDocument:
    def __init__(self, catalogue_view: CatalogueView, doc_id: str, stem: str, choice: ExportOptions) -> None:
        self.doc_id, self.stem = doc_id, stem
        self.contents = Contents(catalogue_view.storage)
        self.options, self.where, self._catalogue_view = choice, choice.where, catalogue_view
        self._catch_up()
        self._page_names: set[str] = set()
        self.title, self.description = self.state.title, Description.of(self.state)
        self.numbers = [page for page in range(1, len(self.state.pages) + 1) if self.where.has_page(page)]

    @property
    def found(self) -> DiscoveredSource:
        """Raises PeciaError if the source has moved, changed or cannot be reached."""
        if isinstance(self._found, PeciaError):
            raise self._found.with_traceback(None)
        return self._found

    @cached_property
    def _found(self) -> DiscoveredSource | PeciaError:
        try:
            return found_again(self.state, self.contents.storage, self.options.moved_to)
        except PeciaError as error:
            return error

    @cached_property
    def changed(self) -> Sequence[int]:
        """Those of the chosen pages that were read or corrected since the date, if one was given."""
        if (since := self.options.since) is None:
            return self.numbers
        if self.state.sealed:  # One column is a hundred times quicker to read than the pages.
            with (
                suppress(OSError, pa.ArrowException),
                self._catalogue_view.storage.open(table_key("pages", self.doc_id)) as file,
            ):
                times = open_parquet(file).read(["read_at"], use_threads=False)["read_at"].to_pylist()
                return [page for page in self.numbers if times[page - 1] >= since]
        return [page.number for page in self.pages() if page.reading and page.reading.at >= since]

    def pages(self, numbers: Sequence[int] | None = None) -> Iterator[ExportPage]:
        return chain.from_iterable(self.groups(numbers))

    def groups(self, numbers: Sequence[int] | None = None) -> Iterator[list[ExportPage]]:
        """All the chosen pages, or these, with the chosen blocks."""
        last = 0
        blocks: tuple[Block, ...] = ()
        for run in row_groups(self.numbers if numbers is None else numbers):
            group = []
            for page in self.fetch(self._load, run):
                before = blocks if page.number == last + 1 else ()
                last, blocks = page.number, link_tables(before, page.blocks)  # Sealing does this too, but later.
                linked = page.with_blocks(blocks)
                group.append(linked.only(self.where.types, before) if self.where.types else linked)
            yield group

    def shard(self, page: int) -> Shard:
        return next(shards_of(self.found, self.state.inspection, [page], 1))

    def image_name(self, page: ExportPage) -> str | None:
        """Of the image file that holds the page. Until it is read, only the source can tell."""
        if page.facts:
            return page.facts.image.file if page.facts.image else None
        if len(self.state.inspection.file_pages) == 1:
            return self.title.rpartition("/")[2] if IMAGE_ENDING.search(self.title) else None
        with suppress(PeciaError):
            return as_text(self.shard(page.number).files[0].name)
        return None

    def page_stem(self, page: ExportPage) -> str:
        """For a file that holds one page. It is named after the page's image file, if there is one."""
        if len(self.state.pages) == 1 and IMAGE_ENDING.search(self.title):
            return self.stem
        name = page_name(page.number)
        if image := self.image_name(page):
            name = file_stem(image)
            if self._pages_by_image[folded(name)] > 1:
                name += f"-{page.number:04}"
        return f"{self.stem}/{distinct(name, f'{page.number:04}', self._page_names)}"

    @cached_property
    def _pages_by_image(self) -> Counter[str]:
        """A TIFF may hold many pages, and 1.tif and 1.jpg share a stem."""
        counts, names = self.state.inspection.file_pages, [self.title.rpartition("/")[2]]
        if len(counts) > 1:
            with suppress(PeciaError):
                names = [as_text(file.name) for file in self.found.files]
        return Counter(
            folded(file_stem(name)) for name, count in zip(names, counts, strict=False) for _ in range(count)
        )

    def fetch(self, read: Callable[[DocumentState, Sequence[int]], Result], pages: Sequence[int]) -> Result:
        """Tries again where sealing has moved the pages meanwhile."""
        while True:
            try:
                return read(self.state, pages)
            except OutdatedError:
                if not self._catalogue_view.moved_since(self._segment):
                    raise
                self._catch_up()
                if self.state.removed:
                    raise NotFoundError("it was removed from the corpus during the export") from None

    def _catch_up(self) -> None:
        with self._catalogue_view.now() as catalogue:
            if self.doc_id not in catalogue.documents:
                raise NotFoundError("a document was restricted while it was being exported")
            self.state, self._segment = copy_of(catalogue.documents[self.doc_id]), self._catalogue_view.segment

    def _load(self, state: DocumentState, pages: Sequence[int]) -> list[ExportPage]:
        read = [page for page in pages if state.pages[page - 1].status]
        readings = dict(zip(read, self.contents.readings(state, read), strict=True))
        return [ExportPage(page, state.pages[page - 1], readings.get(page)) for page in pages]


def row_groups(pages: Sequence[int]) -> Iterator[list[int]]:
    return (list(run) for _, run in groupby(pages, lambda page: (page - 1) // PAGES_PER_GROUP))
