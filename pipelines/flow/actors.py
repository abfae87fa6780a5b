"""Calling Ray actors as the objects that they are, so that types are checked and errors arrive as they were raised."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayActorError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.errors import PeciaError, last_line

Result = TypeVar("Result")

# For calls made once a page. Ray's head would keep some kilobytes on each, for a dashboard that lists the last few.
UNRECORDED: dict[str, Any] = {"enable_task_events": False}


class ActorLostError(PeciaError):
    """Not one of Ray's errors, so that it is never taken for a lane's."""


class Remote:
    """Cast it to the actor's class, whose methods must be async.

    With `part`, cast it to the class of that part of the actor. Its calls go through the actor's `call_part`.
    """

    def __init__(self, handle: ActorHandle[Any], role: str, part: str | None = None) -> None:
        self._handle, self._role, self._part = handle, role, part

    def __getattr__(self, method: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        if method.startswith("_"):  # Pickle looks for such names on an instance that is still empty.
            raise AttributeError(method)

        async def call(*arguments: Any) -> Any:
            try:
                if self._part:
                    return await self._handle.call_part.remote(self._part, method, *arguments)
                return await getattr(self._handle, method).remote(*arguments)
            except RayTaskError as error:
                raise error.cause from None
            except RayActorError as error:
                raise ActorLostError(f"{self._role} has stopped") from error

        return call


def wait(call: Coroutine[Any, Any, Result]) -> Result:
    """For a thread with no event loop."""
    return asyncio.run(call)


def on_this_node() -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)


def worker_pool(name: str) -> dict[str, Any]:
    """A runtime environment. Ray keeps the workers of each apart, so they stay warm for their own kind of task."""
    return {"env_vars": {"RAY_PECIA_WORKER_POOL": name}}


def explained(error: BaseException) -> PeciaError:
    """The error that a person should see, out of those that Ray has wrapped round it."""
    cause: BaseException | None = error
    while cause:
        inner = cause.cause if isinstance(cause, RayTaskError) else cause
        if isinstance(inner, PeciaError):
            return inner
        cause = cause.__cause__ or (inner if inner is not cause else None)
    return PeciaError(f"{type(error).__name__}: {last_line(error)}")
