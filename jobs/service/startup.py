"""`pecia serve`, from the checks that cost nothing to the last line that it prints."""

import asyncio
import contextlib
import logging
from collections import Counter
from typing import TYPE_CHECKING, Any, cast

import msgspec

from cluster.errors import PeciaError, UsageError
from cluster.session import Session, ray_session
from cluster.settings import Settings
from jobs.cli.output.terminal import Terminal
from jobs.client.discovery import SERVICE_FILE
from jobs.running.models import fitted_plan
from jobs.running.preflight import interrupt_once, prepare
from jobs.service.job_store import JobStore
from pipelines.runtimes.threads import in_own_thread
from pipelines.sources.files import as_text
from pipelines.storage.storage import Storage
from serve_apps.api.keys import Keys, load_keys

if TYPE_CHECKING:
    from jobs.service.scheduler import Scheduler

RESTART_S = 1
STOP_TIMEOUT_S = 30
RESUME = "Unfinished jobs go on when it is started again."


def serve(settings: Settings, terminal: Terminal) -> None:
    corpora = _corpora(settings)
    keys = load_keys(settings.serve)
    settings, _ = prepare(settings, corpora, terminal)
    log = corpora[0].local_cache / "service.log"
    terminal.divert_noise(log)
    try:
        with ray_session(settings.cluster) as session:
            interrupt_once()
            asyncio.run(_serve(settings, corpora, keys, session, terminal))
    except (KeyboardInterrupt, SystemExit):  # Ray turns SIGTERM into the second.
        terminal.err.print(f"Stopped. {RESUME}")
    except UsageError:
        raise
    except Exception as error:
        from pipelines.flow.actors import explained

        logging.getLogger(__name__).exception("the service failed")
        raise PeciaError(f"{explained(error)}\nThe log is {as_text(log)}. {RESUME}") from error


def _corpora(settings: Settings) -> list[Storage]:
    corpora = list({storage.location: storage for storage in map(Storage, settings.serve.corpora)}.values())
    if not corpora:
        raise UsageError("name at least one corpus to serve, with --corpus or in serve.corpora")
    names = Counter(storage.name for storage in corpora)
    if twice := [name for name, count in names.items() if count > 1]:
        raise UsageError(f"two corpora are named {twice[0]!r}; a corpus is known by the name of its folder")
    if isinstance(roots := settings.serve.roots, dict) and (unknown := roots.keys() - names.keys()):
        raise UsageError(f"serve.roots names {min(unknown)!r}, and the corpora are {', '.join(names)}")
    return corpora


async def _serve(settings: Settings, corpora: list[Storage], keys: Keys, session: Session, terminal: Terminal) -> None:
    from jobs.running.serve_deploy import deploy_api, until_api_is_up, withdraw_api
    from pipelines.flow.actor_names import SCHEDULER, actor_names
    from pipelines.flow.mount_check import check_visible

    if SCHEDULER in actor_names():
        raise UsageError("this cluster has a Pecia service already; give that one the corpus too")
    say = terminal.err.print
    plan = fitted_plan(settings, say)
    for storage in corpora:
        check_visible(storage, ())
    url = await in_own_thread(deploy_api, settings, plan, keys, session.dashboard_url, anew=True)
    scheduler = _scheduler(settings, plan, session.dashboard_url, url)
    try:
        await scheduler.warm()
        await until_api_is_up()
        for storage in corpora:
            storage.write(SERVICE_FILE, msgspec.json.encode({"url": url}))
        if session.dashboard_url:
            say(session.announcement)
        say(f"Serving {', '.join(storage.name for storage in corpora)} at {url} until Ctrl-C.")
        await _outlast(scheduler)
    finally:
        try:
            await session.while_up(scheduler.stop(), STOP_TIMEOUT_S)
        except (PeciaError, TimeoutError):  # It has gone first, as after a signal to all processes.
            await _requeue_jobs(corpora)
        for storage in corpora:
            with contextlib.suppress(PeciaError):
                storage.delete(SERVICE_FILE)
        if not session.embedded:
            withdraw_api()


async def _outlast(scheduler: "Scheduler") -> None:
    """Raises ActorLostError once the scheduler is gone for good. Ray restarts one that dies alone."""
    from pipelines.flow.actor_names import SCHEDULER, actor_names
    from pipelines.flow.actors import ActorLostError

    while True:
        try:
            await scheduler.until_stopped()
        except ActorLostError:
            if SCHEDULER not in await in_own_thread(actor_names):
                raise
        await asyncio.sleep(RESTART_S)


async def _requeue_jobs(corpora: list[Storage]) -> None:
    for storage in corpora:
        with contextlib.suppress(PeciaError):
            await JobStore(storage.location).save()


def _scheduler(*arguments: object) -> "Scheduler":
    """It ends with this process. Ray restarts it if it dies alone."""
    import ray

    from jobs.service.scheduler import Scheduler
    from pipelines.flow.actor_names import SCHEDULER
    from pipelines.flow.actors import UNRECORDED, Remote, on_this_node

    actor: Any = ray.remote(Scheduler).options(
        name=SCHEDULER,
        num_cpus=0,
        max_concurrency=10_000,
        max_restarts=-1,
        scheduling_strategy=on_this_node(),
        **UNRECORDED,
    )
    return cast(Scheduler, Remote(actor.remote(*arguments), "the service's scheduler"))
