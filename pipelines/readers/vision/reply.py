"""A model's reply, as it is gathered from an engine's stream."""

import math
from bisect import bisect_left

from pipelines.readers.vision.engine import Delta


class Reply:
    def __init__(self) -> None:
        self.text = ""
        self.finished = False  # The model ended it, and no limit did.
        self._places: list[float] = []  # Of each token's middle in the text.
        self._logprobs: list[float] = []

    def add(self, delta: Delta) -> None:
        # A busy engine sends many tokens at once, and a box's are longer and far less sure than a word's.
        lengths = delta.lengths if any(delta.lengths) else (1,) * len(delta.logprobs)
        place, scale = float(len(self.text)), len(delta.text) / max(sum(lengths), 1)
        for length in lengths:
            self._places.append(place + scale * length / 2)
            place += scale * length
        self._logprobs += delta.logprobs
        self.text += delta.text
        self.finished = delta.finish == "stop"

    def likelihood(self, start: int, end: int) -> float:
        """The geometric mean of the probabilities of the tokens in this span; 1 if the engine gave none."""
        logprobs = self._logprobs[bisect_left(self._places, start) : bisect_left(self._places, end)]
        mean = sum(logprobs) / max(len(logprobs), 1)
        return 0.0 if math.isnan(mean) else math.exp(min(mean, 0.0))
