"""The replica of the model that writes answers."""

from collections.abc import AsyncIterator, Iterator
from functools import cache
from typing import Any

from ray import serve
from ray.serve.api import RunTarget

from cluster.hub import fetch_model
from cluster.placement.plan import PoolPlan
from cluster.settings import AnswerSettings
from pipelines.answers.writer import Messages, Schema, WriterError
from pipelines.flow.app_health import app_handle, health_of
from serve_apps.deployments.placement import replica_options, vllm_placement

APP_NAME = "pecia-answers"


class AnswerModel:
    def __init__(self, settings: AnswerSettings, plan: PoolPlan) -> None:
        from pipelines.answers.vllm_writer import VllmWriter

        model = fetch_model(settings.model, settings.revision).folder
        self._writer = VllmWriter(settings, vllm_placement(plan, settings.engine, model))

    async def __call__(self, messages: Messages, schema: Schema | None = None) -> AsyncIterator[str]:
        async for text in self._writer.stream(messages, schema):
            yield text

    async def check_health(self) -> None:
        await self._writer.check_health()

    def __del__(self) -> None:
        if hasattr(self, "_writer"):
            self._writer.close()


class BatchWriter:
    """An extraction's end of it. That has seen the model running, and need not ask again for each request."""

    def stream(self, messages: Messages, schema: Schema | None = None) -> Iterator[str]:
        parts: Any = _handle().remote(messages, schema)
        try:
            yield from parts
        finally:
            parts.cancel()


class ServedWriter:
    """The question API's end of it."""

    def stream(self, messages: Messages) -> Iterator[str]:
        if not is_running():  # A model takes minutes to load, and a quoted answer need not wait.
            raise WriterError("the answer model is not running yet")
        yield from BatchWriter().stream(messages)


def is_running() -> bool:
    """Raises WriterError if it never will be."""
    health = health_of(APP_NAME)
    if health.fault:
        raise WriterError(f"the answer model cannot start: {health.fault}")
    return bool(health.running)


@cache
def _handle() -> Any:
    return app_handle(APP_NAME).options(stream=True)


def answer_app(settings: AnswerSettings, plan: PoolPlan) -> RunTarget:
    deployment = serve.deployment(
        AnswerModel,
        name="answers",
        num_replicas=plan.max_replicas,
        max_ongoing_requests=plan.pages_in_flight,
        **replica_options(plan),
    )
    return RunTarget(deployment.bind(settings, plan), name=APP_NAME, route_prefix=None)
