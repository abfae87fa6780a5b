"""Tries each network on a device before any page relies on it, against ONNX Runtime on the CPU.

This finds a card that torch has no kernels for, and a model that the runner or its masks get wrong.
"""

import cv2
import numpy as np

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.network import HEIGHT_PX, Detect, OnnxNetwork, Recognise

_FIGURES = "1869 2047 35"  # Every script's recogniser reads these.
_MAX_DIFFERENCE = 0.05  # In mean probability. Half precision moves it by about a thousandth.
_SURE = 0.9


def check_detector(network: OnnxNetwork, detect: Detect) -> None:
    tile = _printed(96, 320)
    expected, found = network.detect(tile), detect(tile)
    marked = np.maximum(expected, found) > 0
    if cv2.absdiff(expected, found)[marked].sum() > 255 * _MAX_DIFFERENCE * marked.sum():
        raise RuntimeError("it finds other lines than on the CPU")


def check_recogniser(network: OnnxNetwork, recognise: Recognise) -> None:
    lines = [_printed(HEIGHT_PX, 320), _printed(HEIGHT_PX, 104)]  # The second is mostly padding in their batch.
    for expected, found in zip(network.recognise(lines), recognise(lines), strict=True):
        misread = (expected.codes != found.codes) & (expected.probabilities > _SURE)
        if misread.any() or abs(expected.probabilities - found.probabilities).mean() > _MAX_DIFFERENCE:
            raise RuntimeError("it reads other characters than on the CPU")


def _printed(height: int, width: int) -> Pixels:
    paper = np.full((height, width), 255, np.uint8)
    cv2.putText(paper, _FIGURES, (8, height // 2 + 12), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 0, 2, cv2.LINE_AA)
    return paper
