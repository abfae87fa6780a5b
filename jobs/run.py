"""`pecia run`, from the checks that cost nothing to the closing summary. `driver.py` has the part that needs Ray."""

import logging
import signal
import time
from pathlib import Path

import setproctitle

from cluster.errors import PeciaError, UsageError
from cluster.hardware import local_hardware
from cluster.plan import Plan
from cluster.ports import choose_port
from cluster.session import check_address, ray_session
from cluster.settings import Pool, Settings
from jobs.models import check_models, licence_notices, plan_for, pull
from jobs.request import Request
from jobs.summary import print_summary
from jobs.terminal import Terminal, counted
from pipelines.agenda import Agenda
from pipelines.sources.files import as_text
from pipelines.store.follower import Follower
from pipelines.store.header import check_vacant, corpus_embedder, has_header, pinned, write_header
from pipelines.store.records import FOLDER, JobRecord
from pipelines.store.storage import Storage
from pipelines.store.writer import Writer

USUAL_PORT, USUAL_DASHBOARD_PORT = 8000, 8265
RESUME = "Everything read so far is kept. Run the same command again to resume."


def run(request: Request, corpus: Path, terminal: Terminal, *, upgrade: bool = False, stay: bool = False) -> int:
    """Returns the exit status."""
    started, storage, settings = time.monotonic(), Storage(corpus), request.settings
    plan = None
    if settings.cluster.address is None:
        plan, settings = plan_for(settings, local_hardware(settings)), _with_ports(settings)
        licence_notices(settings, plan.served)
    else:  # Replicas fetch what the cluster turns out to need.
        check_models(settings)
        check_address(settings.cluster.address)
    is_new = not has_header(storage)
    _prepare_corpus(storage, settings, plan, terminal)

    skipped = f" Skipped {counted(request.skipped, 'other file')}." if request.skipped else ""
    terminal.err.print(f"Reading {counted(len(request.found), 'file')} into {as_text(storage.root)}.{skipped}")
    if plan and not is_new:
        with Writer(storage) as writer:  # Refuses now if another job is writing.
            done = Agenda(plan.lanes, upgrade, bool(request.passwords)).is_done(writer.catalogue, request.found)
        if done and not stay:
            terminal.err.print("Nothing is left to do.")
            return print_summary(terminal.out, Follower(storage), request.found, time.monotonic() - started)

    record = JobRecord([as_text(argument) for argument in request.arguments])
    log = storage.root / FOLDER / f"{record.id}.log"
    record.save(storage)
    terminal.divert_noise(log)
    if request.passwords:  # Ray shows a job's command line in its dashboard and logs.
        setproctitle.setproctitle(f"pecia run --corpus {as_text(storage.root)}")
    status = 1
    try:
        with ray_session(settings.cluster) as session:
            _interrupt_once()
            from jobs.driver import Driver

            with Driver(request, settings, storage, record, session, terminal) as driver:
                driver.digitise(upgrade)
                status = print_summary(terminal.out, Follower(storage), request.found, time.monotonic() - started)
                record.state = "done_with_failures" if status else "done"
                record.save(storage)
                if stay:
                    driver.stay()
    except (KeyboardInterrupt, SystemExit):  # Ray turns SIGTERM into the second.
        if record.state == "running":
            record.state = "interrupted"
            record.save(storage)
            terminal.err.print(f"Stopped. {RESUME}")
    except Exception as error:
        logging.getLogger(__name__).exception("the job failed")
        raise _failure(error, record, storage, log) from error
    return status


def _with_ports(settings: Settings) -> Settings:
    port = choose_port(settings.serve.port, USUAL_PORT, "--port")
    dashboard_port = choose_port(settings.cluster.dashboard_port, USUAL_DASHBOARD_PORT, "cluster.dashboard_port")
    if settings.cluster.metrics_port:
        choose_port(settings.cluster.metrics_port, 0, "cluster.metrics_port")
    if port == dashboard_port:
        raise UsageError(f"port {port} is the Ray dashboard's; choose another with --port")
    return settings.model_copy(
        update={
            "serve": settings.serve.model_copy(update={"port": port}),
            "cluster": settings.cluster.model_copy(update={"dashboard_port": dashboard_port}),
        }
    )


def _prepare_corpus(storage: Storage, settings: Settings, plan: Plan | None, terminal: Terminal) -> None:
    pools: list[Pool] = list(plan.served) if plan else ["ocr"]
    answers = bool(plan and plan.answers)
    if has_header(storage):
        pull(settings, corpus_embedder(storage), pools, answers, terminal.err.print)
        return
    check_vacant(storage)
    embedder = settings.search.embedder
    local = pull(settings, embedder, pools, answers, terminal.err.print)[embedder.model]
    write_header(storage, pinned(embedder, local))


def _interrupt_once() -> None:
    """A second Ctrl-C would cut the clean-up short and leave processes behind."""

    def interrupt(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    signals = (signal.SIGINT, signal.SIGTERM)
    for number in signals:
        signal.signal(number, interrupt)


def _failure(error: Exception, record: JobRecord, storage: Storage, log: Path) -> PeciaError:
    cause = getattr(error, "cause", error)  # Of an error that was raised in an actor.
    if not isinstance(cause, PeciaError):
        cause = PeciaError(f"{type(error).__name__}: {str(error).strip().rpartition(chr(10))[2]}")
    record.state, record.error = "failed", str(cause)
    try:
        record.save(storage)
    except PeciaError:  # As when the disk is full, which the cause says already.
        logging.getLogger(__name__).exception("cannot save the job's record")
    return cause if isinstance(cause, UsageError) else PeciaError(f"{cause}\nThe log is {as_text(log)}. {RESUME}")
