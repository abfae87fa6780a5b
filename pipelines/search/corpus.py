"""A corpus opened for questions. It follows the journal, so it works the same during a job and after it."""

import os
import threading
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import TypeVar

from cluster.errors import UsageError
from cluster.settings import Settings, load_settings
from pipelines.answers.writer import AnswerWriter
from pipelines.search.embedder import Embedder
from pipelines.search.index import PassageIndex
from pipelines.search.keywords import Passage
from pipelines.search.locate import boxes_of, rounded
from pipelines.search.quotes import Quote, best_quotes
from pipelines.search.results import Answer, Citation, Hit, Hits, Status
from pipelines.search.scope import find_id, find_source
from pipelines.store.contents import Contents, OutdatedError
from pipelines.store.coverage import Coverage, corpus_coverage, coverage_of, document_coverage, lane_statuses
from pipelines.store.failures import failures
from pipelines.store.follower import Follower
from pipelines.store.records import latest_job
from pipelines.store.storage import Storage

LONGEST_QUESTION = 4000  # Characters.
MOST_HITS = 1000
FAILURES_SHOWN = 100

Result = TypeVar("Result")


class Corpus:
    """Safe to share between threads. `doc` is a document's name, path, identifier or id."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        settings: Settings | None = None,
        *,
        writer: AnswerWriter | None = None,
        use_gpu: bool = False,
    ) -> None:
        self._settings, self._writer, self._use_gpu = settings or load_settings(), writer, use_gpu
        self._follower = Follower(Storage(Path(folder).expanduser()))
        self._contents = Contents(self._follower.storage)
        self._lock = threading.Lock()
        # Each document has an index of its own, so that a word's rarity is its rarity in that document.
        self._index_of = lru_cache(maxsize=16)(lambda _doc_id: PassageIndex(self._contents))

    def search(self, question: str, doc: str | None = None, top: int = 10) -> Hits:
        """The passages that best match the question, best first."""

        def find() -> Hits:
            ranked, coverage = self._rank(question, doc, top)
            return Hits([self._hit(passage, score) for passage, score in ranked], coverage)

        return self._current(find)

    def ask(self, question: str, doc: str | None = None, top: int = 5) -> Answer:
        """An answer quoted from the `top` best passages."""

        def answer() -> Answer:
            ranked, coverage = self._rank(question, doc, top)
            quotes = best_quotes(question, [passage for passage, _ in ranked])
            text = "\n".join(dict.fromkeys(quote.text for quote in quotes))
            return Answer(text or None, [self._citation(quote) for quote in quotes], coverage)

        return self._current(answer)

    def warm(self) -> None:
        """Load the models and bring the indexes up to date, so that the next question need not."""
        self._embedder.question("warm")
        self._current(self._whole_index)

    def status(self) -> Status:
        def status() -> Status:
            catalogue, job = self._follower.catalogue, latest_job(self._follower.storage)
            return Status(
                coverage=corpus_coverage(catalogue),
                lanes=lane_statuses(catalogue.whole.tally, job.replicas if job else {}),
                documents=len(catalogue.whole.doc_ids),
                documents_sealed=sum(catalogue.documents[doc_id].sealed for doc_id in catalogue.whole.doc_ids),
                failures=list(islice(failures(catalogue, self._contents, catalogue.sources), FAILURES_SHOWN)),
                job=job,
            )

        return self._current(status)

    def _current(self, work: Callable[[], Result]) -> Result:
        with self._lock:
            while True:
                self._follower.refresh()
                segment = self._follower.segment
                try:
                    return work()
                except OutdatedError:  # Sealing moved something. If the journal does not say so, it is lost.
                    self._follower.refresh()
                    if self._follower.segment == segment:
                        raise

    def _rank(self, question: str, doc: str | None, top: int) -> tuple[list[tuple[Passage, float]], Coverage]:
        _check(question, top)
        catalogue = self._follower.catalogue
        if doc is None:
            index, coverage = self._whole_index(), corpus_coverage(catalogue)
        elif (source := find_source(catalogue, doc)) and source.doc_id is None:
            return [], coverage_of(Counter(), files_waiting=int(not source.error), files_failed=int(bool(source.error)))
        else:
            document = catalogue.documents[(source and source.doc_id) or find_id(catalogue, doc)]
            index, coverage = self._index_of(document.doc_id), document_coverage(document)
            index.update(document)
        vector = self._embedder.question(question) if coverage.pages_embedded else None
        return index.search(question, vector, top), coverage

    def _whole_index(self) -> PassageIndex:
        catalogue = self._follower.catalogue
        for doc_id in list(catalogue.changed):
            if catalogue.documents[doc_id].current:
                self._whole.update(catalogue.documents[doc_id])
            else:
                self._whole.drop(doc_id)
            del catalogue.changed[doc_id]
        return self._whole

    @cached_property
    def _whole(self) -> PassageIndex:
        return PassageIndex(self._contents)

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder(self._follower.embedder, self._use_gpu)

    def _hit(self, passage: Passage, score: float) -> Hit:
        doc_id, chunk = passage
        title = self._follower.catalogue.documents[doc_id].title
        return Hit(title, doc_id, chunk.page, chunk.text, tuple(map(rounded, chunk.boxes)), round(score, 4))

    def _citation(self, quote: Quote) -> Citation:
        doc_id, chunk = quote.passage
        document = self._follower.catalogue.documents[doc_id]
        (reading,) = self._contents.readings(document, [chunk.page])
        boxes = boxes_of(quote.text, reading.content.blocks) or tuple(map(rounded, chunk.boxes))
        return Citation(document.title, doc_id, chunk.page, quote.text, boxes)


def _check(question: str, top: int) -> None:
    if not question.strip():
        raise UsageError("the question is empty")
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"the question has {len(question):,} characters, and the limit is {LONGEST_QUESTION:,}")
    if question != question.encode(errors="replace").decode():
        raise UsageError("the question is not valid Unicode text")
    if not 1 <= top <= MOST_HITS:
        raise UsageError(f"top must be from 1 to {MOST_HITS}, not {top}")
