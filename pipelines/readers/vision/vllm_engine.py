"""vLLM, behind one module."""

import uuid
from collections.abc import Mapping
from typing import Any

from PIL.Image import Image

from cluster.hub import fetch_model
from cluster.settings import VisionSettings
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.engine import EngineDeadError, Reply


class VllmEngine:
    def __init__(self, adapter: Adapter, settings: VisionSettings, placement: Mapping[str, Any]) -> None:
        """`placement` holds the engine arguments that follow from the hardware. The settings outrank them."""
        from vllm import AsyncEngineArgs, SamplingParams
        from vllm.sampling_params import RequestOutputKind
        from vllm.v1.engine.async_llm import AsyncLLM

        self.model = settings.model or adapter.model
        folder, self.revision = fetch_model(self.model, settings.revision)
        self._instruction = adapter.instruction
        sampling = {**adapter.sampling, **settings.sampling}
        self._sampling = SamplingParams(**{"logprobs": 0, **sampling, "output_kind": RequestOutputKind.FINAL_ONLY})
        arguments = {"model": str(folder), **adapter.engine, **placement, **settings.engine}
        self._llm = AsyncLLM.from_engine_args(AsyncEngineArgs(**arguments))

    async def generate(self, image: Image) -> Reply:
        from vllm.renderers import ChatParams

        renderer = self._llm.renderer
        parts = [{"type": "image_pil", "image_pil": image}, {"type": "text", "text": self._instruction}]
        _, (prompt,) = await renderer.render_chat_async(
            [[{"role": "user", "content": parts}]],
            ChatParams(chat_template_kwargs={"add_generation_prompt": True, "tokenize": False}),
            renderer.default_chat_tok_params.with_kwargs(add_special_tokens=False),
        )
        try:
            (result,) = [output async for output in self._llm.generate(prompt, self._sampling, uuid.uuid4().hex)]
        except Exception:
            await self.check_health()
            raise
        (output,) = result.outputs
        tokens = len(output.token_ids)
        logprob = output.cumulative_logprob / tokens if tokens and output.cumulative_logprob is not None else None
        return Reply(output.text, output.finish_reason == "stop", tokens, logprob)

    async def check_health(self) -> None:
        if self._llm.errored:
            raise EngineDeadError("vLLM's engine process has died")

    def close(self) -> None:
        self._llm.shutdown()
