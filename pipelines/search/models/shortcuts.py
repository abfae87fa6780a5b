"""Work that a BERT-like model can leave out for one unpadded input. Each is kept only if it changes no result."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any


def take_shortcuts(model: Any, is_unchanged: Callable[[], bool]) -> None:
    def parts(ending: str) -> list[Any]:
        return [module for name, module in model.named_modules() if name.endswith(ending)]

    for modules, hook in ((parts(".attention.self"), _without_mask), (parts(".attention.output")[-1:], _first_token)):
        handles = [module.register_forward_pre_hook(hook, with_kwargs=True) for module in modules]
        with suppress(RuntimeError, TypeError, IndexError):  # Its layers are not as the names suggest.
            if is_unchanged():
                continue
        for handle in handles:
            handle.remove()


def _without_mask(_module: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, Any]:
    return arguments, named | {"attention_mask": None}


def _first_token(_module: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, Any]:
    """Most models pool by taking the first token, so the last layer's work on the others is thrown away."""
    return tuple(states[:, :1] for states in arguments), named
