"""Takes the command line's questions to a running job if there is one, and else answers them in this process."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cluster.settings import load_settings
from jobs.client import Docs, JobClient, JobGoneError
from pipelines.search.filters import Filters
from pipelines.search.results import Answer, AnswerEvent, Hits
from pipelines.store.header import corpus_embedder
from pipelines.store.storage import Storage

if TYPE_CHECKING:
    from pipelines.search.corpus import Corpus

MATCHES_AT_A_TIME = 1000


class Asker:
    """A job answers with its own settings, so it is not asked when there is a `config`."""

    def __init__(self, folder: Path, config: Path | None, filters: Filters) -> None:
        self._folder, self._settings, self._filters = folder, load_settings(config), filters
        corpus_embedder(Storage(folder))  # Says so if this is no corpus.
        self._job = None if config else JobClient.find(Storage(folder))

    def search(self, question: str, doc: Docs, top: int) -> Hits:
        if self._job:
            with suppress(JobGoneError):
                return self._job.search(question, doc, top, self._filters)
        return self._corpus.search(question, doc, top, self._filters)

    def search_all(self, question: str, doc: Docs, top: int | None, after: str | None) -> Hits:
        """With no `top`, every match."""

        def wanted(found: int) -> int:
            return MATCHES_AT_A_TIME if top is None else min(top - found, MATCHES_AT_A_TIME)

        result = self._matches(question, doc, wanted(0), after)
        hits = list(result.hits)
        while result.next and wanted(len(hits)):
            result = self._matches(question, doc, wanted(len(hits)), result.next)
            hits += result.hits
        return replace(result, hits=hits)

    def stream(self, question: str, doc: Docs, top: int, follow: bool) -> Iterator[AnswerEvent]:
        if self._job:
            event = None
            with suppress(JobGoneError):
                for event in self._job.stream(question, doc, top, self._filters, follow=follow):
                    yield event
            # A job stops serving as soon as it has finished, which may be before its last answer.
            if isinstance(event, Answer) and (event.coverage.complete or not follow):
                return
        yield from self._corpus.stream(question, doc, top, self._filters, follow=follow)

    def _matches(self, question: str, doc: Docs, top: int, after: str | None) -> Hits:
        if self._job:
            with suppress(JobGoneError):
                return self._job.search_all(question, doc, top, self._filters, after)
        return self._corpus.search_all(question, doc, top, self._filters, after)

    @cached_property
    def _corpus(self) -> "Corpus":
        from pipelines.search.corpus import Corpus  # Slow to import, and not needed while a job answers.

        return Corpus(self._folder, self._settings)
