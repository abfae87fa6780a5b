"""Opens the engine that a lane's settings ask for."""

from collections.abc import Mapping, Sequence
from typing import Any

from cluster.settings import VisionSettings
from pipelines.readers.vision.adapter import Adapter
from pipelines.readers.vision.endpoint import EndpointEngine
from pipelines.readers.vision.engine import Engine
from pipelines.readers.vision.vllm_engine import VllmEngine


def open_engine(
    adapter: Adapter, settings: VisionSettings, placement: Mapping[str, Any], stat_loggers: Sequence[Any] = ()
) -> Engine:
    """`placement` holds the engine arguments that follow from the hardware. An endpoint has no use for them."""
    if settings.endpoint:
        return EndpointEngine(adapter, settings)
    return VllmEngine(adapter, settings, placement, stat_loggers)
