"""A vLLM worker that lets the CPU build run DeepSeek-OCR-2 with its n-gram guard. Only vLLM imports this module."""

from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

from vllm.v1.worker.cpu_worker import CPUWorker

from pipelines.readers.vision.ngram_guard import NGramGuard


class GuardInCpuSampler(NGramGuard):
    """The CPU's sampler has the same state as the GPU's, but in bare tensors and with no step that flushes writes."""

    def __init__(self, vllm_config, states):
        tensors = {name: SimpleNamespace(gpu=getattr(states, name)) for name in ("all_token_ids", "prompt_len")}
        super().__init__(
            vllm_config, SimpleNamespace(device=states.device, max_num_reqs=states.max_num_reqs, **tensors)
        )

    def add_request(self, req_idx, sampling_params):
        guarded = super().add_request(req_idx, sampling_params)
        self.apply_staged_writes()
        return guarded


class Worker(CPUWorker):
    def load_model(self, **options):
        from vllm.model_executor.models import deepseek_ocr2 as model

        # No setting shrinks the two encoders, and at their full depth a page would take a core minutes.
        patches, queries = model.ImageEncoderViT, model.build_qwen2_decoder_as_encoder
        with (
            patch.object(model, "ImageEncoderViT", lambda **sizes: patches(**sizes | {"depth": 1, "mlp_ratio": 1})),
            patch.object(model, "build_qwen2_decoder_as_encoder", partial(queries, decoder_layer=1)),
        ):
            super().load_model(**options)
        # The CPU build refuses `logits_processors`, so the guard joins the sampler's own.
        sampler = self.model_runner.sampler
        sampler.logits_processors.append(GuardInCpuSampler(self.vllm_config, sampler.req_states))
