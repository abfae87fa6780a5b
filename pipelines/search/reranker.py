"""A cross-encoder, which reads a question and a passage together."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

from pipelines.search.models.loading import load_network

# A question that follows a job meets the same passages again and again.
REMEMBERED_PAIRS = 4096


class Reranker:
    def __init__(self, model: str, use_gpu: bool = False, threads: int = 1) -> None:
        self._network = load_network("reranker", model, None, use_gpu, threads)
        self._known: OrderedDict[tuple[str, str], float] = OrderedDict()
        self._lock = threading.Lock()

    def logits(self, question: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log odds that it answers the question."""
        pairs = [(question, text) for text in texts]
        with self._lock:
            found = {pair: self._known[pair] for pair in pairs if pair in self._known}
        if fresh := [pair for pair in dict.fromkeys(pairs) if pair not in found]:
            found.update(zip(fresh, self._network.run(fresh)[:, -1].tolist(), strict=True))
        with self._lock:
            self._known.update(found)
            while len(self._known) > REMEMBERED_PAIRS:
                self._known.popitem(last=False)
        return [found[pair] for pair in pairs]
