"""Takes the command line's questions to a service or running job if there is one, and else answers them here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from cluster.errors import PeciaError, UsageError
from cluster.settings import load_settings
from jobs.client.discovery import Served, serving
from pipelines.search.filters import Filters
from pipelines.search.results import Answer, AnswerEvent, Hits, Turn
from pipelines.storage.header import corpus_embedder
from pipelines.storage.storage import Storage

if TYPE_CHECKING:
    from jobs.client.client import Docs
    from pipelines.corpus import Corpus

MATCHES_AT_A_TIME = 1000


class Asker:
    """A service answers with its own settings, so none is looked for when there is a `config`.

    Nor is one for `restricted` documents, which it shows only to a key with that right.
    """

    def __init__(self, place: Served | Storage, config: Path | None, restricted: bool = False) -> None:
        self._place, self._settings, self._restricted = place, load_settings(config), restricted
        if isinstance(place, Storage):
            corpus_embedder(place)  # Says so if this is no corpus.
            self._served = None if config or restricted else serving(place)
        elif config:
            raise UsageError("a service answers with its own settings, so --config goes with a corpus's folder only")
        else:
            self._served = place

    def search(self, question: str, doc: "Docs", top: int, filters: Filters) -> Hits:
        if served := self._served:
            with self._or_here():
                return served.client.search(served.name, question, doc, top, filters)
        return self.corpus.search(question, doc, top, filters)

    def search_all(self, question: str, doc: "Docs", top: int | None, filters: Filters, after: str | None) -> Hits:
        """With no `top`, every match."""

        def wanted(found: int) -> int:
            return MATCHES_AT_A_TIME if top is None else min(top - found, MATCHES_AT_A_TIME)

        result = first = self._matches(question, doc, wanted(0), filters, after)
        hits = list(result.hits)
        while result.next and wanted(len(hits)):
            result = self._matches(question, doc, wanted(len(hits)), filters, result.next)
            hits += result.hits
        is_whole = after is None and result.next is None
        return replace(
            result,
            hits=hits,
            mentions=sum(len(hit.mentions) for hit in hits) if is_whole else first.mentions,
            records=first.records,
        )

    def stream(
        self, question: str, doc: "Docs", top: int, filters: Filters, follow: bool, history: Sequence[Turn] = ()
    ) -> Iterator[AnswerEvent]:
        if served := self._served:
            event = None
            with self._or_here():
                for event in served.client.stream(
                    served.name, question, doc, top, filters, follow=follow, history=history
                ):
                    yield event
                return
            # A job stops serving as soon as it has finished, which may be just after its last answer.
            if isinstance(event, Answer) and (event.coverage.complete or not follow):
                return
        yield from self.corpus.stream(question, doc, top, filters, follow=follow, history=history)

    def _matches(self, question: str, doc: "Docs", top: int, filters: Filters, after: str | None) -> Hits:
        if served := self._served:
            with self._or_here():
                return served.client.search_all(served.name, question, doc, top, filters, after)
        return self.corpus.search_all(question, doc, top, filters, after)

    @contextmanager
    def _or_here(self) -> Iterator[None]:
        """Lets a service's failure pass where the corpus is at hand. A wrong question would be as wrong here."""
        try:
            yield
        except PeciaError as error:
            if isinstance(self._place, Served) or type(error) is UsageError:
                raise
            if not isinstance(error, UsageError):  # The rest of a batch need not wait for it again.
                self._served = None

    @cached_property
    def corpus(self) -> "Corpus":
        from pipelines.corpus import Corpus  # Slow to import, and not needed while a service answers.

        assert isinstance(self._place, Storage)
        return Corpus(self._place.location, self._settings, restricted=self._restricted)
