"""The replica of the model that writes answers."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from ray import serve
from ray.serve.api import RunTarget

from cluster.hub import fetch_model
from cluster.placement.plan import PoolPlan
from cluster.settings import AnswerSettings
from pipelines.answers.writer import Messages, WriterError
from pipelines.flow.app_health import health_of
from serve_apps.deployments.placement import replica_options, vllm_placement

APP_NAME = "pecia-answers"


class AnswerModel:
    def __init__(self, settings: AnswerSettings, plan: PoolPlan) -> None:
        from pipelines.answers.vllm_writer import VllmWriter

        model = fetch_model(settings.model, settings.revision).folder
        self._writer = VllmWriter(settings, vllm_placement(plan, settings.engine, model))

    async def __call__(self, messages: Messages) -> AsyncIterator[str]:
        async for text in self._writer.stream(messages):
            yield text

    async def check_health(self) -> None:
        await self._writer.check_health()

    def __del__(self) -> None:
        if hasattr(self, "_writer"):
            self._writer.close()


class ServedWriter:
    """The question API's end of it."""

    def stream(self, messages: Messages) -> Iterator[str]:
        health = health_of(APP_NAME)
        if health.fault:
            raise WriterError(f"the answer model cannot start: {health.fault}")
        if not health.running:  # A model takes minutes to load, and a quoted answer need not wait.
            raise WriterError("the answer model is not running yet")
        parts: Any = serve.get_app_handle(APP_NAME).options(stream=True).remote(messages)
        try:
            yield from parts
        finally:
            parts.cancel()


def answer_app(settings: AnswerSettings, plan: PoolPlan) -> RunTarget:
    deployment = serve.deployment(
        AnswerModel,
        name="answers",
        max_ongoing_requests=plan.pages_in_flight,
        **replica_options(plan),
    )
    return RunTarget(deployment.bind(settings, plan), name=APP_NAME, route_prefix=None)
