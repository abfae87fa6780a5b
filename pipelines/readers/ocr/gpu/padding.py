"""Keeps the padding of a batch from changing what its lines read as.

A recogniser sees past the end of a line in three ways: convolutions reach sideways, squeeze-and-excite blocks average
over the whole width, and attention compares every step with every other. Each of them is masked.
"""

import torch
from torch import Tensor


class Padding:
    def __init__(self, widths_px: Tensor | None = None, padded_px: int = 0) -> None:
        """`widths_px` holds each line's own width, on the device. Without it, nothing is padded."""
        self._widths_px = widths_px
        self._padded_px = padded_px
        self._masks: dict[int, Tensor] = {}

    def cleared(self, features: Tensor) -> Tensor:
        """With zeros past the end of each line, as a convolution would put there."""
        return features if self._widths_px is None else features * self._mask(features)

    def mean(self, features: Tensor) -> Tensor:
        """Over each line's own rows and columns. It is summed in single precision."""
        if self._widths_px is None:
            return features.mean((2, 3), keepdim=True)
        total = self.cleared(features).sum((2, 3), keepdim=True, dtype=torch.float32)
        columns = self._mask(features).sum(3, keepdim=True, dtype=torch.float32)
        return (total / (columns * features.shape[2])).to(features.dtype)

    def hidden(self, scores: Tensor) -> Tensor:
        """Attention scores that give no weight to the steps past the end of each line."""
        return scores if self._widths_px is None else scores.masked_fill(self._mask(scores) == 0, -torch.inf)

    def _mask(self, features: Tensor) -> Tensor:
        """1 within each line and 0 beyond it, at the resolution of `features`."""
        assert self._widths_px is not None
        columns = features.shape[-1]
        if columns not in self._masks:
            starts_px = torch.arange(columns, device=features.device) * (self._padded_px // columns)
            self._masks[columns] = (starts_px < self._widths_px.view(-1, 1, 1, 1)).to(features.dtype)
        return self._masks[columns]
