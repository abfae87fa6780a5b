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
    # No list has a restricted file, since a job's output may be passed on.
    failures: list[Failure]  # One more than are listed, if there are more.
    skipped: list[SkippedFile]  # The first of them.
    skipped_count: int
    files_failed: int  # With the missing ones.
    failed_files: list[str]  # The first of them.
    has_restricted_failures: bool

    @property
    def has_failures(self) -> bool:
        return bool(self.failures or self.files_failed) or self.has_restricted_failures


def summarise(catalogue: Catalogue, storage: Storage, keys: Sequence[str], places: Collection[str] = ()) -> JobSummary:
    """`places` are the folders, globs and manifests that it was given."""
    seen = Screen().of(catalogue, 0, today())
    keys = [*keys, *(inner.source.key for key in keys for inner in catalogue.attached_to(key))]
    states = list(filter(None, map(catalogue.sources.get, keys)))  # Another job may have found one gone.
    documents = [catalogue.documents[doc_id] for doc_id in {state.doc_id for state in states if state.doc_id}]
    removed = sum(document.removed for document in documents)
    unopened = [
        one.source
        for one in states
        if one.error or (one.doc_id in catalogue.failed and not catalogue.documents[one.doc_id].removed)
    ]
    skipped = skipped_files(seen, places)
    missing = [file.name for file in skipped if file.missing]
    all_missing = sum(file.missing for file in skipped_files(catalogue, places))
    restricted = [key for key in keys if key not in seen.sources]
    return JobSummary(
        documents=len(documents) - removed,
        documents_removed=removed,
        pages=Counter(page.kind for document in documents for page in document.pages),
        pages_kept_after_failure=sum(page.lane_failed for document in documents for page in document.pages),
        pages_with_hidden_text=sum(page.hidden_text for document in documents for page in document.pages),
        other_attached_files=sum(document.inspection.other_attached for document in documents),
        failures=list(islice(failures(seen, storage, keys), FAILURES_LISTED + 1)),
        skipped=skipped[:FAILURES_LISTED],
        skipped_count=len(skipped),
        files_failed=len(unopened) + all_missing,
        failed_files=[*(one.name for one in unopened if one.key in seen.sources), *missing][:FILES_NAMED],
        has_restricted_failures=all_missing > len(missing) or any(failures(catalogue, storage, restricted)),
    )
