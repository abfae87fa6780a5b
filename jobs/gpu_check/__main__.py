"""The steps, in order. One that fails does not stop the others."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from jobs.gpu_check.machine import look_at_machine
from jobs.gpu_check.report import Outcome, write_report
from jobs.gpu_check.steps import CheckStep, judge_tests, run_step


def steps(venv: Path, scratch: Path, config: Path | None, pages: int) -> list[CheckStep]:
    python, pecia, uv = (venv / "bin" / name for name in ("python", "pecia", "uv"))
    settings = ["--config", str(config)] if config else []
    results, scans = scratch / "tests.xml", scratch / "scans"
    pytest = ["-m", "pytest", "-m", "gpu", "-q", "-rsfE", "--tb=short", "--disable-warnings", f"--junitxml={results}"]
    return [
        CheckStep("Install", ["make", "install-gpu", f"VENV={venv}"]),
        CheckStep("Versions", [uv, "pip", "freeze", "--quiet", "--exclude-editable", "--python", python], lines=400),
        CheckStep("Models", [pecia, "models", "pull", *settings]),
        CheckStep("Doctor", [pecia, "doctor", *settings]),
        CheckStep("GPU tests", [python, *pytest], judge=lambda: judge_tests(results)),
        CheckStep(
            "A small job",
            [python, "-m", "jobs.gpu_check.small_job", scratch / "job", *settings],
            logs=(scratch / "job" / "corpus" / "jobs"),
        ),
        CheckStep("Scans for the benchmarks", [python, "-m", "jobs.gpu_check.scans", scans, str(pages)]),
        CheckStep("OCR benchmark", [pecia, "bench", scans, "--part", "ocr", *settings]),
        CheckStep("Vision benchmark", [pecia, "bench", scans, "--part", "lanes", *settings]),
    ]


def outcomes(venv: Path, config: Path | None, pages: int) -> Iterator[Outcome]:
    machine, has_gpu = look_at_machine()
    yield machine
    if not has_gpu:
        return
    with tempfile.TemporaryDirectory(prefix="pecia-check-") as scratch:
        for step in steps(venv, Path(scratch), config, pages):
            print(f"{step.name} ...", flush=True)
            yield run_step(step)


def main() -> int:
    parser = argparse.ArgumentParser(prog="make check-gpu ARGS=", description="Try Pecia on this machine's GPUs.")
    parser.add_argument("--venv", type=Path, default=Path(".venv"), help="the environment to install into")
    parser.add_argument("--config", type=Path, help="settings for the doctor, the job and the benchmarks")
    parser.add_argument("--pages", type=int, default=512, help="how many scans the benchmarks read")
    parser.add_argument("--report", type=Path, default=Path("build/gpu-check.md"))
    options = parser.parse_args()
    if options.config and not options.config.is_file():
        parser.error(f"{options.config} is not a file")
    if options.pages < 1:
        parser.error("--pages must be at least 1")

    done: list[Outcome] = []
    try:
        for outcome in outcomes(options.venv, options.config, options.pages):
            done.append(outcome)
            print(f"{outcome.name}: {outcome.verdict}", flush=True)
            # After each step, since a GPU's fault may take the machine with it.
            write_report(options.report, done, finished=False)
    except KeyboardInterrupt:
        done.append(Outcome("The rest", fault="interrupted"))
    write_report(options.report, done, finished=True)
    print(f"The report is {options.report}.")
    return int(any(outcome.fault for outcome in done))


if __name__ == "__main__":
    sys.exit(main())
