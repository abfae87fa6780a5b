import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx
import pytest
import torch
from PIL import Image

from jobs.benchmarks.ocr import equal_share
from pipelines.model.page import Content
from pipelines.readers.ocr import models
from pipelines.readers.ocr import reader as reader_module
from pipelines.readers.ocr.gpu import operators
from pipelines.readers.ocr.gpu.backend import TorchBackend
from pipelines.readers.ocr.gpu.runner import GraphRunner
from pipelines.readers.ocr.network import OnnxNetwork
from pipelines.readers.ocr.reader import OcrReader
from tests.scans import LINES, note, ocr_reader, paper, prose, scan_of, settings, text_of, write

WITHOUT_TORCH = """
import sys
from tests.scans import note, ocr_reader, scan_of
print(len(ocr_reader().read(scan_of(note(["Timber"]))).blocks), "torch" in sys.modules)
"""


@pytest.fixture(autouse=True)
def one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def on_torch(half: bool = False, **changes: object) -> OcrReader:
    return OcrReader(settings(**changes), use_gpu=True, backend=TorchBackend("cpu", half))


def slip(text: str) -> Image.Image:
    return write(paper((576, 96)), [text], (30, 30))


def read_at_once(reader: OcrReader, pages: list[Image.Image]) -> list[Content]:
    with ThreadPoolExecutor(8) as threads:
        return list(threads.map(reader.read, map(scan_of, pages)))


def test_pages_read_at_once_in_batches_come_out_as_they_do_alone() -> None:
    pages = [note(), note().rotate(90, expand=True), slip("1869"), *map(slip, LINES), paper((64, 64))]
    reader = on_torch()
    assert reader.fallback is None
    for page, found in zip(pages, read_at_once(reader, pages), strict=True):
        expected = ocr_reader().read(scan_of(page))
        assert (text_of(found), found.rotation) == (text_of(expected), expected.rotation)
        assert found.confidence == pytest.approx(expected.confidence, abs=0.02)


def test_half_precision_reads_the_same() -> None:
    reader = on_torch(half=True)
    assert reader.fallback is None  # So both networks passed their trial, which an overflow fails.
    assert text_of(reader.read(scan_of(slip("Most brought timber")))) == "Most brought timber"


@pytest.mark.parametrize("fault", ["overflow", "full card"])
def test_what_the_card_cannot_read_is_read_on_the_cpu(fault: str, monkeypatch: pytest.MonkeyPatch) -> None:
    reader, run = on_torch(), GraphRunner.__call__

    def faulty(*arguments: object) -> torch.Tensor:
        if fault == "full card":
            raise torch.OutOfMemoryError
        return run(*arguments) * torch.nan

    monkeypatch.setattr(GraphRunner, "__call__", faulty)
    assert text_of(reader.read(scan_of(note(LINES[:2])))) == " ".join(LINES[:2])


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_without_a_gpu_the_reader_says_why_and_reads_from_many_threads() -> None:
    reader = OcrReader(settings(), use_gpu=True)
    assert not reader.on_gpu and "torch" in reader.fallback
    assert list(map(text_of, read_at_once(reader, list(map(slip, LINES * 2))))) == list(LINES * 2)
    assert ocr_reader().fallback is None


def test_unknown_operator_is_named_and_the_cpu_reads(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    name = models.RECOGNISER
    model = onnx.load(models.model_path(models.RECOGNISER))
    relu = next(node for node in model.graph.node if node.op_type == "Relu")
    relu.op_type = "ThresholdedRelu"
    relu.attribute.append(onnx.helper.make_attribute("alpha", 0.0))
    onnx.save(model, changed := tmp_path / f"{name}.onnx")
    monkeypatch.setattr(reader_module, "model_path", lambda one: changed if one == name else models.model_path(one))
    reader = on_torch()
    assert reader.fallback == f"torch cannot run {name}: it needs the operator ThresholdedRelu"
    assert text_of(reader.read(scan_of(slip(LINES[0])))) == LINES[0]


def test_network_that_runs_wrongly_is_not_used(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(operators.OPERATORS, "Silu", torch.tanh)
    assert "other characters than on the CPU" in on_torch().fallback


def test_reading_on_the_cpu_does_not_import_torch() -> None:
    root = Path(__file__).parents[5]
    assert subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH], cwd=root, text=True) == "1 False\n"


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU that torch can use")
def test_gpu_reads_as_the_cpu_does(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    request.addfinalizer(lambda: torch.cuda.set_per_process_memory_fraction(1.0, 0))  # For the tests that follow.
    pages = [prose(), prose(columns=2), note().rotate(180), *map(slip, LINES)]
    expected = [text_of(ocr_reader().read(scan_of(page))) for page in pages]
    reader = OcrReader(settings(), use_gpu=True)
    assert (reader.on_gpu, reader.fallback) == (True, None)
    monkeypatch.delattr(OnnxNetwork, "_run")  # Nothing may go to the CPU for lack of memory or of precision.
    assert equal_share(list(map(text_of, read_at_once(reader, pages))), expected) >= 0.995
