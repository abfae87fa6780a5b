"""An instruction model on vLLM, in the replica's own process tree. vLLM is imported only when one is opened."""

import uuid
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from functools import partial
from typing import Any

from cluster.hub import fetch_model
from cluster.settings import AnswerSettings
from pipelines.answers.writer import Messages, Schema, WriterError
from pipelines.runtimes.vllm_calls import (
    checked_engine_args,
    engine_class,
    render_chat,
    start_engine,
    streamed_sampling,
)


class VllmWriter:
    """`placement` holds the engine arguments that fit it to its hardware. The settings' own outrank them."""

    def __init__(self, settings: AnswerSettings, placement: Mapping[str, Any]) -> None:
        engine = engine_class("written answers need vLLM; install Pecia with its `gpu` extra, or set answers.endpoint")
        # First, since a wrong setting should not wait for the weights to load.
        self._sampling = partial(streamed_sampling, settings.sampling, "the settings in answers.sampling")
        self._sampling()
        folder = fetch_model(settings.model, settings.revision).folder
        arguments = {"model": str(folder), **placement, **settings.engine}
        self._llm = start_engine(engine, checked_engine_args(arguments, "the settings in answers.engine"))

    async def stream(self, messages: Messages, schema: Schema | None = None) -> AsyncGenerator[str, None]:
        """Closing the generator ends the request."""
        try:
            prompt = await render_chat(self._llm, messages, {"enable_thinking": False})
            async with aclosing(self._llm.generate(prompt, self._sampling(schema), uuid.uuid4().hex)) as results:
                async for result in results:
                    (output,) = result.outputs
                    if output.finish_reason in ("abort", "error"):
                        raise WriterError(f"the request ended with {output.finish_reason!r}")
                    yield output.text
        except Exception as error:
            cause = error.__cause__ or error  # vLLM wraps what it did not expect in an error with no message.
            raise WriterError(f"vLLM failed on the question: {cause}") from error

    async def check_health(self) -> None:
        if self._llm.errored:
            raise WriterError("vLLM's engine process has died; its reason is in the replica's log")

    def close(self) -> None:
        self._llm.shutdown()
