"""Calling Ray actors as the objects that they are, so that types are checked and errors arrive as they were raised."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayActorError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.errors import PeciaError

Result = TypeVar("Result")

# For calls made once a page. Ray's head would keep some kilobytes on each, for a dashboard that lists the last few.
UNRECORDED: dict[str, Any] = {"enable_task_events": False}


class ActorLostError(PeciaError):
    """Not one of Ray's errors, so that it is never taken for a lane's."""


class Remote:
    """Cast it to the actor's class, whose methods must be async."""

    def __init__(self, handle: ActorHandle[Any], role: str) -> None:
        self._handle, self._role = handle, role

    def __getattr__(self, method: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        if method.startswith("_"):  # Pickle looks for such names on an instance that is still empty.
            raise AttributeError(method)

        async def call(*arguments: Any) -> Any:
            try:
                return await getattr(self._handle, method).remote(*arguments)
            except RayTaskError as error:
                raise error.cause from None
            except RayActorError as error:
                raise ActorLostError(f"{self._role} has stopped") from error

        return call


def wait(call: Coroutine[Any, Any, Result], timeout_s: float | None = None) -> Result:
    """For a thread with no event loop."""
    return asyncio.run(asyncio.wait_for(call, timeout_s))


def on_this_node() -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
