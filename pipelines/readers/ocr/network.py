"""One of the OCR lane's models, and the backend that runs it on the CPU."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from cluster.errors import PeciaError
from pipelines.imaging.ink import Pixels
from pipelines.runtimes.onnx_sessions import open_session

HEIGHT_PX = 48  # Of the lines that a recogniser takes.
STEP_PX = 8  # It gives one guess for every so many columns.


class Guesses(NamedTuple):
    """The likeliest character at each step along a line."""

    codes: NDArray[np.int64]
    probabilities: NDArray[np.float32]


Detect = Callable[[Pixels], Pixels]  # Gives the probability that each pixel is text, from 0 to 255.
Recognise = Callable[[Sequence[Pixels]], list[Guesses]]  # Takes lines of any whole number of steps.


class OnnxNetwork:
    """On ONNX Runtime. Several threads may use it at once."""

    def __init__(self, path: Path) -> None:
        try:
            model = path.read_bytes()
            self._session = open_session(model)
        except FileNotFoundError:
            raise PeciaError(f"the OCR model {path} is missing; install the rapidocr package again") from None
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise PeciaError(
                f"cannot load the OCR model {path}; install the rapidocr package again ({error})"
            ) from None
        self._input = self._session.get_inputs()[0].name
        self.path = path
        self.name = path.stem
        self.checksum = hashlib.sha256(model).hexdigest()
        characters = self._session.get_modelmeta().custom_metadata_map.get("character", "")
        self.alphabet: list[str] = ["", *characters.splitlines(), " "]  # A recogniser's, by code.

    def detect(self, tile: Pixels) -> Pixels:
        return np.asarray(cv2.convertScaleAbs(self._run(tile)[0], alpha=255), np.uint8)

    def recognise(self, lines: Sequence[Pixels]) -> list[Guesses]:
        """One line at a time: on a core, a batch saves nothing and its padding costs."""
        guesses = []
        for line in lines:
            probabilities = self._run(line)
            codes = probabilities.argmax(axis=1)
            guesses.append(Guesses(codes, probabilities[np.arange(len(codes)), codes]))
        return guesses

    def _run(self, pixels: Pixels) -> NDArray[np.float32]:
        output: NDArray[np.float32] = self._session.run(None, {self._input: as_input(pixels)})[0][0]
        return output


def as_input(pixels: Pixels) -> NDArray[np.float32]:
    planes = np.empty((1, 3, *pixels.shape), np.float32)
    planes[:] = pixels.astype(np.float32) / 127.5 - 1
    return planes


class NetworkBackend(Protocol):
    """Where and how networks run. Several threads may call the functions that it gives."""

    on_gpu: bool
    lines_a_round: int  # How many of a page's lines it is given at once.

    def detector(self, network: OnnxNetwork) -> Detect: ...

    def recogniser(self, network: OnnxNetwork) -> Recognise: ...


class OnnxBackend:
    """As the models were published, in single precision."""

    on_gpu = False
    lines_a_round = 1

    def detector(self, network: OnnxNetwork) -> Detect:
        return network.detect

    def recogniser(self, network: OnnxNetwork) -> Recognise:
        return network.recognise
