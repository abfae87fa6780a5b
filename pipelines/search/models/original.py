"""sentence-transformers, behind one module. Importing it takes seconds."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers.utils import logging

from cluster.errors import UsageError
from pipelines.search.models.network import WINDOW_TOKENS, Input, Role


class OriginalNetwork:
    def __init__(self, folder: Path, role: Role, use_gpu: bool, **model_options: Any) -> None:
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        on_gpu = use_gpu and torch.cuda.is_available()
        self._role = role
        self._lock = threading.Lock()  # Its tokenizer changes its own settings with each call.
        self._batch_size = 64 if on_gpu else 1  # On a CPU, padding a batch costs more than batching saves.
        try:
            self.model: Any = (SentenceTransformer if role == "embedder" else CrossEncoder)(
                str(folder),
                device="cuda" if on_gpu else "cpu",
                local_files_only=True,
                model_kwargs={"dtype": torch.float16 if on_gpu else torch.float32, **model_options},
            )
        except (OSError, ValueError, KeyError) as error:
            raise UsageError(f"sentence-transformers cannot load the {role} in {folder}: {error}") from error
        self.model.max_seq_length = min(self.model.max_seq_length or WINDOW_TOKENS, WINDOW_TOKENS)

    def run(self, inputs: Sequence[Input]) -> NDArray[np.float32]:
        options = {"batch_size": self._batch_size, "show_progress_bar": False}
        with self._lock:
            if self._role == "embedder":
                rows = self.model.encode(list(inputs), prompt="", **options)
            else:
                rows = self.model.predict(list(inputs), activation_fn=torch.nn.Identity(), **options)
        return np.asarray(rows, np.float32).reshape(len(inputs), -1)
