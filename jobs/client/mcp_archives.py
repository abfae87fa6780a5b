"""What `pecia mcp` offers: a corpus on disk, or one of a service, whose keys, limits and audit log then apply."""

from asyncio import to_thread
from functools import partial
from pathlib import Path

from cluster.errors import ConflictError, NotFoundError
from cluster.settings import load_settings
from jobs.client.discovery import Served
from jobs.client.questions import Asker
from pipelines.review.document_list import document_in
from pipelines.review.image import page_jpeg, shard_of
from pipelines.review.page_text import doc_id_of, page_text
from pipelines.runtimes.process_pool import ProcessPool
from pipelines.search.filters import Filters
from pipelines.search.results import Answer, Hits, PageText, Status, Turn
from pipelines.storage.storage import Storage

ASK_TOP = 5


class OneArchive:
    def __init__(self, place: Served | Storage, config: Path | None) -> None:
        self._place, self._asker = place, Asker(place, config)
        self._name = place.name
        self._limit_s = load_settings(config).limits.page_timeout_s

    def names(self) -> list[str]:
        return [self._name]

    def open(self, name: str) -> "OneArchive":
        if name != self._name:
            raise NotFoundError(f"no corpus named {name!r} is open here, only {self._name!r}")
        return self

    async def search(self, query: str, docs: list[str] | None, top: int, filters: Filters) -> Hits:
        return await to_thread(self._asker.search, query, docs, top, filters)

    async def search_all(
        self, query: str, docs: list[str] | None, top: int, filters: Filters, after: str | None
    ) -> Hits:
        return await to_thread(self._asker.search_all, query, docs, top, filters, after)

    async def ask(self, question: str, docs: list[str] | None, filters: Filters, history: list[Turn]) -> Answer:
        *_, answer = await to_thread(lambda: list(self._asker.stream(question, docs, ASK_TOP, filters, False, history)))
        assert isinstance(answer, Answer)
        return answer

    async def page_text(self, doc: str, page: int) -> PageText:
        if isinstance(place := self._place, Served):
            return await to_thread(place.client.page_text, place.name, doc, page)
        return await to_thread(lambda: page_text(self._asker.corpus, doc, page))

    async def page_image(self, doc: str, page: int, side: int) -> bytes:
        if isinstance(place := self._place, Served):
            return await to_thread(place.client.page_image, place.name, doc, page, side)
        return await to_thread(self._draw, place, doc, page, side)

    async def status(self) -> Status:
        if isinstance(place := self._place, Served):
            return await to_thread(place.client.status, place.name)
        return await to_thread(lambda: self._asker.corpus.status())

    def _draw(self, storage: Storage, doc: str, page: int, side: int) -> bytes:
        """In a process of its own, since a bad file can crash or hang the parser."""
        doc_id = doc_id_of(self._asker.corpus, doc)
        with self._asker.corpus.catalogue_view.now() as catalogue:
            document = document_in(catalogue, doc_id, page)
        with ProcessPool(1) as pool:
            (jpeg,) = pool.map(
                partial(page_jpeg, side_px=side, limit_s=self._limit_s), [shard_of(storage, document, page)]
            )
        if jpeg is None:
            raise ConflictError("the page cannot be shown: drawing it crashed or hung")
        return jpeg
