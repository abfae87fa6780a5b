"""Runs a graph on a torch device."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from numpy.typing import NDArray
from torch import Tensor

from pipelines.readers.ocr.gpu.graph import Graph, UnsupportedGraphError
from pipelines.readers.ocr.gpu.operators import FRACTIONAL_PARAMETERS, OPERATORS, SEE_PADDING
from pipelines.readers.ocr.gpu.padding import Padding


class _Operation(NamedTuple):
    function: Callable[..., Tensor]
    inputs: list[str | Tensor | None]  # The name of an earlier result, a constant, or nothing.
    output: str
    sees_padding: bool
    spent: set[str]  # Results that no later step needs.


class GraphRunner:
    def __init__(self, graph: Graph, device: torch.device, dtype: torch.dtype) -> None:
        if unknown := sorted({node.operator for node in graph.nodes} - OPERATORS.keys()):
            raise UnsupportedGraphError(f"it needs the operator {', '.join(unknown)}")
        self._input, self._device, self._dtype = graph.input, device, dtype
        last_use = {name: node for node in graph.nodes for name in node.inputs}
        self._steps = []
        for node in graph.nodes:
            on_host = node.operator in FRACTIONAL_PARAMETERS
            inputs = [
                self._constant(graph.constants[name], on_host) if name in graph.constants else name or None
                for name in node.inputs
            ]
            spent = {name for name in inputs if isinstance(name, str) and last_use[name] is node}
            function = partial(OPERATORS[node.operator], **node.attributes)
            self._steps.append(_Operation(function, inputs, node.output, node.operator in SEE_PADDING, spent))

    def __call__(self, pixels: NDArray[Any], widths_px: list[int] | None = None) -> Tensor:
        """Takes a stack of grey images as bytes, each padded on the right from its width in `widths_px`."""
        padding = Padding()
        if widths_px and min(widths_px) < pixels.shape[2]:
            padding = Padding(torch.tensor(widths_px, device=self._device), pixels.shape[2])
        results = {self._input: self._normalised(pixels)}
        for step in self._steps:
            inputs = [results[source] if isinstance(source, str) else source for source in step.inputs]
            options = {"padding": padding} if step.sees_padding else {}
            results[step.output] = step.function(*inputs, **options)
            for name in step.spent:
                del results[name]
        return results[self._steps[-1].output]

    def _normalised(self, pixels: NDArray[Any]) -> Tensor:
        grey = (torch.tensor(pixels, device=self._device) / 127.5 - 1).to(self._dtype)
        return torch.stack([grey] * 3, dim=3).permute(0, 3, 1, 2)  # Channels last, which tensor cores work in.

    def _constant(self, array: NDArray[Any], on_host: bool) -> Tensor:
        tensor = torch.tensor(array)
        if on_host or not tensor.is_floating_point():
            return tensor
        layout = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
        return tensor.to(self._device, self._dtype).contiguous(memory_format=layout)
