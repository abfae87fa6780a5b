from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from pipelines.readers.ocr.gpu.graph import load_graph
from pipelines.readers.ocr.gpu.runner import GraphRunner
from pipelines.readers.ocr.models import DETECTOR, RECOGNISER, model_path
from pipelines.runtimes.onnx_sessions import open_session

CPU = torch.device("cpu")

# The blocks of the PP-OCRv5 recognisers that the default models lack, as exporters of different ages write them.
MOBILE = """
<ir_version: 8, opset_import: ["" : 14]>
mobile (float[N, 3, H, W] x) => (float[N, T, C] y) {
    zero = Constant <value = float {0}> ()
    three = Constant <value = float {3}> ()
    six = Constant <value = float {6}> ()
    scale = Constant <value = float[1] {1.5}> ()
    shift = Constant <value = float[1] {0.25}> ()
    by_channel = Constant <value = int64[4] {1, 4, 1, 1}> ()
    rows = Constant <value = int64[1] {2}> ()
    first = Conv <strides = [2, 2], pads = [1, 1, 1, 1]> (x, stem)
    shaped = Reshape (bias, by_channel)
    biased = Add (first, shaped)
    scaled = Mul (scale, biased)
    shifted = Add (scaled, shift)
    raised = Add (shifted, three)
    clipped = Clip (raised, zero, six)
    gated = Mul (shifted, clipped)
    active = Div (gated, six)
    moved = Add (active, shift)
    second = Conv <group = 4, strides = [1, 2], pads = [2, 2, 2, 2]> (moved, depthwise)
    swished = HardSwish (second)
    mean = GlobalAveragePool (swished)
    gate = HardSigmoid (mean)
    excited = Mul (swished, gate)
    limited = Clip (excited, zero, six)
    pooled = AveragePool <kernel_shape = [24, 2], strides = [24, 2]> (limited)
    flat = Squeeze (pooled, rows)
    y = Transpose <perm = [0, 2, 1]> (flat)
}
"""


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def by_onnx_runtime(path: Path, pixels: np.ndarray) -> np.ndarray:
    planes = np.stack([pixels.astype(np.float32) / 127.5 - 1] * 3)
    return open_session(str(path)).run(None, {"x": planes[None]})[0][0]


@pytest.fixture
def mobile(tmp_path: Path) -> Path:
    model, random = onnx.parser.parse_model(MOBILE), np.random.default_rng(0)
    for name, shape in {"stem": (4, 3, 3, 3), "bias": (4,), "depthwise": (4, 1, 5, 5)}.items():
        weights = random.normal(0, 0.3, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    onnx.save(model, tmp_path / "mobile.onnx")
    return tmp_path / "mobile.onnx"


def test_detector_gives_what_onnx_runtime_gives() -> None:
    path, tile = model_path(DETECTOR), noise(64, 96)
    found = GraphRunner(load_graph(path), CPU, torch.float32)(tile[None])[0]
    np.testing.assert_allclose(found, by_onnx_runtime(path, tile), atol=1e-4)


@pytest.mark.parametrize("name", ["default", "mobile"])
def test_padded_lines_give_what_onnx_runtime_gives_for_each_alone(name: str, mobile: Path) -> None:
    path = mobile if name == "mobile" else model_path(RECOGNISER)
    batch, widths_px = noise(3, 48, 128), [128, 72, 32]
    found = GraphRunner(load_graph(path), CPU, torch.float32)(batch, widths_px)
    for row, width_px in enumerate(widths_px):
        expected = by_onnx_runtime(path, batch[row, :, :width_px])
        np.testing.assert_allclose(found[row, : width_px // 8], expected, atol=1e-4)


@pytest.mark.parametrize(("name", "height"), [(DETECTOR, 64), (RECOGNISER, 48)])
def test_network_stays_in_half_precision_and_never_waits_for_its_device(name: str, height: int) -> None:
    # Tensors on this device have no values, so reading one raises, as does mixing it with one on the host.
    runner = GraphRunner(load_graph(model_path(name)), torch.device("meta"), torch.float16)
    output = runner(noise(2, height, 96), [96, 64] if name == RECOGNISER else None)
    assert (output.device.type, output.dtype) == ("meta", torch.float16)
