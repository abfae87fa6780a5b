"""Runs a step as a Ray task, whose process may hang or crash at no cost to anything else."""

import asyncio
import socket
import time
from collections.abc import Callable
from functools import cache
from typing import Any, ParamSpec, TypeVar

import ray
from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, RayTaskError, WorkerCrashedError

from cluster.errors import PeciaError
from cluster.settings import LimitSettings
from pipelines.flow.actors import UNRECORDED, on_this_node, worker_pool
from pipelines.flow.job import Job
from pipelines.flow.niceness import PARSING, yield_to_others
from pipelines.pages.results import Failed
from pipelines.runtimes.threads import in_own_thread
from pipelines.sources.errors import SourcesAwayError, SourcesRefusedError
from pipelines.sources.places import Places

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Payload = TypeVar("Payload")

AWAY_PAUSE_S = 2


class CrashError(Exception):
    """The step's process ended: by a crash, for lack of memory, or by its own watchdog."""


def crash_failure(limits: LimitSettings) -> Failed:
    return Failed(
        "crashed",
        f"parsing or rendering crashed, or ran past {limits.page_timeout_s:g} s (limits.page_timeout_s), "
        f"in each of {limits.attempts} tries",
    )


# Ray's own retries would hide the attempts, which are counted in the corpus.
@ray.remote(max_retries=0, runtime_env=worker_pool("parsing"), **UNRECORDED)
def _call(step: Callable[..., Any], *arguments: Any) -> Any:
    yield_to_others(PARSING)
    try:
        return step(*arguments)
    except SourcesAwayError as error:
        error.node_id = ray.get_runtime_context().get_node_id()
        error.host = socket.gethostname()
        raise


async def isolated(
    job: Job, step: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs
) -> Result:
    result: Result = (await _run(job, step, arguments, returns=1))[0]
    return result


async def isolated_with_payload(
    job: Job, step: Callable[Arguments, tuple[Result, Payload]], *arguments: Arguments.args, **_: Arguments.kwargs
) -> tuple[Result, "ray.ObjectRef[Payload]"]:
    """The second result stays in Ray's object store, so that pixels go from the task straight to a replica."""
    return await _run(job, step, arguments, returns=2)


async def isolated_here(step: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs) -> Result:
    """Outside any job. It claims no core, since a person is waiting and a job's steps would have them all."""
    result: Result = (await _once(step, arguments, returns=1, cpus=0, here=True))[0]
    return result


async def _run(job: Job, step: Callable[..., Any], arguments: tuple[Any, ...], returns: int) -> tuple[Any, Any]:
    """Waits for as long as the sources are away from every node."""
    outage = _Outage(job.settings.limits.outage_s)
    while True:
        try:
            return await _once(step, arguments, returns, cpus=1, here=job.node_only)
        except SourcesAwayError as error:
            await outage.check(error)
            await job.tracker.sources_away(_with_node(error))
            await asyncio.sleep(AWAY_PAUSE_S)
        except (NodeDiedError, ObjectLostError):  # No fault of the page's.
            continue


async def _once(
    step: Callable[..., Any], arguments: tuple[Any, ...], returns: int, cpus: int, here: bool
) -> tuple[Any, Any]:
    references = _task(step.__name__, returns, cpus, here).remote(step, *arguments)
    first, second = references if returns > 1 else (references, None)
    try:
        return await first, second
    except RayTaskError as error:
        raise error.cause from None
    except (WorkerCrashedError, OutOfMemoryError) as error:
        raise CrashError from error


@cache
def _task(name: str, returns: int, cpus: int, here: bool) -> Any:
    place = on_this_node() if here else None
    return _call.options(name=name, num_returns=returns, num_cpus=cpus, scheduling_strategy=place)


class _Outage:
    """Tells sources that are away from a node that will never reach them, such as one that has just joined."""

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._next_look = 0.0
        self._seen_here_since: float | None = None

    async def check(self, error: SourcesAwayError) -> None:
        """Raises PeciaError if waiting would not help."""
        if isinstance(error, SourcesRefusedError):
            raise PeciaError(_with_node(error)) from None
        if error.root is None or _is_here(error) or time.monotonic() < self._next_look:
            return
        # Seldom, since in a real outage every waiting step asks, and each look holds a thread for seconds.
        self._next_look = time.monotonic() + self._patience_s / 2
        if not await in_own_thread(Places()[error.root].holds_anything, error.root):
            self._seen_here_since = None
        elif self._seen_here_since is None:
            self._seen_here_since = time.monotonic()
        elif time.monotonic() - self._seen_here_since >= self._patience_s:
            raise PeciaError(
                f"{_with_node(error)} (the job's own node has reached the sources for {self._patience_s:g} s, "
                "so give that node the same mounts, AWS_* variables and network, or remove it)"
            ) from None


def _is_here(error: SourcesAwayError) -> bool:
    return bool(error.node_id == ray.get_runtime_context().get_node_id())


def _with_node(error: SourcesAwayError) -> str:
    if _is_here(error):
        return str(error)
    return f"the node {error.host} cannot read the sources: {error}"
