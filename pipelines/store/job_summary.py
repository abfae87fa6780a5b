"""What became of a job's sources, in numbers."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

from msgspec import Struct

from pipelines.model.restrictions import today
from pipelines.model.source import SkippedFile
from pipelines.storage.storage import Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.failures import Failure, failures
from pipelines.store.restricted import Screen
from pipelines.store.skipped import skipped_files
from pipelines.store.state import Tally

FAILURES_LISTED = 50
FILES_NAMED = 10


class JobSummary(Struct, frozen=True):
    documents: int
    documents_removed: int
    pages: Tally
    pages_kept_after_failure: int  # The model that they want gave no reading, so an earlier one stands.
    pages_with_hidden_text: int
    other_attached_files: int  # Neither PDFs nor images.
    failures: list[Failure]  # One more than are listed, if there are more.
    skipped: list[SkippedFile]  # The first of them.
    skipped_count: int
    files_failed: int = 0  # With the missing ones.
    failed_files: list[str] = []  # The first of them that are not restricted.

    @property
    def has_failures(self) -> bool:
        return bool(self.failures) or any(file.missing for file in self.skipped)


def summarise(catalogue: Catalogue, storage: Storage, keys: Sequence[str], places: Collection[str] = ()) -> JobSummary:
    """`places` are the folders, globs and manifests that it was given."""
    skipped = skipped_files(catalogue, places)
    keys = [*keys, *(inner.source.key for key in keys for inner in catalogue.attached_to(key))]
    states = filter(None, map(catalogue.sources.get, keys))  # Another job may have found one gone.
    documents = [catalogue.documents[doc_id] for doc_id in {state.doc_id for state in states if state.doc_id}]
    removed = sum(document.removed for document in documents)
    seen = Screen().of(catalogue, 0, today())
    known = filter(None, map(catalogue.sources.get, keys))
    unopened = [
        one.source
        for one in known
        if one.error or (one.doc_id in catalogue.failed and not catalogue.documents[one.doc_id].removed)
    ]
    return JobSummary(
        documents=len(documents) - removed,
        documents_removed=removed,
        pages=Counter(page.kind for document in documents for page in document.pages),
        pages_kept_after_failure=sum(page.lane_failed for document in documents for page in document.pages),
        pages_with_hidden_text=sum(page.hidden_text for document in documents for page in document.pages),
        other_attached_files=sum(document.inspection.other_attached for document in documents),
        failures=list(islice(failures(catalogue, storage, keys), FAILURES_LISTED + 1)),
        skipped=skipped[:FAILURES_LISTED],
        skipped_count=len(skipped),
        files_failed=len(unopened) + sum(file.missing for file in skipped),
        failed_files=[
            *(one.name for one in unopened if one.key in seen.sources),
            *(file.name for file in skipped_files(seen, places) if file.missing),
        ][:FILES_NAMED],
    )
