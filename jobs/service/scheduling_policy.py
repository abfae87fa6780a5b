"""The rules of the service's jobs: which run, what share of a lane each gets, and what may be done to one."""

from collections.abc import Collection, Iterable, Mapping
from datetime import time

from cluster.errors import ConflictError
from cluster.settings import Pool
from pipelines.job_records.records import UNFINISHED, Action, JobRecord, JobState

# For each action, the states that it applies to and the state that it leads to.
_ACTIONS: dict[Action, tuple[Collection[JobState], JobState]] = {
    "pause": (UNFINISHED, "paused"),
    "resume": ({"paused", "queued", "running"}, "queued"),
    "cancel": ({*UNFINISHED, "cancelled"}, "cancelled"),
    "retry": ({"failed", "cancelled", "done_with_failures", "done"}, "queued"),
}


def state_after(record: JobRecord, action: Action) -> JobState:
    """Pausing, resuming or cancelling twice is as good as once."""
    allowed, state = _ACTIONS[action]
    if record.state not in allowed:
        others = [other for other, (states, _) in _ACTIONS.items() if record.state in states]
        raise ConflictError(
            f"job {record.id} is {record.state.replace('_', ' ')}, so it takes {' or '.join(others)} and not {action}"
        )
    return "running" if (action, record.state) == ("resume", "running") else state


def priority(record: JobRecord) -> int:
    return record.order.priority if record.order else 0


def due(records: Iterable[JobRecord], now: time, at_once: int) -> dict[str, str | None]:
    """For each job that wants to run: None if it may, and else what it waits for. A higher priority displaces."""
    wanting = [record for record in records if record.state in ("queued", "running")]
    wanting.sort(key=lambda record: (-priority(record), record.state != "running", record.started_at))
    verdicts: dict[str, str | None] = {}
    for record in wanting:
        if record.order and not record.order.allows(now):
            verdicts[record.id] = f"it runs only in the hours {record.order.hours}"
        elif at_once:
            verdicts[record.id] = None
            waits_for_sources = record.state == "running" and record.progress and record.progress.waiting_for
            if not waits_for_sources:
                at_once -= 1
        else:
            verdicts[record.id] = "other jobs have every place (serve.jobs_at_once)"
    return verdicts


def shares(
    running: Collection[tuple[JobRecord, Mapping[Pool, str]]], parses: Mapping[str, int]
) -> tuple[dict[str, dict[Pool, float]], dict[str, float]]:
    """Each lane's slots are split evenly between the jobs of the highest priority that have pages for it, and the
    calls of /v1/parse that have. Gives each job's shares, and a parse's share of each application.
    """
    wanting: dict[str, list[JobRecord]] = {}
    for record, apps in running:
        for pool, app in apps.items():
            progress = record.progress
            if progress and not progress.waiting_for and pool != "candidate" and progress.lanes[pool].waiting:
                wanting.setdefault(app, []).append(record)

    def share(record: JobRecord, app: str) -> float:
        rivals = [priority(other) for other in wanting.get(app, ()) if other is not record]
        equals = rivals.count(priority(record)) + parses.get(app, 0)
        return 0.0 if any(rival > priority(record) for rival in rivals) else 1 / (1 + equals)

    def share_of_parse(app: str) -> float:
        rivals = [priority(record) for record in wanting.get(app, ())]
        return 1 / (parses[app] + rivals.count(max(rivals, default=0)))

    of_jobs = {record.id: {pool: share(record, app) for pool, app in apps.items()} for record, apps in running}
    return of_jobs, {app: share_of_parse(app) for app in parses}
