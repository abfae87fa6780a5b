"""Runs a step as a Ray task, whose process may hang or crash at no cost to anything else."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import ray
from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, RayTaskError, WorkerCrashedError

from cluster.settings import LimitSettings
from pipelines.flow.priority import READING, yield_to_others
from pipelines.verdicts import Failed

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Payload = TypeVar("Payload")


class CrashError(Exception):
    """The step's process ended: by a crash, for lack of memory, or by its own watchdog."""


def crash_failure(limits: LimitSettings) -> Failed:
    return Failed(
        "crashed",
        f"parsing or rendering crashed, or ran past {limits.page_timeout_s:g} s (limits.page_timeout_s), "
        f"in each of {limits.attempts} tries",
    )


# Ray's own retries would hide the attempts, which are counted in the corpus.
@ray.remote(num_cpus=1, max_retries=0)
def _call(step: Callable[..., Any], *arguments: Any) -> Any:
    yield_to_others(READING)
    return step(*arguments)


async def isolated(step: Callable[Arguments, Result], *arguments: Arguments.args, **_: Arguments.kwargs) -> Result:
    result: Result = (await _run(step, arguments, returns=1))[0]
    return result


async def isolated_with_payload(
    step: Callable[Arguments, tuple[Result, Payload]], *arguments: Arguments.args, **_: Arguments.kwargs
) -> tuple[Result, "ray.ObjectRef[Payload]"]:
    """The second result stays in Ray's object store, so that pixels go from the task straight to a replica."""
    return await _run(step, arguments, returns=2)


async def _run(step: Callable[..., Any], arguments: tuple[Any, ...], returns: int) -> tuple[Any, Any]:
    while True:
        references: Any = _call.options(name=step.__name__, num_returns=returns).remote(step, *arguments)
        first, second = references if returns > 1 else (references, None)
        try:
            return await first, second
        except RayTaskError as error:
            raise error.cause from None
        except (WorkerCrashedError, OutOfMemoryError) as error:
            raise CrashError from error
        except (NodeDiedError, ObjectLostError):  # No fault of the page's.
            continue
