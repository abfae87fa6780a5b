import os
from types import SimpleNamespace

import pytest

from cluster.errors import PeciaError
from pipelines.runtimes.vllm_calls import start_engine
from pipelines.runtimes.vllm_errors import last_error

POINTER = "Engine core initialization failed. See root cause above. Failed core proc(s): {}"


def logged(process, *lines, level="ERROR"):
    return "".join(f"({process} pid=7) {level} 01-02 03:04:05 [core.py:1808] {line}\n" for line in lines)


def test_the_workers_error_is_found_behind_those_that_only_point_to_it():
    output = logged("Worker", "ImportError: an optional kernel is missing", level="WARNING")
    output += logged(
        "Worker", "Traceback (most recent call last):", "    raise ValueError(", "torch.OutOfMemoryError: full"
    )
    output += logged("EngineCore", "Exception: WorkerProc initialization failed. See stack trace for root cause.")
    assert last_error(output) == "OutOfMemoryError: full"


@pytest.mark.parametrize(
    ("said", "cause"),
    [("ValueError: No available memory", "ValueError: No available memory"), ("", "RuntimeError: Engine")],
)
def test_a_failed_start_gives_the_engines_own_error_and_none_from_before(capfd, said, cause):
    def fail(*_, **__):
        os.write(1, logged("EngineCore", said).encode())
        raise RuntimeError(POINTER)

    os.write(1, logged("EngineCore", "KeyError: of an earlier engine").encode())
    with pytest.raises(PeciaError, match=f"^vLLM did not start: {cause}"):
        start_engine(SimpleNamespace(from_engine_args=fail), None)
