"""A converted model on ONNX Runtime. It loads without torch, and runs several times as fast on a CPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from pipelines.runtimes.onnx_sessions import open_session
from pipelines.search.models.network import Input
from pipelines.search.models.vocabulary import TABLE, token_ids

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
SLOW_FUSION = "SkipLayerNormFusion"  # Its kernel takes four times as long as the two that it replaces.


class ConvertedNetwork:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        # Inputs run side by side, each on one core: no padding, no threads that spin, and no result that depends on
        # what else was in the batch.
        self._session = open_session(str(folder / GRAPH), without=[SLOW_FUSION])
        self._names = [one.name for one in self._session.get_inputs()]
        self._folder, self._threads = folder, threads
        if not (folder / TABLE).exists():  # So that damage shows now.
            self._tokenizer.encode("")

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self._folder / TOKENIZER))

    def run(self, inputs: Sequence[Input]) -> NDArray[np.float32]:
        (first, *others), is_loaded = inputs, "_tokenizer" in vars(self)
        if isinstance(first, str) and not others and not is_loaded and (ids := token_ids(self._folder / TABLE, first)):
            return self._run_ids(ids, [0] * len(ids))
        with ThreadPoolExecutor(self._threads) as pool:
            return np.concatenate(list(pool.map(self._run_one, inputs)))

    def read(self, question: str, context: str) -> tuple[list[tuple[int, int] | None], NDArray[np.float32]]:
        """For a reader: where each token stands in the context, if it does, and its logits as a start and as an end."""
        encoding = self._tokenizer.encode(question, context)
        places = [
            span if part == 1 else None for span, part in zip(encoding.offsets, encoding.sequence_ids, strict=True)
        ]
        return places, self._run_ids(encoding.ids, encoding.type_ids)[0]

    def _run_one(self, one: Input) -> NDArray[np.float32]:
        encoding = self._tokenizer.encode(one) if isinstance(one, str) else self._tokenizer.encode(*one)
        return self._run_ids(encoding.ids, encoding.type_ids)

    def _run_ids(self, ids: list[int], type_ids: list[int]) -> NDArray[np.float32]:
        columns = {"input_ids": ids, "token_type_ids": type_ids}
        (row,) = self._session.run(None, {name: np.array([columns[name]], np.int64) for name in self._names})
        return np.asarray(row, np.float32)
