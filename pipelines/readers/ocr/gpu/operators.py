"""The ONNX operators of the PP-OCR models, in torch. Each takes its inputs, and then its attributes by name.

Shapes, axes and other parameters are tensors on the host, so that reading one never waits for the GPU.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from pipelines.readers.ocr.gpu.graph import UnsupportedGraphError
from pipelines.readers.ocr.gpu.padding import Padding

Pair = Sequence[int]  # Down and across.


def _conv(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    padding: Padding,
    strides: Pair = (1, 1),
    dilations: Pair = (1, 1),
    group: int = 1,
    **window: Any,
) -> Tensor:
    kernel = weight.shape[2:]
    top, left, bottom, right = _pads(x, kernel, strides, window)
    if kernel == (1, 1) and tuple(strides) == (1, 1) and group == 1 and not (top or left or bottom or right):
        # Most convolutions are these. As a matrix product they need no cuDNN plan for each new shape.
        return functional.linear(x.permute(0, 2, 3, 1), weight.flatten(1), bias).permute(0, 3, 1, 2)
    if right:
        x = padding.cleared(x)
    if (top, left) != (bottom, right):
        x = functional.pad(x, (left, right, top, bottom))
        top = left = 0
    return functional.conv2d(x, weight, bias, strides, (top, left), dilations, group)


def _conv_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    strides: Pair = (1, 1),
    pads: Sequence[int] = (0, 0, 0, 0),
    dilations: Pair = (1, 1),
    group: int = 1,
    kernel_shape: Pair = (),
) -> Tensor:
    return functional.conv_transpose2d(x, weight, bias, strides, pads[:2], groups=group, dilation=dilations)


def _max_pool(
    x: Tensor, *, padding: Padding, kernel_shape: Pair, strides: Pair = (1, 1), ceil_mode: int = 0, **window: Any
) -> Tensor:
    top, left, bottom, right = _pads(x, kernel_shape, strides, window)
    if right:
        x = padding.cleared(x)  # It follows a ReLU, so a zero never beats the line's own values.
    x = functional.pad(x, (left, right, top, bottom), value=-math.inf)
    return functional.max_pool2d(x, kernel_shape, strides, ceil_mode=bool(ceil_mode))


def _average_pool(
    x: Tensor, *, kernel_shape: Pair, strides: Pair = (1, 1), ceil_mode: int = 0, **window: Any
) -> Tensor:
    if any(_pads(x, kernel_shape, strides, window)):
        raise UnsupportedGraphError("it has an AveragePool with padding")
    return functional.avg_pool2d(x, kernel_shape, strides, ceil_mode=bool(ceil_mode))


def _pads(x: Tensor, kernel: Pair, strides: Pair, window: dict[str, Any]) -> Sequence[int]:
    """Top, left, bottom and right."""
    if window.get("auto_pad") != b"SAME_UPPER":
        return tuple(window.get("pads", (0, 0, 0, 0)))
    down, across = (
        max(0, reach - (side % stride or stride))
        for side, reach, stride in zip(x.shape[2:], kernel, strides, strict=True)
    )
    return down // 2, across // 2, down - down // 2, across - across // 2


def _reduce_mean(
    x: Tensor, given: Tensor | None = None, *, padding: Padding, axes: Sequence[int] = (), keepdims: int = 1
) -> Tensor:
    axes = axes if given is None else given.tolist()
    if sorted(axis % x.ndim for axis in axes) == [2, 3] and keepdims:
        return padding.mean(x)
    return x.mean(axes, keepdim=bool(keepdims))


def _softmax(x: Tensor, *, padding: Padding, axis: int) -> Tensor:
    if x.ndim == 4:  # Attention: lines, heads, steps and steps.
        x = padding.hidden(x)
    return x.softmax(axis, dtype=torch.float32).to(x.dtype)


def _layer_norm(x: Tensor, gain: Tensor, bias: Tensor, *, epsilon: float = 1e-5, axis: int = -1) -> Tensor:
    """Torch takes the variance in single precision. In half, the square of anything over 255 would overflow."""
    return functional.layer_norm(x, x.shape[axis:], gain, bias, epsilon)


def _batch_norm(
    x: Tensor, gain: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, *, epsilon: float = 1e-5, **training: Any
) -> Tensor:
    return functional.batch_norm(x, mean, variance, gain, bias, eps=epsilon)


def _hard_sigmoid(x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    if math.isclose(alpha, 1 / 6, rel_tol=1e-5) and beta == 0.5:
        return functional.hardsigmoid(x)
    return (x * alpha + beta).clamp_(0, 1)


def _clip(x: Tensor, low: Tensor | None = None, high: Tensor | None = None) -> Tensor:
    return x.clamp(None if low is None else low.item(), None if high is None else high.item())


def _resize(x: Tensor, region: Tensor | None, scales: Tensor, *, mode: bytes = b"nearest", **rounding: Any) -> Tensor:
    factors = scales.tolist()[2:]
    if mode != b"nearest" or not all(factor.is_integer() for factor in factors):
        raise UnsupportedGraphError("it has a Resize that does more than repeat pixels")
    return functional.interpolate(x, scale_factor=factors, mode="nearest")


def _reshape(x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    sides = shape.tolist()
    return x.reshape(sides if allowzero else [side or x.shape[axis] for axis, side in enumerate(sides)])


def _slice(x: Tensor, starts: Tensor, ends: Tensor, axes: Tensor | None = None, steps: Tensor | None = None) -> Tensor:
    index = [slice(None)] * x.ndim
    for number, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        axis = number if axes is None else int(axes[number])
        index[axis] = slice(start, end, 1 if steps is None else int(steps[number]))
    return x[tuple(index)]


def _squeeze(x: Tensor, given: Tensor | None = None, *, axes: Sequence[int] = ()) -> Tensor:
    axes = axes if given is None else given.tolist()
    return x.squeeze(tuple(axes)) if axes else x.squeeze()


def _unsqueeze(x: Tensor, given: Tensor | None = None, *, axes: Sequence[int] = ()) -> Tensor:
    for axis in sorted(axes if given is None else given.tolist()):
        x = x.unsqueeze(axis)
    return x


def _cast(x: Tensor, *, to: int) -> Tensor:
    """Shapes go between sizes of integer, and features keep the precision that the network runs in."""
    if x.is_floating_point() != (onnx.helper.tensor_dtype_to_np_dtype(to).kind == "f"):
        raise UnsupportedGraphError("it has a Cast between whole numbers and fractions")
    return x


OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": torch.add,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Cast": _cast,
    "Clip": _clip,
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "Div": torch.div,
    "Gelu": functional.gelu,
    "GlobalAveragePool": lambda x, padding: padding.mean(x),
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": functional.hardswish,
    "LayerNormalization": _layer_norm,
    "Linear": functional.linear,
    "MatMul": torch.matmul,
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "ReduceMean": _reduce_mean,
    "Relu": torch.relu,
    "Reshape": _reshape,
    "Resize": _resize,
    "Shape": lambda x: torch.tensor(x.shape),
    "Sigmoid": torch.sigmoid,
    "Silu": functional.silu,
    "Slice": _slice,
    "Softmax": _softmax,
    "Squeeze": _squeeze,
    "Sub": torch.sub,
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": _unsqueeze,
}
SEE_PADDING = frozenset({"Conv", "GlobalAveragePool", "MaxPool", "ReduceMean", "Softmax"})
FRACTIONAL_PARAMETERS = frozenset({"Clip", "Resize"})  # Their constants stay on the host, as whole numbers do.
