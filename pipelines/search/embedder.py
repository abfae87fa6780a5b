"""sentence-transformers, behind one module."""

from collections.abc import Sequence

import numpy as np

from cluster.hub import fetch_model
from cluster.settings import EmbedderSettings
from pipelines.store.vectors import Vectors


class Embedder:
    def __init__(self, settings: EmbedderSettings, use_gpu: bool = False) -> None:
        from sentence_transformers import SentenceTransformer  # Takes seconds, with torch.
        from transformers.utils import logging

        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        self._settings = settings
        folder = fetch_model(settings.model, settings.revision).folder
        self._model = SentenceTransformer(str(folder), device="cuda" if use_gpu else "cpu", local_files_only=True)
        self.dimension = int(self._model.get_embedding_dimension())

    def passages(self, texts: Sequence[str]) -> Vectors:
        return self._encode([self._settings.passage_prefix + text for text in texts])

    def question(self, text: str) -> Vectors:
        return self._encode([self._settings.query_prefix + text])

    def _encode(self, texts: list[str]) -> Vectors:
        # On a CPU, padding a batch to its longest text costs more than batching saves.
        batch_size = 1 if self._model.device.type == "cpu" else 64
        vectors = self._model.encode(texts, batch_size=batch_size, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32).reshape(len(texts), self.dimension)
