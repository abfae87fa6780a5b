"""An instruction model on vLLM, in the replica's own process tree. vLLM is imported only when one is opened."""

import os
import uuid
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from importlib.util import find_spec
from typing import Any

from cluster.errors import UsageError
from cluster.hub import fetch_model
from cluster.settings import AnswerSettings
from pipelines.answers.writer import Messages, WriterError


class VllmWriter:
    """`placement` holds the engine arguments that fit it to its hardware. The settings' own outrank them."""

    def __init__(self, settings: AnswerSettings, placement: Mapping[str, Any]) -> None:
        if not find_spec("vllm"):
            raise UsageError("written answers need vLLM; install Pecia with its `gpu` extra, or set answers.endpoint")
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        from vllm.v1.engine.async_llm import AsyncLLM

        self._sampling = _sampling_params(settings)  # A wrong setting should not wait for the weights to load.
        folder = fetch_model(settings.model, settings.revision).folder
        self._llm = AsyncLLM.from_engine_args(_engine_args({"model": str(folder), **placement, **settings.engine}))

    async def stream(self, messages: Messages) -> AsyncGenerator[str, None]:
        """Closing the generator ends the request."""
        try:
            prompt = await self._render(messages)
            async with aclosing(self._llm.generate(prompt, self._sampling, uuid.uuid4().hex)) as results:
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

    async def _render(self, messages: Messages) -> Any:
        from vllm.renderers import ChatParams

        renderer = self._llm.renderer
        options = {"add_generation_prompt": True, "tokenize": False, "enable_thinking": False}
        _, (prompt,) = await renderer.render_chat_async(
            [messages],
            ChatParams(chat_template_kwargs=options),
            renderer.default_chat_tok_params.with_kwargs(add_special_tokens=False),  # The template has added them.
        )
        return prompt


def _engine_args(arguments: Mapping[str, Any]) -> Any:
    from vllm import AsyncEngineArgs

    try:
        return AsyncEngineArgs(**arguments)
    except (TypeError, ValueError) as error:
        raise UsageError(f"vLLM refuses the settings in answers.engine: {error}") from None


def _sampling_params(settings: AnswerSettings) -> Any:
    from vllm import SamplingParams
    from vllm.exceptions import VLLMValidationError
    from vllm.sampling_params import RequestOutputKind

    try:
        return SamplingParams(**settings.sampling, output_kind=RequestOutputKind.DELTA)
    except (TypeError, ValueError, VLLMValidationError) as error:
        raise UsageError(f"vLLM refuses the settings in answers.sampling: {error}") from None
