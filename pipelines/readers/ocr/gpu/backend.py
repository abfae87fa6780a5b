"""The detector and the recognisers on a torch device. Pixels go up as bytes, and only small results come back."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.errors import CardFaultError
from pipelines.readers.ocr.gpu.batching import LineBatcher, batch_shape
from pipelines.readers.ocr.gpu.graph import UnsupportedGraphError, load_graph
from pipelines.readers.ocr.gpu.runner import GraphRunner
from pipelines.readers.ocr.gpu.trial import check_detector, check_recogniser
from pipelines.readers.ocr.network import HEIGHT_PX, STEP_PX, Detect, Guesses, OnnxNetwork, Recognise

LINES_A_ROUND = 16  # A page takes a few rounds, and its squeeze still follows a change of type.

# A process has 1.5 GB of a card. The rest is for its CUDA context and the libraries' kernels.
_TENSOR_BYTES = 700_000_000


class TorchBackend:
    def __init__(self, device: str, half: bool, lines_a_round: int = LINES_A_ROUND) -> None:
        self._device = torch.device(device)
        self._dtype = torch.float16 if half else torch.float32
        self.lines_a_round = lines_a_round
        self.on_gpu: bool = self._device.type == "cuda"
        # Torch keeps cuDNN's plans and cuBLAS's workspace for each thread, so one thread does all the GPU's work.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="ocr-networks")

    def detector(self, network: OnnxNetwork) -> Detect:
        with _naming(network):
            runner = GraphRunner(load_graph(network.path), self._device, self._dtype)
            self._worker.submit(check_detector, network, partial(_text_map, runner)).result()

        def detect(tile: Pixels) -> Pixels:
            try:
                return self._worker.submit(_text_map, runner, tile).result()
            except (MemoryError, OverflowError) as error:
                _warn_once(str(error))
                return network.detect(tile)

        return detect

    def recogniser(self, network: OnnxNetwork) -> Recognise:
        with _naming(network):
            graph = load_graph(network.path)
            if graph.nodes.pop().operator != "Softmax":  # `_guesses` needs only its greatest value.
                raise UnsupportedGraphError("it does not end in Softmax")
            runner = GraphRunner(graph, self._device, self._dtype)
            self._worker.submit(check_recogniser, network, partial(_guesses, runner)).result()

        def recognise(lines: Sequence[Pixels]) -> list[Guesses]:
            try:
                return _guesses(runner, lines)
            except (MemoryError, OverflowError) as error:
                if len(lines) > 1:
                    raise
                _warn_once(str(error))
                return network.recognise(lines)

        return LineBatcher(recognise, self._worker)


def cuda_backend(half: bool = True, lines_a_round: int = LINES_A_ROUND) -> TorchBackend:
    """On the first card that this process sees. It limits all of the process's tensors there."""
    if not torch.backends.cuda.is_built():
        raise RuntimeError("this build of torch has no CUDA; install Pecia's `gpu` extra")
    if not torch.cuda.is_available():
        raise RuntimeError("torch finds no GPU that it can use; check the driver with `nvidia-smi`")
    torch.backends.cudnn.benchmark = False  # It would time every algorithm for each new shape.
    card_bytes = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(min(1.0, _TENSOR_BYTES / card_bytes), 0)
    return TorchBackend("cuda:0", half, lines_a_round)


def _text_map(runner: GraphRunner, tile: Pixels) -> Pixels:
    with _inference():
        probability = runner(tile[None])[0, 0].float()
        overflowed = probability.isnan().any()
        text_map = _fetched((probability * 255).round().to(torch.uint8))
        if overflowed.item():
            raise OverflowError("the detector overflowed half precision")
        return text_map


def _guesses(runner: GraphRunner, lines: Sequence[Pixels]) -> list[Guesses]:
    widths_px = [line.shape[1] for line in lines]
    rows, width_px = batch_shape(len(lines), max(widths_px))
    batch = np.zeros((rows, HEIGHT_PX, width_px), np.uint8)
    for row, line in enumerate(lines):
        batch[row, :, : line.shape[1]] = line
    with _inference():
        scores = runner(batch, widths_px + [width_px] * (rows - len(lines)))
        best, codes = scores.max(dim=2, keepdim=True)
        # The best character's softmax, in place. No term exceeds 1, and they are summed in single precision.
        total = scores.sub_(best).exp_().sum(dim=2, dtype=torch.float32)
        all_codes, all_probabilities = _fetched(torch.stack([codes[..., 0].float(), 1 / total]))
    guesses = [
        Guesses(all_codes[row, : width // STEP_PX].astype(np.int64), all_probabilities[row, : width // STEP_PX])
        for row, width in enumerate(widths_px)
    ]
    if not all(np.isfinite(line.probabilities).all() for line in guesses):
        raise OverflowError("the recogniser overflowed half precision")
    return guesses


def _fetched(result: Tensor) -> NDArray[Any]:
    if result.is_cuda:  # A plain copy would spin a core while other processes have the card.
        done = torch.cuda.Event(blocking=True)
        done.record()
        done.synchronize()
    return np.asarray(result.cpu().numpy())


@cache
def _warn_once(cause: str) -> None:
    logging.getLogger(__name__).warning("%s, so OCR does that part of a page on the CPU, which is slower", cause)


@contextmanager
def _inference() -> Iterator[None]:
    try:
        with torch.inference_mode():
            yield
    except torch.OutOfMemoryError as error:
        raise MemoryError("the GPU is out of memory") from error
    except torch.AcceleratorError as error:
        raise CardFaultError(str(error)) from error


@contextmanager
def _naming(network: OnnxNetwork) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Torch and CUDA raise many kinds.
        raise RuntimeError(f"torch cannot run {network.name}: {error}") from error
