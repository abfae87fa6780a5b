"""What the embedder and the reranker need of whatever runs their model."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Role = Literal["embedder", "reranker", "reader"]
Input = str | tuple[str, str]  # An embedder takes a text, and a reranker a question and a passage.

WINDOW_TOKENS = 512  # Longer input is cut, also for models that could take more.


class Network(Protocol):
    def run(self, inputs: Sequence[Input]) -> NDArray[np.float32]:
        """A row for each input: its vector, or its one logit. There must be an input."""
