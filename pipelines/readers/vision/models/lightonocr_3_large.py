"""LightOnOCR-3 4B, at the 5 megapixels of its published scores. It is prompted and parsed like the small one."""

from dataclasses import replace

from pipelines.readers.vision.models import lightonocr_3_small

ADAPTER = replace(
    lightonocr_3_small.ADAPTER,
    model="lightonai/LightOnOCR-3-4B",
    revision="b71010f095dc3735de7ee6b9969bff8f8f50b39a",
    pixels=5_000_000,
    long_edge_px=None,
    # vLLM rounds each side to 32 px, which adds up to a tenth to a long strip. A tighter bound would shrink pages.
    engine={**lightonocr_3_small.ADAPTER.engine, "mm_processor_kwargs": {"max_pixels": 5_520_000}},
    tensor_parallel_sizes=(1, 2, 4, 8),
    weights_gb=9,
    card_gb=24,
    page_cache_mb=270,
    pages_per_second=2.8,
)
