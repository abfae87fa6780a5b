"""All that differs from one vision model to the next."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cluster.errors import UsageError
from pipelines.page import Block
from pipelines.readers.vision import models


@dataclass(frozen=True)
class Adapter:
    model: str
    pixels: int  # About how many a page is rendered with.
    instruction: str
    engine: Mapping[str, Any]
    sampling: Mapping[str, Any]
    parse: Callable[[str], tuple[Block, ...]]
    tensor_parallel_sizes: tuple[int, ...]  # Those that divide its attention heads.
    weights_gb: float
    card_gb: float  # The GPU memory in which one replica runs well.


def adapter_names() -> list[str]:
    return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(models.__path__))


def load_adapter(name: str) -> Adapter:
    if name not in adapter_names():
        raise UsageError(f"unknown adapter {name!r}; there are {', '.join(adapter_names())}")
    adapter: Adapter = importlib.import_module(f"{models.__name__}.{name.replace('-', '_')}").ADAPTER
    return adapter
