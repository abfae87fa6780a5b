"""The doctor's checks of the driver and of what is installed. Unlike a job's, they may take seconds."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from msgspec import Struct

from cluster.placement.gpu_support import torch_cuda
from cluster.placement.hardware import Hardware, local_cards
from cluster.placement.nvidia import Card
from jobs.cli.output.terminal import counted

# Builds of one of these share an import name, so the last to be installed has overwritten the others.
RUNTIMES = {
    "FAISS": ("faiss-cpu", "faiss-gpu"),
    "ONNX Runtime": ("onnxruntime", "onnxruntime-gpu"),
    "OpenCV": ("opencv-python-headless", "opencv-python", "opencv-contrib-python-headless", "opencv-contrib-python"),
}
TORCH_PROBE = """
import torch
for card in range(torch.cuda.device_count() or 1):
    torch.ones(1, device=f'cuda:{card}').sum().item()
"""
# This makes Triton build its extension, and link it with the driver's library.
TRITON_PROBE = "import triton; triton.runtime.driver.active.get_current_target()"
PROBE_TIMEOUT_S = 180
BFLOAT16_CAPABILITY = (8, 0)
FLASHINFER_FAMILY = 10  # On these cards vLLM prefers FlashInfer's attention.


class DoctorCheck(Struct, frozen=True):
    subject: str
    result: Literal["ok", "warning", "fault"]
    detail: str


def gpu_checks(hardware: Hardware) -> Iterator[DoctorCheck]:
    if hardware.gpu_fault:
        # With the CPU install, or with other cards to use, a job runs as its user expects.
        harmful = hardware.has_vllm and not hardware.gpus
        yield DoctorCheck("GPU", "fault" if harmful else "warning", hardware.gpu_fault)
    if hardware.vllm_fault:
        yield DoctorCheck("vLLM", "fault", hardware.vllm_fault)
    if not (cards := local_cards()):
        if not hardware.gpu_fault:
            visible = os.environ.get("CUDA_VISIBLE_DEVICES")
            limited = "" if visible is None else f", with CUDA_VISIBLE_DEVICES={visible!r}"
            yield DoctorCheck("driver", "ok", f"no NVIDIA GPU is visible on this machine{limited}")
        return
    about = f"{cards[0].driver} for {counted(len(cards), cards[0].name)}"
    if cause := _failure(TORCH_PROBE, cards):
        yield DoctorCheck(
            "driver", "fault", f"{about}, which torch cannot use ({cause}); `make install-gpu` may mend that"
        )
        return
    yield DoctorCheck("driver", "ok", f"{about}, with CUDA {torch_cuda()}")
    if hardware.has_vllm and not hardware.vllm_fault:
        yield _triton(cards)
        yield from _card_notes(cards)


def runtime_checks() -> Iterator[DoctorCheck]:
    for runtime, packages in RUNTIMES.items():
        builds = [f"{name} {found}" for name in packages if (found := _installed(name))]
        if len(builds) == 1:
            yield DoctorCheck(runtime, "ok", builds[0])
        elif builds:
            cure = f"uninstall them all, and then install {packages[0]}"
            yield DoctorCheck(runtime, "fault", f"{' and '.join(builds)} overwrite each other; {cure}")
        else:
            yield DoctorCheck(runtime, "fault", f"it is not installed; install {packages[0]}")
    if torch_cuda() == 13 and _installed("nvidia-cuda-nvrtc-cu12"):
        cure = "uninstall nvidia-cuda-nvrtc-cu12 and what brought it, such as faiss-gpu"
        yield DoctorCheck("CUDA", "warning", f"CUDA 12's NVRTC may be loaded in place of torch's; {cure}")


def _triton(cards: Sequence[Card]) -> DoctorCheck:
    if cause := _failure(TRITON_PROBE, cards):
        cure = "it needs a C compiler, Python.h, and libcuda.so.1 in ldconfig's cache or LD_LIBRARY_PATH"
        return DoctorCheck("vLLM", "fault", f"Triton cannot build its extension ({cause}); {cure}")
    return DoctorCheck("vLLM", "ok", f"{_installed('vllm')}, and Triton builds its extension")


def _card_notes(cards: Sequence[Card]) -> Iterator[DoctorCheck]:
    capabilities = {card.name: card.capability for card in cards if card.capability}
    nvcc, precompiled = _nvcc_for_flashinfer(), find_spec("flashinfer_jit_cache") is not None
    cure = "`vllm download-kernels` installs them ready made"
    for name, capability in capabilities.items():
        if capability < BFLOAT16_CAPABILITY:
            yield DoctorCheck(
                "vLLM", "warning", f"the {name} has no bfloat16, so models run in float16, which may overflow"
            )
        if capability[0] == FLASHINFER_FAMILY and not find_spec("flashinfer_cubin"):
            detail = f"on the {name} it uses Triton's attention, for want of FlashInfer's kernels"
            yield DoctorCheck("vLLM", "warning", f"{detail}; {cure}")
    if nvcc and not precompiled and (release := _release(nvcc)) != torch_cuda():
        detail = f"FlashInfer may build its kernels with {nvcc}, which is of CUDA {release} and not {torch_cuda()}"
        yield DoctorCheck("vLLM", "warning", f"{detail}; name another toolkit in CUDA_HOME, or {cure}")


def _nvcc_for_flashinfer() -> str | None:
    """Found as vLLM finds it. Without it or ninja, vLLM leaves FlashInfer out wherever it has a choice."""
    if not shutil.which("ninja"):
        return None
    if toolkit := os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH"):
        return shutil.which(Path(toolkit, "bin", "nvcc").as_posix())
    return shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


def _release(nvcc: str) -> int | None:
    said = subprocess.run([nvcc, "--version"], capture_output=True, text=True, errors="replace").stdout
    return int(match[1]) if (match := re.search(r"release (\d+)", said)) else None


def _failure(program: str, cards: Sequence[Card]) -> str | None:
    """Its error, if it has one. It is shown the cards that a job would use."""
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ",".join(card.uuid for card in cards)}
    command = [sys.executable, "-P", "-c", program]
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PROBE_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        return f"no answer in {PROBE_TIMEOUT_S} s"
    if done.returncode == 0:
        return None
    lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
    return next((line for line in reversed(lines) if re.match(r"[\w.]+Error: ", line)), lines[-1])


def _installed(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
