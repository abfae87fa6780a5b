"""vLLM in the replica's own process tree. It is imported only when an engine is opened."""

import asyncio
import io
import uuid
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any, Literal

from PIL import Image

from cluster.hub import fetch_model
from cluster.settings import VisionSettings
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.admission import Admission
from pipelines.readers.vision.engine import Delta, EngineDeadError, EngineError, EngineOutOfMemoryError
from pipelines.runtimes.vllm_calls import (
    checked_engine_args,
    engine_class,
    load_reporter,
    render_chat,
    start_engine,
    streamed_sampling,
)
from pipelines.runtimes.vllm_errors import EngineOutput

_COMMON_ARGUMENTS = {
    "limit_mm_per_prompt": {"image": 1, "video": 0},
    "enable_prefix_caching": False,  # No two pages begin alike, so these caches would only take memory.
    "mm_processor_cache_gb": 0,
    "max_num_batched_tokens": 8192,  # The default of 2048 is less than most pages' prompts.
    "stream_interval": 8,  # Tokens at a time. Nobody watches a page being written, and each delivery has its cost.
}
# vLLM gives up on a step after five minutes. A CPU needs longer for many pages at once, or for bfloat16, which takes
# eight times as long as float32 where the CPU has no instructions for it.
_CPU_ARGUMENTS = {"dtype": "float32", "max_num_batched_tokens": 2048}


class VllmEngine:
    def __init__(
        self, adapter: Adapter, settings: VisionSettings, placement: Mapping[str, Any], stat_loggers: Sequence[Any] = ()
    ) -> None:
        engine = engine_class(
            "a vision lane needs vLLM; install Pecia with its `gpu` extra, or set the lane's endpoint"
        )
        self._adapter, self._settings, self._prompt = adapter, settings, adapter.prompt()
        sampling_params(adapter, settings, {})  # A wrong setting should not wait for the weights to load.
        self.model, revision = adapter.source(settings)
        folder, self.revision = fetch_model(self.model, revision)
        arguments = engine_args(adapter, settings, {"model": str(folder), **placement})
        self._admission, self._output = Admission(), EngineOutput()
        self._llm = start_engine(engine, arguments, [*stat_loggers, load_reporter(self._admission.report)])

    async def stream(self, image: bytes, changes: Mapping[str, Any]) -> AsyncGenerator[Delta, None]:
        sampling = sampling_params(self._adapter, self._settings, changes)
        try:
            async with self._admission.admitted() as started:
                request = self._llm.generate(await self._render(image), sampling, uuid.uuid4().hex)
                async with aclosing(request) as results:
                    async for result in results:
                        started()
                        yield _delta(result.outputs[0])
        except Exception as error:
            await self.check_health()
            raise _request_error(error) from error

    async def check_health(self) -> None:
        if self._llm.errored:
            cause = self._output.last_error() or "its reason is in the replica's log"
            raise EngineDeadError(f"vLLM's engine process has died: {cause}")

    def close(self) -> None:
        self._llm.shutdown()

    async def _render(self, image: bytes) -> Any:
        decoded = await asyncio.to_thread(Image.open(io.BytesIO(image)).convert, "RGB")
        parts = [{"type": "image_pil", "image_pil": decoded}, {"type": "text", "text": self._prompt}]
        return await render_chat(self._llm, [{"role": "user", "content": parts}], self._adapter.template_options)


def engine_args(adapter: Adapter, settings: VisionSettings, placement: Mapping[str, Any]) -> Any:
    from vllm.platforms import current_platform

    common = _COMMON_ARGUMENTS | (_CPU_ARGUMENTS if current_platform.is_cpu() else {})
    arguments = {**common, **adapter.engine, **placement, **settings.engine}
    return checked_engine_args(arguments, "the lane's `engine` settings")


def sampling_params(adapter: Adapter, settings: VisionSettings, changes: Mapping[str, Any]) -> Any:
    chosen = {"logprobs": 0, **adapter.sampling, **settings.sampling, **changes}
    return streamed_sampling(chosen, "the lane's `sampling` settings")


def _delta(output: Any) -> Delta:
    if output.finish_reason in ("abort", "error"):
        raise EngineError(f"the request ended with {output.finish_reason!r}")
    chosen = [place[token] for token, place in zip(output.token_ids, output.logprobs or (), strict=False)]
    logprobs = tuple(token.logprob for token in chosen)
    lengths = tuple(len(token.decoded_token or "") for token in chosen)
    if output.finish_reason is None:
        return Delta(output.text, len(output.token_ids), logprobs, None, lengths)
    finish: Literal["stop", "length"] = "stop" if output.finish_reason == "stop" else "length"
    return Delta(output.text, len(output.token_ids), logprobs, finish, lengths)


def _request_error(error: Exception) -> EngineError:
    cause = error.__cause__ or error  # vLLM wraps what it did not expect in an error with no message.
    message = f"vLLM failed on the page: {type(cause).__name__}: {cause}"
    out_of_memory = isinstance(cause, MemoryError) or "out of memory" in str(cause).lower()
    return EngineOutOfMemoryError(message) if out_of_memory else EngineError(message)
