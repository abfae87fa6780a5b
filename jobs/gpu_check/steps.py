"""Runs one step of the check as a command, and says how it went."""

import os
import signal
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from jobs.gpu_check.report import Outcome

LOG_LINES = 150
STOP_S = 30
# With these a command would speak to the user's own service, and so of the user's own documents.
WITHHELD = ("PECIA_URL", "PECIA_KEY", "PECIA_KEYS")


@dataclass(frozen=True)
class CheckStep:
    name: str
    command: Sequence[str | Path]
    lines: int = 120  # Of the end of its output, for the report.
    logs: Path | None = None  # A folder in which it leaves .log files.
    judge: Callable[[], str | None] | None = None  # Finds a fault that its exit status does not show.
    timeout_s: float = 2 * 3600  # Downloads may take long.


def run_step(step: CheckStep) -> Outcome:
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="pecia-step-") as folder:
        output = Path(folder, "output")
        fault = _run(step, output)
        text = tail(output, step.lines)
    if step.judge and not fault:
        fault = step.judge()
    logs = [tail(file, LOG_LINES) for file in sorted(step.logs.glob("*.log"))] if step.logs else []
    return Outcome(step.name, fault, time.monotonic() - started, text, "\n".join(logs))


def judge_tests(results: Path) -> str | None:
    """pytest ends well even if it skipped every test."""
    try:
        cases = list(ElementTree.parse(results).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return "pytest left no results"
    if skipped := sum(case.find("skipped") is not None for case in cases):
        return f"{skipped} of {len(cases)} tests were skipped"
    return None if cases else "no test ran"


def tail(file: Path, lines: int) -> str:
    with file.open(encoding="utf-8", errors="replace") as stream:
        return "".join(deque(stream, lines)).rstrip()


def _run(step: CheckStep, output: Path) -> str | None:
    environment = {name: value for name, value in os.environ.items() if name not in WITHHELD}
    environment |= {"COLUMNS": "120", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
    with output.open("wb") as stream:
        try:
            process = subprocess.Popen(
                step.command,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            return f"cannot run {step.command[0]}: {error.strerror}"
    try:
        status = process.wait(step.timeout_s)
    except subprocess.TimeoutExpired:
        return f"it was stopped after {step.timeout_s:g} s"
    finally:
        _stop(process)
    return f"it ended with status {status}" if status else None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """With all that it started, so that the next step finds the cards free. Ctrl-C lets Ray clean up first."""
    with suppress(ProcessLookupError):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_S)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
