"""All that differs from one vision model to the next."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cluster.errors import UsageError
from cluster.settings import VisionSettings
from pipelines.readers.vision import models
from pipelines.readers.vision.elements import Parser


@dataclass(frozen=True, kw_only=True)
class Adapter:
    model: str
    revision: str | None = None  # Of `model`: the one that the rest of the adapter was written for.
    notice: str | None = None  # What a user must know of the licence before running the model.

    pixels: int  # A page is rendered with about this many,
    long_edge_px: int | None = None  # or with fewer if it would then be longer than this.
    prompt: Callable[[], str]  # The text after the image. Raises UsageError if it needs a package that is missing.
    template_options: Mapping[str, Any] = field(default_factory=dict)  # For the model's chat template.
    engine: Mapping[str, Any]  # vLLM's engine arguments.
    sampling: Mapping[str, Any]  # vLLM's sampling parameters.
    parse: Parser

    tensor_parallel_sizes: tuple[int, ...]  # Those that divide its attention heads.
    weights_gb: float
    card_gb: float  # The GPU memory in which one replica runs well.
    page_cache_mb: float = 250  # What a usual page and its reply take of the KV cache.
    pages_per_second: float | None = None  # As published, for one large GPU.

    def source(self, settings: VisionSettings) -> tuple[str, str | None]:
        """The model and revision to load. The adapter's revision means nothing for a model of the user's."""
        model = settings.model or self.model
        return model, settings.revision or (self.revision if model == self.model else None)


def adapter_names() -> list[str]:
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(models.__path__))


def load_adapter(name: str) -> Adapter:
    """One of Pecia's by its name, or a user's as `module:name`."""
    if ":" not in name and name not in adapter_names():
        raise UsageError(f"unknown adapter {name!r}; there are {', '.join(adapter_names())}")
    place = name if ":" in name else f"{models.__name__}.{name.replace('-', '_')}:ADAPTER"
    try:
        adapter = pkgutil.resolve_name(place)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"cannot load the adapter {name!r}: {error}; is its module installed?") from None
    if not isinstance(adapter, Adapter):
        raise UsageError(f"{name!r} is not a pecia.vision.Adapter")
    return adapter
