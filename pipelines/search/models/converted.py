"""A converted model on ONNX Runtime. It loads without torch, and runs about twice as fast on a CPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from pipelines.search.models.network import Input

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"


class ConvertedNetwork:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Inputs run side by side, each on one core: no padding, no threads that spin, and no result that depends on
        # what else was in the batch.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(folder / GRAPH), options, providers=["CPUExecutionProvider"])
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
