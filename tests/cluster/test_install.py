"""What can be said of the install with no package index. `make check-constraints` does the rest."""

import re
import subprocess
from pathlib import Path

import pytest

from constraints.check import clashes

TOP = Path(__file__).parents[2]


def test_the_gpu_pins_have_one_build_of_each_runtime():
    packages = set(re.findall(r"^[\w-]+", (TOP / "constraints/gpu.txt").read_text(), re.MULTILINE))
    assert {"faiss-cpu", "onnxruntime", "opencv-python-headless", "nvidia-cuda-nvrtc"} <= packages
    assert clashes(packages) == []


@pytest.mark.parametrize(
    ("packages", "clash"),
    [
        (["onnxruntime", "onnxruntime-gpu"], "ONNX Runtime comes as onnxruntime and onnxruntime-gpu"),
        (["faiss-cpu", "faiss-gpu"], "FAISS comes as"),
        (["opencv-python", "opencv-python-headless"], "OpenCV comes as"),
        (["nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12"], "nvidia-cuda-nvrtc comes as"),
        (["nvidia-curand-cu12"], "is not for CUDA 13"),
    ],
)
def test_two_builds_of_a_runtime_are_found(packages, clash):
    assert any(clash in found for found in clashes(packages))


@pytest.mark.parametrize(
    ("flavour", "package", "replaced"),
    [("gpu", "faiss_cpu", False), ("gpu", "faiss_gpu", True), ("gpu", "onnxruntime_gpu", True), ("cpu", "onnx", True)],
)
def test_the_gpu_install_replaces_an_environment_that_has_other_builds(tmp_path, flavour, package, replaced):
    (tmp_path / f"lib/python3.12/site-packages/{package}-1.0.dist-info").mkdir(parents=True)
    (tmp_path / "flavour").write_text(flavour)
    commands = subprocess.check_output(["make", "--dry-run", "install-gpu", f"VENV={tmp_path}"], cwd=TOP, text=True)
    assert ("--clear" in commands) == replaced
