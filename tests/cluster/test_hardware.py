import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from cluster.placement import gpu_support
from cluster.placement.gpu_support import compiler_fault
from cluster.placement.hardware import Node, holds_gpu, local_cards, local_hardware
from cluster.settings import load_settings
from jobs.running.models import plan_for
from tests.fake_gpus import A100, T4, V100, fake_machine, write_program

SETTINGS = load_settings(overrides={"cluster": {"cpus": 64}})

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def become(*cards, **about):
        variables = fake_machine(tmp_path, *cards, **about)
        monkeypatch.setenv("PATH", variables["PATH"])
        monkeypatch.syspath_prepend(variables["PYTHONPATH"])

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(gpu_support, "loadable_cuda", lambda: None)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    return become


@needs_gcc
def test_supported_cards_count_and_torch_is_not_imported_to_say_so(machine):
    machine(A100, T4)
    hardware = local_hardware(SETTINGS)
    assert (hardware.nodes, hardware.gpu_fault, hardware.vllm_fault) == ((Node(64, 2, 15.0),), None, None)
    assert "torch" not in sys.modules


def test_a_card_that_the_install_cannot_use_does_not_shape_the_plan(machine, monkeypatch):
    machine(A100, cuda=None, vllm=False)
    hardware = local_hardware(SETTINGS)
    assert hardware.gpu_fault == "the installed torch is built without CUDA; `make install-gpu` replaces it"
    assert plan_for(SETTINGS, hardware).served["ocr"].max_replicas == 64
    monkeypatch.setattr("ray.get_gpu_ids", lambda: [0])
    assert not holds_gpu()


@pytest.mark.parametrize(
    ("card", "about", "fault"),
    [
        (A100, {"driver": "570.86.10"}, "driver is 570.86.10, and CUDA 13 needs 580 or later"),
        (A100, {"driver": "570.86.10", "cuda": None}, "CUDA 13 needs 580"),  # Another install would not help.
        (("Tesla K80", 12288, None), {"driver": "470.57.02"}, "driver is 470.57.02"),
        (V100, {}, "the Tesla V100 has compute capability 7.0, and CUDA 13 needs 7.5"),
    ],
)
def test_an_old_driver_or_card_is_left_out_with_the_reason(machine, card, about, fault):
    machine(card, **about)
    hardware = local_hardware(SETTINGS)
    assert fault in hardware.gpu_fault
    assert (hardware.gpus, hardware.vllm_fault, local_cards()) == (0, None, [])


def test_a_torch_for_an_older_cuda_takes_an_older_driver(machine):
    machine(A100, driver="535.104.05", cuda="12.8")
    assert len(local_cards()) == 1


def test_a_newer_libcuda_makes_up_for_an_old_driver(machine, monkeypatch):
    machine(A100, driver="535.104.05")
    monkeypatch.setattr(gpu_support, "loadable_cuda", lambda: 13)
    assert len(local_cards()) == 1


@needs_gcc
def test_the_version_of_libcuda_is_that_of_the_first_on_the_path(tmp_path):
    source = "int cuDriverGetVersion(int *version) { *version = 13010; return 0; }"
    command = ["gcc", "-shared", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(command, input=source, text=True, check=True)
    program = "from cluster.placement.nvidia import loadable_cuda; print(loadable_cuda())"
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) == "13\n"


@pytest.mark.parametrize(
    ("visible", "gpus", "faulty"),
    [("0,1", 1, True), ("1", 1, False), ("GPU-1a", 1, False), ("0", 0, True), ("", 0, False), ("-1", 0, False)],
)
def test_only_the_cards_that_the_user_shows_are_judged(machine, monkeypatch, visible, gpus, faulty):
    machine(V100, A100)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    hardware = local_hardware(SETTINGS)
    assert (hardware.gpus, bool(hardware.gpu_fault)) == (gpus, faulty)
    assert hardware.card_gb == (40.0 if gpus else None)


def test_each_cause_is_named_once_where_cards_differ(machine):
    machine(V100, A100, A100, cuda=None)
    fault = local_hardware(SETTINGS).gpu_fault
    assert (fault.count("V100"), fault.count("built without CUDA")) == (1, 1)


def test_a_broken_driver_is_quoted(machine, tmp_path):
    machine(A100)
    said = "Failed to initialize NVML: Driver/library version mismatch"
    write_program(tmp_path / "bin/nvidia-smi", f"#!/bin/sh\necho '{said}'\nexit 18\n")
    hardware = local_hardware(SETTINGS)
    assert (hardware.gpus, said in hardware.gpu_fault) == (0, True)


def test_no_driver_is_no_fault(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    hardware = local_hardware(SETTINGS)
    assert (hardware.gpus, hardware.gpu_fault, hardware.vllm_fault) == (0, None, None)


def test_without_a_compiler_the_cards_count_but_vllm_cannot_start(machine, tmp_path, monkeypatch):
    machine(A100)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.delenv("CC", raising=False)
    hardware = local_hardware(SETTINGS)
    assert (hardware.gpus, hardware.gpu_fault) == (1, None)
    assert "install gcc" in hardware.vllm_fault
    monkeypatch.setenv("CC", "no-such-compiler")
    assert "no-such-compiler does not run" in local_hardware(SETTINGS).vllm_fault


@needs_gcc
def test_missing_headers_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sysconfig, "get_path", lambda *_: str(tmp_path))
    assert f"Python.h, which is not in {tmp_path}" in compiler_fault()
    (tmp_path / "Python.h").write_text("#include <absent.h>\n")
    assert "absent.h" in compiler_fault()
