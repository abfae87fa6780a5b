"""What the checked pages of the random sample say about the machine's reading of the whole corpus."""

from datetime import datetime
from typing import NamedTuple

from cluster.settings import Lane
from pipelines.layout.markdown import to_text
from pipelines.model.reading import Reading
from pipelines.report.interval import Estimate, estimate
from pipelines.report.words import WordCounts, compared, words_of
from pipelines.review.sample import Draw, SampledPage, sampled_pages, stored_draws
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.contents import Contents
from pipelines.store.history import machine_reading
from pipelines.store.state import DocumentState

LEAST_PAGES = 20  # From fewer, the estimate would often be 100%, however wide its interval.
MOST_SKIPPED = 0.1  # Of the pages that count.


class Check(NamedTuple):
    """A page of the sample. The last three are None until a person has checked it."""

    document: str
    doc_id: str
    page: int
    lane: Lane | None
    confidence: float  # The machine's, as are the words.
    words: int = 0
    counts: WordCounts | None = None
    by: str | None = None
    at: datetime | None = None


class Sample(NamedTuple):
    draws: list[Draw]  # Oldest first.
    pages: list[Check]
    population: int  # The pages that it was drawn from.

    @property
    def counted(self) -> list[Check]:
        """The first pages, as far as they have been checked with few skipped.

        Checked pages beyond that were chosen by a person or by the review queue, and not by chance.
        """
        end = skipped = 0
        for position, page in enumerate(self.pages, 1):
            if page.counts is None:
                skipped += 1
            elif skipped <= MOST_SKIPPED * position:
                end = position
        return self.pages[:end]

    @property
    def skipped(self) -> int:
        return sum(page.counts is None for page in self.counted)

    @property
    def is_enough(self) -> bool:
        return len(self.counted) >= min(LEAST_PAGES, self.population)

    @property
    def checked_since(self) -> datetime | None:
        """A page that the review queue had checked before the draw does not begin the sample's checking."""
        times = [page.at for page in self.counted if page.at]
        if not times:
            return None
        drawn_at = next(draw.at for draw in self.draws if draw.seed == self.draws[-1].seed)
        return max(min(times), drawn_at)


class PageLengths:
    """Sums over pages' numbers of words."""

    def __init__(self) -> None:
        self.words = self._squares = 0

    def add(self, words: int) -> None:
        self.words += words
        self._squares += words**2

    @property
    def usual(self) -> int:
        """The mean length of the page that a word stands on. It is above the pages' mean where a few are very long."""
        return round(self._squares / (self.words or 1))


def checked_sample(view: CatalogueView, contents: Contents) -> Sample:
    draws, documents = stored_draws(view.storage), view.current_documents()
    population = sum(page.settled for document in documents for page in document.pages)
    sampled = sampled_pages(documents, draws[-1]) if draws else []
    checks = (_check(view, contents, one) for one in sampled)
    return Sample(draws, [check for check in checks if check], population)


def accuracy_of(sample: Sample, corpus: PageLengths) -> Estimate | None:
    """None if too little has been checked."""
    checked, lengths = [page.counts for page in sample.counted if page.counts], PageLengths()
    for counts in checked:
        lengths.add(counts.total)
    if not lengths.words or not sample.is_enough:
        return None
    # The machine may have missed a page's words, so its own counts are only the least that there can be.
    mean_words = max(1, lengths.words // len(checked))
    skipped = [max(page.words, mean_words) for page in sample.counted if page.counts is None]
    return estimate(checked, skipped, sample.population, max(corpus.usual, lengths.usual))


def _check(view: CatalogueView, contents: Contents, sampled: SampledPage) -> Check | None:
    """A page whose readings are damaged or lost is as good as unchecked."""
    doc_id, page, state = sampled
    unchecked = Check(view.title(doc_id), doc_id, page, state.lane, state.confidence)

    def check(document: DocumentState) -> Check:
        (current,) = contents.readings(document, [page])
        if (machine := machine_reading(contents, document, current)) is None:
            return unchecked
        text = _text(machine)
        read = unchecked._replace(lane=machine.lane, confidence=machine.content.confidence, words=len(words_of(text)))
        if current.corrected_by is None:
            return read
        return read._replace(counts=compared(_text(current), text), by=current.corrected_by, at=current.at)

    try:
        return view.with_document(doc_id, check)
    except OutdatedError:
        return unchecked


def _text(reading: Reading) -> str:
    return to_text(reading.content.blocks)
