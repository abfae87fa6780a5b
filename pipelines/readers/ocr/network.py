"""One of the OCR lane's models."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cluster.errors import PeciaError
from pipelines.onnx_sessions import CUDA, open_session
from pipelines.routing.ink import Pixels


class Network:
    def __init__(self, path: Path, use_gpu: bool) -> None:
        try:
            model = path.read_bytes()
            self._session = open_session(model, use_gpu)
        except FileNotFoundError:
            raise PeciaError(f"the OCR model {path} is missing; run `pecia models pull`") from None
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise PeciaError(f"cannot load the OCR model {path}; delete it and fetch it again ({error})") from None
        self._input = self._session.get_inputs()[0].name
        self.on_gpu = CUDA in self._session.get_providers()
        self.name = path.stem
        self.checksum = hashlib.sha256(model).hexdigest()
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, pixels: Pixels) -> NDArray[np.float32]:
        plane = pixels.astype(np.float32) / 127.5 - 1
        output: NDArray[np.float32] = self._session.run(None, {self._input: np.stack([plane] * 3)[None]})[0][0]
        return output
