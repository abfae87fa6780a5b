import json
import os
import re

import pytest

from tests.fake_gpus import A100, B200, T4, V100, fake_machine, write_program
from tests.running import pecia, write_settings


def doctor(variables, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    return pecia("doctor", *arguments, env=environment | {"COLUMNS": "200"} | variables)


def findings(variables):
    """The exit status, and each check that is not ok."""
    done = doctor(variables, "--json")
    checks = json.loads(done.stdout)["checks"]
    return done.returncode, "\n".join(f"{one['result']} {one['detail']}" for one in checks if one["result"] != "ok")


def test_doctor_shows_the_plan_for_the_cards_that_the_driver_lists(tmp_path):
    variables = fake_machine(tmp_path, A100, ("Test card", 12288, "8.6")) | {"CUDA_VISIBLE_DEVICES": "1"}
    settings = write_settings(tmp_path, lanes={"use": ["dense"], "dense": {"engine_factory": "some.module:engine"}})
    done = doctor(variables, "--config", settings, "--corpus", settings)
    assert done.returncode == 1
    assert "1 GPU of 12 GB" in done.stdout
    assert re.search(r"the dense lane needs \d+ GB", done.stdout)
    assert "storage: --corpus needs a folder" in done.stdout


def test_a_sound_machine_passes_and_its_plan_has_the_pages_in_flight(tmp_path):
    settings = write_settings(tmp_path, lanes={"standard": {"pages_in_flight": 77}})
    done = doctor(fake_machine(tmp_path, A100), "--config", settings)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "pages in flight" in done.stdout
    assert re.search(r"standard +\S+ +1 +77 ", done.stdout)
    assert "580.95.05 for 1 NVIDIA A100, with CUDA 13" in done.stdout
    assert "Triton builds its extension" in done.stdout


@pytest.mark.parametrize(
    ("cards", "about", "status", "finding"),
    [
        ([A100], {"cuda": None, "vllm": False}, 0, "warning the installed torch is built without CUDA"),
        ([V100], {}, 1, "fault the Tesla V100 has compute capability 7.0"),
        ([V100, T4], {}, 0, "warning the Tesla T4 has no bfloat16"),
    ],
)
def test_an_unusable_card_is_a_fault_only_where_the_gpu_install_has_no_other(tmp_path, cards, about, status, finding):
    got, found = findings(fake_machine(tmp_path, *cards, **about))
    assert (got, found.count(finding)) == (status, 1), found


def test_what_triton_lacks_is_a_fault(tmp_path):
    variables = fake_machine(tmp_path, A100)
    status, found = findings(variables | {"CC": "no-such-compiler"})
    assert (status, "fault vLLM needs a C compiler" in found) == (1, True)
    (tmp_path / "modules/triton/__init__.py").write_text("assert False, 'libcuda.so is missing\\nand more'")
    status, found = findings(variables)
    assert (status, "Triton cannot build its extension (AssertionError: libcuda.so is missing)" in found) == (1, True)


def test_a_missing_or_wrong_cuda_toolkit_is_named_where_flashinfer_would_use_it(tmp_path):
    variables = fake_machine(tmp_path, B200) | {"CUDA_HOME": str(tmp_path)}
    assert "uses Triton's attention" in findings(variables)[1]
    write_program(tmp_path / "bin/ninja", "#!/bin/sh\n")
    write_program(tmp_path / "bin/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 12.0, V12.0.140'\n")
    assert "which is of CUDA 12 and not 13" in findings(variables)[1]


def test_two_builds_of_a_runtime_are_a_fault(tmp_path):
    write_program(tmp_path / "onnxruntime_gpu-1.0.dist-info/METADATA", "Name: onnxruntime-gpu\nVersion: 1.0\n")
    status, found = findings({"PYTHONPATH": str(tmp_path)})
    assert (status, "and onnxruntime-gpu 1.0 overwrite each other" in found) == (1, True)
