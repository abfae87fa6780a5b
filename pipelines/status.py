"""How far a corpus is. This loads no index and no model, so that `pecia status` is quick."""

from itertools import islice

from msgspec.structs import replace

from pipelines.job_records.records import latest_job
from pipelines.job_records.screening import screened_job
from pipelines.search.results import Status
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.coverage import corpus_coverage, lane_statuses
from pipelines.store.failures import failures
from pipelines.store.skipped import skipped_files

FAILURES_SHOWN = 100


def corpus_status(view: CatalogueView) -> Status:
    status = _status(view)
    return replace(status, job=status.job and screened_job(status.job, view.hidden_names()))


def _status(view: CatalogueView) -> Status:
    job = latest_job(view.storage)
    while True:
        try:
            with view.now() as catalogue:
                segment, doc_ids = view.segment, catalogue.whole.doc_ids
                skipped = skipped_files(catalogue)
                return Status(
                    coverage=corpus_coverage(catalogue),
                    lanes=lane_statuses(catalogue.whole.tally, job.replicas if job else {}),
                    documents=len(doc_ids),
                    documents_sealed=sum(catalogue.documents[doc_id].sealed for doc_id in doc_ids),
                    failures=list(islice(failures(catalogue, view.storage, catalogue.sources), FAILURES_SHOWN)),
                    job=job,
                    skipped=len(skipped),
                    skipped_files=skipped[:FAILURES_SHOWN],
                )
        except OutdatedError:
            if not view.moved_since(segment):
                raise
