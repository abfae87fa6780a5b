"""Embedding and sealing, kept out of the writer's process and behind the lanes."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import ray
from ray.actor import ActorHandle
from ray.exceptions import OutOfMemoryError, RayActorError

from cluster.hardware import holds_gpu
from cluster.plan import Plan
from pipelines.flow.priority import EMBEDDING, yield_to_others
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry
from pipelines.store.state import DocumentState
from pipelines.store.storage import Storage

PAGES_PER_CALL = 8
IDLE_POLL_S = 0.1
MOST_DEATHS = 5  # In a row, on one piece of work.


class Indexer:
    def __init__(self, corpus: Path) -> None:
        from pipelines.search.indexing import Indexing

        self._indexing = Indexing(Storage(corpus), use_gpu=holds_gpu())
        yield_to_others(EMBEDDING)

    def embed(self, document: DocumentState, pages: Sequence[int]) -> list[Entry]:
        return self._indexing.embed(document, pages)

    def seal(self, document: DocumentState) -> list[Entry]:
        return [self._indexing.seal(document)]


class _Worker:
    """An indexer that is started when it is first needed, and replaced when it or its node is lost."""

    def __init__(self, corpus: Path, plan: Plan) -> None:
        self._corpus = corpus
        self._kind: Any = ray.remote(Indexer).options(num_cpus=plan.indexer_cpus, num_gpus=plan.indexer_gpus)
        self._actor: ActorHandle[Any] | None = None

    async def index(self, document: DocumentState, pages: Sequence[int], deaths: int = 0) -> list[Entry]:
        """Embeds the pages or, given none, seals the document."""
        actor = self._actor = self._actor or self._kind.remote(self._corpus)
        try:
            entries: list[Entry] = await (actor.embed.remote(document, pages) if pages else actor.seal.remote(document))
        except (RayActorError, OutOfMemoryError):
            self.close()
            if deaths == MOST_DEATHS:
                raise
            await asyncio.sleep(2**deaths)  # Ray takes some seconds to learn that a node is gone.
            return await self.index(document, pages, deaths + 1)
        return entries

    def close(self) -> None:
        if self._actor:
            ray.kill(self._actor)
        self._actor = None


class IndexerPool:
    """Lives beside the writer and hands out the work, so that no two seal one document at once."""

    def __init__(
        self, corpus: Path, catalogue: Catalogue, commit: Callable[[list[Entry]], Awaitable[object]], plan: Plan
    ) -> None:
        self._corpus, self._catalogue, self._commit, self._plan = corpus, catalogue, commit, plan
        self._embedding: set[tuple[str, int]] = set()
        self._sealing: set[str] = set()
        self.asked_about: list[str] = []  # These documents go first.

    @property
    def idle(self) -> bool:
        return not (self._catalogue.changed or self._embedding or self._sealing)

    async def run(self) -> None:
        """Ends only by an error, or by being cancelled."""
        workers = [asyncio.create_task(self._work()) for _ in range(self._plan.indexers)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()

    async def _work(self) -> None:
        with closing(_Worker(self._corpus, self._plan)) as worker:
            while True:
                if not (work := self._claim()):
                    await asyncio.sleep(IDLE_POLL_S)
                    continue
                document, pages = work
                await self._commit(await worker.index(document, pages))
                self._embedding -= {(document.doc_id, page) for page in pages}
                if not pages:
                    self._sealing.remove(document.doc_id)
                self._catalogue.changed[document.doc_id] = None

    def _claim(self) -> tuple[DocumentState, list[int]] | None:
        """A document with pages to embed or, with none, to seal."""
        changed = self._catalogue.changed
        while changed:
            first = next((doc_id for doc_id in reversed(self.asked_about) if doc_id in changed), None)
            document = self._catalogue.documents[first or next(iter(changed))]
            doc_id = document.doc_id
            if not document.sealed and doc_id not in self._sealing:
                numbered = enumerate(document.pages, 1)
                pages = [n for n, page in numbered if page.unembedded and (doc_id, n) not in self._embedding]
                if pages:
                    self._embedding |= {(doc_id, page) for page in pages[:PAGES_PER_CALL]}
                    return document, pages[:PAGES_PER_CALL]
                if document.ready_to_seal:
                    self._sealing.add(doc_id)
                    return document, []
            del changed[doc_id]
        return None
