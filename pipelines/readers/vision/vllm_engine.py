"""vLLM in the replica's own process tree. It is imported only when an engine is opened."""

import asyncio
import io
import os
import uuid
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from importlib.util import find_spec
from typing import Any

from PIL import Image

from cluster.errors import UsageError
from cluster.hub import fetch_model
from cluster.settings import VisionSettings
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.engine import Delta, EngineDeadError, EngineError, EngineOutOfMemoryError

_COMMON_ARGUMENTS = {
    "limit_mm_per_prompt": {"image": 1, "video": 0},
    "enable_prefix_caching": False,  # No two pages begin alike, so these caches would only take memory.
    "mm_processor_cache_gb": 0,
    "max_num_batched_tokens": 8192,  # The default of 2048 is less than most pages' prompts.
}
# vLLM gives up on a step after five minutes. A CPU needs longer for many pages at once, or for bfloat16, which takes
# eight times as long as float32 where the CPU has no instructions for it.
_CPU_ARGUMENTS = {"dtype": "float32", "max_num_batched_tokens": 2048}


class VllmEngine:
    def __init__(
        self, adapter: Adapter, settings: VisionSettings, placement: Mapping[str, Any], stat_loggers: Sequence[Any] = ()
    ) -> None:
        if not find_spec("vllm"):
            raise UsageError("a vision lane needs vLLM; install Pecia with its `gpu` extra, or set the lane's endpoint")
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        from vllm.v1.engine.async_llm import AsyncLLM

        self._adapter, self._settings, self._prompt = adapter, settings, adapter.prompt()
        sampling_params(adapter, settings, {})  # A wrong setting should not wait for the weights to load.
        self.model, revision = adapter.source(settings)
        folder, self.revision = fetch_model(self.model, revision)
        arguments = engine_args(adapter, settings, {"model": str(folder), **placement})
        self._llm = AsyncLLM.from_engine_args(arguments, stat_loggers=list(stat_loggers) or None)

    async def stream(self, image: bytes, changes: Mapping[str, Any]) -> AsyncGenerator[Delta, None]:
        sampling = sampling_params(self._adapter, self._settings, changes)
        try:
            prompt = await self._render(image)
            async with aclosing(self._llm.generate(prompt, sampling, uuid.uuid4().hex)) as results:
                async for result in results:
                    yield _delta(result.outputs[0])
        except Exception as error:
            await self.check_health()
            raise _request_error(error) from error

    async def check_health(self) -> None:
        if self._llm.errored:
            raise EngineDeadError("vLLM's engine process has died; its reason is in the replica's log")

    def close(self) -> None:
        self._llm.shutdown()

    async def _render(self, image: bytes) -> Any:
        from vllm.renderers import ChatParams

        decoded = await asyncio.to_thread(Image.open(io.BytesIO(image)).convert, "RGB")
        parts = [{"type": "image_pil", "image_pil": decoded}, {"type": "text", "text": self._prompt}]
        options = {**self._adapter.template_options, "add_generation_prompt": True, "tokenize": False}
        renderer = self._llm.renderer
        _, (prompt,) = await renderer.render_chat_async(
            [[{"role": "user", "content": parts}]],
            ChatParams(chat_template_kwargs=options),
            renderer.default_chat_tok_params.with_kwargs(add_special_tokens=False),  # The template has added them.
        )
        return prompt


def engine_args(adapter: Adapter, settings: VisionSettings, placement: Mapping[str, Any]) -> Any:
    from vllm import AsyncEngineArgs
    from vllm.platforms import current_platform

    common = _COMMON_ARGUMENTS | (_CPU_ARGUMENTS if current_platform.is_cpu() else {})
    try:
        return AsyncEngineArgs(**{**common, **adapter.engine, **placement, **settings.engine})
    except (TypeError, ValueError) as error:
        raise UsageError(f"vLLM refuses the lane's `engine` settings: {error}") from None


def sampling_params(adapter: Adapter, settings: VisionSettings, changes: Mapping[str, Any]) -> Any:
    from vllm import SamplingParams
    from vllm.exceptions import VLLMValidationError
    from vllm.sampling_params import RequestOutputKind

    chosen = {"logprobs": 0, **adapter.sampling, **settings.sampling, **changes}
    try:
        return SamplingParams(**chosen, output_kind=RequestOutputKind.DELTA)
    except (TypeError, ValueError, VLLMValidationError) as error:
        raise UsageError(f"vLLM refuses the lane's `sampling` settings: {error}") from None


def _delta(output: Any) -> Delta:
    if output.finish_reason in ("abort", "error"):
        raise EngineError(f"the request ended with {output.finish_reason!r}")
    logprobs = tuple(
        place[token].logprob for token, place in zip(output.token_ids, output.logprobs or (), strict=False)
    )
    if output.finish_reason is None:
        return Delta(output.text, len(output.token_ids), logprobs)
    return Delta(output.text, len(output.token_ids), logprobs, "stop" if output.finish_reason == "stop" else "length")


def _request_error(error: Exception) -> EngineError:
    cause = error.__cause__ or error  # vLLM wraps what it did not expect in an error with no message.
    message = f"vLLM failed on the page: {type(cause).__name__}: {cause}"
    out_of_memory = isinstance(cause, MemoryError) or "out of memory" in str(cause).lower()
    return EngineOutOfMemoryError(message) if out_of_memory else EngineError(message)
