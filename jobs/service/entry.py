"""What a Ray job of the service runs. Given its cluster and the run's name, it asks the scheduler for the rest."""

import logging
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from cluster.errors import PeciaError, UsageError
from cluster.session import ray_log_folder, ray_session
from cluster.settings import load_settings
from jobs.cli.output.summary import print_summary
from jobs.cli.output.terminal import Terminal, counted
from pipelines.job_records.records import JobState, now
from pipelines.storage.storage import Storage
from pipelines.store.follower import Follower

if TYPE_CHECKING:
    from jobs.service.run_spec import RunSpec
    from jobs.service.scheduler import Scheduler


def main(address: str, run: str) -> int:
    terminal = Terminal()
    with ray_session(load_settings(overrides={"cluster": {"address": address}}).cluster):
        from pipelines.flow.actor_names import SCHEDULER, named
        from pipelines.flow.actors import wait

        noise = Path(ray_log_folder(), f"{run}.log")
        terminal.divert_noise(noise)
        scheduler: Scheduler = named(SCHEDULER, "the service")
        state: JobState
        try:
            spec = wait(scheduler.spec(run))
            state, error = "done_with_failures" if _digitise(run, spec, scheduler, terminal) else "done", None
        except Exception as fault:
            from jobs.running.driver import explained

            logging.getLogger(__name__).exception("the job failed")
            lasting = isinstance(cause := explained(fault), UsageError)
            state, error = "failed" if lasting else "queued", str(cause)
            terminal.err.print(f"{now():%F %T} UTC: {error}" + ("" if lasting else f"\nRay's log of it is {noise}."))
        try:
            wait(scheduler.finish(run, state, error))
        except PeciaError:  # It was stopped meanwhile.
            return 1
    return int(error is not None)


def _digitise(run: str, spec: "RunSpec", scheduler: "Scheduler", terminal: Terminal) -> int:
    from jobs.running.driver import Driver
    from pipelines.flow.actors import wait

    started, storage = time.monotonic(), Storage(spec.corpus, spec.service.limits.outage_s)
    if away := spec.away():
        raise PeciaError(away)
    for place in spec.missing():
        terminal.err.print(f"Left out, since it is gone: {place}")
    request = spec.request()
    terminal.err.print(f"{now():%F %T} UTC: reading {counted(len(request.found), 'file')}.")
    with Driver(run, request, spec.plan, storage, terminal.err) as driver:
        driver.digitise(spec.order.upgrade, lambda report: wait(scheduler.report(run, report)))
    return print_summary(terminal.out, Follower(storage), request.found, time.monotonic() - started)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
