"""The one home of ONNX Runtime."""

import hashlib
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cluster.errors import PeciaError
from pipelines.routing.ink import Pixels

# ONNX Runtime reports its use to Microsoft unless this is set by the time it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_FATAL_ONLY = 4
_CUDA = "CUDAExecutionProvider"
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC"}  # The default times every algorithm for each new line width.

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(_FATAL_ONLY)


class Network:
    """A PP-OCR model on one thread, or on the GPU where it is asked for and ONNX Runtime is built for it."""

    def __init__(self, path: Path, use_gpu: bool) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        options.enable_mem_pattern = False  # A pattern is kept for each shape of input, and ours seldom repeat.
        gpu = [(_CUDA, _CUDA_OPTIONS)] if use_gpu and _CUDA in onnxruntime.get_available_providers() else []
        if gpu:
            onnxruntime.preload_dlls()  # CUDA and cuDNN come as Python packages, off the loader's path.
        try:
            model = path.read_bytes()
            self._session = onnxruntime.InferenceSession(model, options, providers=[*gpu, "CPUExecutionProvider"])
        except FileNotFoundError:
            raise PeciaError(f"the OCR model {path} is missing; run `pecia models pull`") from None
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise PeciaError(f"cannot load the OCR model {path}; delete it and fetch it again ({error})") from None
        self._input = self._session.get_inputs()[0].name
        self.on_gpu = _CUDA in self._session.get_providers()
        self.name = path.stem
        self.checksum = hashlib.sha256(model).hexdigest()
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, pixels: Pixels) -> NDArray[np.float32]:
        plane = pixels.astype(np.float32) / 127.5 - 1
        output: NDArray[np.float32] = self._session.run(None, {self._input: np.stack([plane] * 3)[None]})[0][0]
        return output
