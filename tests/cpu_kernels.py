"""Named as vLLM's `worker_extension_cls`, so that its worker imports this before it loads a model.

vLLM chooses kernels by what the processor can do, and a build for AVX2 lacks those for bfloat16.
"""

import torch
import vllm._custom_ops  # noqa: F401  It registers the kernels.

if not hasattr(torch.ops._C, "causal_conv1d_weight_pack"):
    torch.cpu._is_avx512_bf16_supported = lambda: False


class OnlyThoseBuilt:
    pass
