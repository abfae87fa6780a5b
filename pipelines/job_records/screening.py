"""A job's record as it looks to those who may not see restricted documents."""

from msgspec.structs import replace

from pipelines.job_records.records import JobRecord
from pipelines.store.hidden_names import HiddenNames


def screened_job(job: JobRecord, hidden: HiddenNames) -> JobRecord:
    if not hidden:
        return job
    screened, order, progress = hidden.screened, job.order, job.progress
    if order:
        order = replace(
            order,
            sources=tuple(map(screened, order.sources)),
            documents=tuple(map(screened, order.documents)),
            name=order.name and screened(order.name),
        )
    if progress:
        waiting_for = progress.waiting_for and screened(progress.waiting_for)
        progress = replace(progress, waiting_for=waiting_for, notices=tuple(map(screened, progress.notices)))
    return replace(
        job,
        name=screened(job.name),
        sources=list(map(screened, job.sources)),
        failed_files=list(map(screened, job.failed_files)),
        note=job.note and screened(job.note),
        error=job.error and screened(job.error),
        idempotency_key=job.idempotency_key and screened(job.idempotency_key),
        order=order,
        progress=progress,
    )
