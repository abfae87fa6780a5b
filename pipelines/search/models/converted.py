"""A converted model on ONNX Runtime. It loads without torch, and runs several times as fast on a CPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from pipelines.runtimes.onnx_sessions import open_session
from pipelines.search.models.network import Input

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
SLOW_FUSION = "SkipLayerNormFusion"  # Its kernel takes four times as long as the two that it replaces.


class ConvertedNetwork:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        # Inputs run side by side, each on one core: no padding, no threads that spin, and no result that depends on
        # what else was in the batch.
        self._session = open_session(str(folder / GRAPH), without=[SLOW_FUSION])
        self._names = [one.name for one in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._threads = threads

    def run(self, inputs: Sequence[Input]) -> NDArray[np.float32]:
        with ThreadPoolExecutor(self._threads) as pool:
            return np.concatenate(list(pool.map(self._run_one, inputs)))

    def _run_one(self, one: Input) -> NDArray[np.float32]:
        encoding = self._tokenizer.encode(one) if isinstance(one, str) else self._tokenizer.encode(*one)
        columns = {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}
        (row,) = self._session.run(None, {name: np.array([columns[name]], np.int64) for name in self._names})
        return np.asarray(row, np.float32)
