"""From text to vectors of unit length."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cluster.settings import EmbedderSettings
from pipelines.search.models.loading import load_network
from pipelines.store.tables.faiss_index import Vectors


class Embedder:
    def __init__(self, settings: EmbedderSettings, use_gpu: bool = False, threads: int = 1) -> None:
        self._settings = settings
        self._network = load_network("embedder", settings.model, settings.revision, use_gpu, threads)

    @cached_property
    def dimension(self) -> int:
        return len(self.question("dimension"))

    def passages(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.empty((0, self.dimension), np.float32)
        return self._encode([self._settings.passage_prefix + text for text in texts])

    def question(self, text: str) -> Vectors:
        vector: Vectors = self._encode([self._settings.query_prefix + text])[0]
        return vector

    def _encode(self, texts: list[str]) -> Vectors:
        vectors = self._network.run(texts)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)
