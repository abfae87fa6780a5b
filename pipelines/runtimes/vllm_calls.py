"""What the vision lanes and the answer model both ask of vLLM. It is imported only when one of these is called."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from typing import Any

from cluster.errors import PeciaError, UsageError
from pipelines.runtimes.vllm_errors import EngineOutput


def engine_class(refusal: str) -> Any:
    if not find_spec("vllm"):
        raise UsageError(refusal)
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    # With nvcc on the machine that sampler is compiled at each first start, which takes minutes and may fail.
    os.environ.setdefault("VLLM_USE_FLASHINFER_SAMPLER", "0")
    from vllm.v1.engine.async_llm import AsyncLLM

    return AsyncLLM


def start_engine(engine: Any, arguments: Any, stat_loggers: Sequence[Any] = ()) -> Any:
    """The error is one line, since Serve shows it at the end of a traceback."""
    output = EngineOutput()
    try:
        return engine.from_engine_args(arguments, stat_loggers=list(stat_loggers) or None)
    except Exception as error:
        cause = output.last_error() or f"{type(error).__name__}: {error}"
        raise PeciaError(f"vLLM did not start: {' '.join(cause.split())}") from error


def load_reporter(report: Callable[[int, float], None]) -> Any:
    """A stat logger that passes on, after each step, the requests in the queue and the share of the cache in use."""
    from vllm.v1.metrics.loggers import StatLoggerBase

    class LoadReporter(StatLoggerBase):  # type: ignore[misc]
        def __init__(self, *_: object) -> None:
            pass

        def record(self, scheduler_stats: Any, *_: object, **__: object) -> None:
            if scheduler_stats:
                report(scheduler_stats.num_waiting_reqs, scheduler_stats.kv_cache_usage)

        def log_engine_initialized(self) -> None:
            pass

    return LoadReporter


def checked_engine_args(arguments: Mapping[str, Any], origin: str) -> Any:
    from vllm import AsyncEngineArgs
    from vllm.platforms import current_platform

    # On a B200, vLLM's own choice fetches its kernels from NVIDIA's server, unless they are installed.
    would_fetch = current_platform.is_device_capability_family(100) and not find_spec("flashinfer_cubin")
    if would_fetch and "attention_config" not in arguments:
        arguments = {"attention_backend": "TRITON_ATTN", **arguments}
    try:
        return AsyncEngineArgs(**arguments)
    except (TypeError, ValueError) as error:
        raise UsageError(f"vLLM refuses {origin}: {error}") from None


def streamed_sampling(parameters: Mapping[str, Any], origin: str, schema: dict[str, Any] | None = None) -> Any:
    from vllm import SamplingParams
    from vllm.exceptions import VLLMValidationError
    from vllm.sampling_params import RequestOutputKind, StructuredOutputsParams

    if schema:
        parameters = {**parameters, "structured_outputs": StructuredOutputsParams(json=schema)}
    try:
        return SamplingParams(**parameters, output_kind=RequestOutputKind.DELTA)
    except (TypeError, ValueError, VLLMValidationError) as error:
        raise UsageError(f"vLLM refuses {origin}: {error}") from None


async def render_chat(llm: Any, messages: Sequence[Mapping[str, Any]], template_options: Mapping[str, Any]) -> Any:
    from vllm.renderers import ChatParams

    options = {**template_options, "add_generation_prompt": True, "tokenize": False}
    _, (prompt,) = await llm.renderer.render_chat_async(
        [messages],
        ChatParams(chat_template_kwargs=options),
        llm.renderer.default_chat_tok_params.with_kwargs(add_special_tokens=False),  # The template has added them.
    )
    return prompt
