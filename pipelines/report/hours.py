"""The machine time that a corpus's jobs have taken, from their records."""

from typing import NamedTuple

from pipelines.job_records.records import job_ids, stored_job
from pipelines.storage.storage import Storage

HOUR_S = 3600


class Hours(NamedTuple):
    """The hours are None if no job has recorded any."""

    jobs_recorded: int
    jobs_unrecorded: int
    running: float | None = None
    cpu: float | None = None
    gpu: float | None = None


def hours_of(storage: Storage) -> Hours:
    recorded = unrecorded = 0
    running_s = cpu_s = gpu_s = 0.0
    for job in (stored_job(storage, job_id) for job_id in job_ids(storage)):
        if job and job.usage:
            recorded += 1
            running_s += job.usage.running_s
            cpu_s += job.usage.cpu_s
            gpu_s += job.usage.gpu_s
        elif job is None or job.progress:  # One with no progress never began to read.
            unrecorded += 1
    if not recorded:
        return Hours(0, unrecorded)
    return Hours(recorded, unrecorded, running_s / HOUR_S, cpu_s / HOUR_S, gpu_s / HOUR_S)
