"""The PP-OCR recogniser as a core runs it fastest: its feed-forward blocks in int8, and most of its alphabet skipped.

Activations are scaled line by line, so there is nothing to calibrate, and the model is converted as it loads.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from threadpoolctl import threadpool_limits

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.network import Guesses, OnnxBackend, OnnxNetwork, Recognise, as_input
from pipelines.readers.ocr.recognition.transcript import IDEOGRAPH
from pipelines.runtimes.onnx_sessions import open_session

_WEIGHT_STEPS = 63  # Seven bits. With eight, sums overflow on CPUs without VNNI.
_CLEAR_SCORE = 13.0  # Where another character scores this, an ideograph is hardly ever the better guess.
_RUNTIME = "com.microsoft"

Floats = NDArray[np.float32]


class QuantisedBackend(OnnxBackend):
    def recogniser(self, network: OnnxNetwork) -> Recognise:
        return _QuantisedRecogniser(network)


class _QuantisedRecogniser:
    """Several threads may use it at once."""

    def __init__(self, network: OnnxNetwork) -> None:
        threadpool_limits(1, "blas")  # Further threads would spin between its small products.
        model = onnx.load(network.path)
        constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
        self._weights, self._biases = _cut_off_head(model.graph, constants)
        _quantise_blocks(model.graph, constants)
        model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
        self._session = open_session(model.SerializeToString())
        self._input = self._session.get_inputs()[0].name
        self._is_ideograph = np.array([bool(IDEOGRAPH.match(character)) for character in network.alphabet])
        self._common = np.flatnonzero(~self._is_ideograph)
        self._common_weights = np.ascontiguousarray(self._weights[:, self._common])

    def __call__(self, lines: Sequence[Pixels]) -> list[Guesses]:
        return [self._guess(self._session.run(None, {self._input: as_input(line)})[0][0]) for line in lines]

    def _guess(self, features: Floats) -> Guesses:
        """Ideographs are most of the alphabet. They are scored at the unclear steps, and at all if one wins there."""
        scores = features @ self._common_weights + self._biases[self._common]
        places, probabilities = _best(scores)
        codes, unclear = self._common[places], scores.max(axis=1) < _CLEAR_SCORE
        if unclear.any():
            codes[unclear], probabilities[unclear] = _best(features[unclear] @ self._weights + self._biases)
        if self._is_ideograph[codes].any():
            return _best(features @ self._weights + self._biases)
        return Guesses(codes, probabilities)


def _best(scores: Floats) -> Guesses:
    """The best of each row, with its softmax. That of a blank is never used, and is left at 1."""
    codes, probabilities = scores.argmax(axis=1), np.ones(len(scores), np.float32)
    printed = np.flatnonzero(codes)
    behind = scores[printed] - scores[printed, codes[printed], None]
    probabilities[printed] = 1 / np.exp(behind, out=behind).sum(axis=1)
    return Guesses(codes, probabilities)


def _cut_off_head(graph: Any, constants: dict[str, Any]) -> tuple[Floats, Floats]:
    """Ends the graph before its last product, and gives that product's weights and biases."""
    last = max(index for index, node in enumerate(graph.node) if node.op_type == "MatMul")
    product, addition = graph.node[last : last + 2]
    graph.output[0].CopyFrom(helper.make_tensor_value_info(product.input[0], onnx.TensorProto.FLOAT, None))
    head = constants[product.input[1]], constants[addition.input[1]]
    del graph.node[last:]
    return head


def _quantise_blocks(graph: Any, constants: dict[str, Any]) -> None:
    """A block is a 1x1 convolution, its bias, a GELU (told by its Erf), and another convolution with its bias."""
    nodes = list(graph.node)
    convolutions = [index for index, node in enumerate(nodes) if node.op_type == "Conv"]
    for gelu in reversed([index for index, node in enumerate(nodes) if node.op_type == "Erf"]):
        first = max(index for index in convolutions if index < gelu)
        second = min(index for index in convolutions if index > gelu)
        source, result = nodes[first].input[0], nodes[second + 1].output[0]
        layers = [(constants[nodes[at].input[1]], constants[nodes[at + 1].input[1]]) for at in (first, second)]
        nodes[first : second + 2] = _block(graph, source, result, layers)
    graph.ClearField("node")
    graph.node.extend(nodes)


def _block(graph: Any, source: str, result: str, layers: Sequence[tuple[Floats, Floats]]) -> Iterator[Any]:
    rows, widened, activated, narrowed = (f"{result}/{step}" for step in range(4))
    yield helper.make_node("Transpose", [source], [rows], perm=(0, 2, 3, 1))
    yield _product(graph, rows, widened, *layers[0])
    yield helper.make_node("Gelu", [widened], [activated], domain=_RUNTIME)
    yield _product(graph, activated, narrowed, *layers[1])
    yield helper.make_node("Transpose", [narrowed], [result], perm=(0, 3, 1, 2))


def _product(graph: Any, source: str, result: str, kernel: Floats, biases: Floats) -> Any:
    weights = kernel[:, :, 0, 0].T
    scales = np.maximum(abs(weights).max(axis=0), np.float32(1e-9)) / _WEIGHT_STEPS
    arrays = {"weights": np.round(weights / scales).astype(np.int8), "scales": scales, "biases": biases.ravel()}
    graph.initializer.extend(numpy_helper.from_array(array, f"{result}/{name}") for name, array in arrays.items())
    inputs = [source, f"{result}/weights", f"{result}/scales", "", f"{result}/biases"]
    return helper.make_node("DynamicQuantizeMatMul", inputs, [result], domain=_RUNTIME)
