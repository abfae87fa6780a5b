import os
import subprocess
import sys
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.main import get_command

from jobs.cli.main import app
from jobs.gpu_check.__main__ import steps
from jobs.gpu_check.report import redacted
from jobs.gpu_check.scans import FACT, make_page, write_scans
from jobs.gpu_check.small_job import PAGES, answer_faults, page_faults
from jobs.gpu_check.steps import CheckStep, judge_tests, run_step
from pipelines.search.results import Answer, Citation
from tests.fake_gpus import A100, V100, fake_machine, write_program
from tests.running import pecia_json, wait_for

TOP = Path(__file__).parents[2]
SECRET = "made-up-secret"

# Stands for make, and for each program of the environment. It fails if its arguments hold $FAILING.
PROGRAM = """#!/bin/sh
echo "ran $* with $AWS_SECRET_ACCESS_KEY at ${PECIA_URL:-no service}"
for argument; do
    case $argument in --junitxml=*) echo "<testsuite><testcase>$SKIP</testcase></testsuite>" > "${argument#*=}";; esac
done
if [ "$2" = jobs.gpu_check.small_job ]; then
    mkdir -p "$3/corpus/jobs" && { seq 1000; echo "the last line of the log"; } > "$3/corpus/jobs/one.log"
fi
case "$*" in *"${FAILING:-nothing}"*) exit 7;; esac
"""


def check(folder, *cards, **variables):
    """With no package but Python's own, as before an install."""
    for name in ("make", "python", "pecia", "uv"):
        write_program(folder / "bin" / name, PROGRAM)
    environment = os.environ | fake_machine(folder, *cards) | {"CUDA_VISIBLE_DEVICES": "0"} | variables
    command = [sys.executable, "-S", "-m", "jobs.gpu_check", "--venv", folder, "--report", folder / "report.md"]
    done = subprocess.run(command, cwd=TOP, env=environment, capture_output=True, text=True)
    assert not done.stderr
    return done.returncode, (folder / "report.md").read_text()


def test_with_no_usable_gpu_it_says_why_and_installs_nothing(tmp_path):
    status, report = check(tmp_path, V100)
    assert (status, "install-gpu" in report) == (1, False)
    assert "no usable GPU, because the Tesla V100 has compute capability 7.0" in report


def test_a_pass_has_the_hardware_and_no_secret(tmp_path):
    status, report = check(tmp_path, A100, AWS_SECRET_ACCESS_KEY=SECRET, PECIA_URL="http://127.0.0.1:1")
    assert (status, "Every step passed" in report) == (0, True)
    assert "NVIDIA A100, 40.0 GB, compute capability 8.0, driver 580.95.05" in report
    assert "ran doctor with [hidden] at no service" in report
    assert SECRET not in report


def test_a_failed_step_stops_no_other_and_leaves_the_end_of_its_log(tmp_path):
    status, report = check(tmp_path, A100, FAILING="small_job")
    assert (status, "**Failed:** A small job." in report) == (1, True)
    assert "| Vision benchmark | passed |" in report
    assert ("\n1000\nthe last line of the log" in report, "\n500\n" in report) == (True, False)


def test_skipped_tests_are_not_a_pass(tmp_path):
    status, report = check(tmp_path, A100, SKIP="<skipped/>")
    assert (status, "| GPU tests | FAILED: 1 of 1 tests were skipped |" in report) == (1, True)


@pytest.mark.parametrize(("body", "fault"), [("pass", None), ("pytest.skip('no')", "1 of 1 tests were skipped")])
def test_the_results_of_the_real_pytest_are_understood(tmp_path, body, fault):
    (tmp_path / "test_one.py").write_text(f"import pytest\ndef test_one(): {body}\n")
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=results.xml"], cwd=tmp_path, check=True)
    assert judge_tests(tmp_path / "results.xml") == fault


def test_pecia_takes_each_command_of_the_check(tmp_path):
    commands = [step.command for step in steps(tmp_path, tmp_path, TOP / "ray_config.yaml", 1)]
    commands = [command[1:] for command in commands if Path(command[0]).name == "pecia"]
    assert len(commands) == 4
    for words in commands:
        command, words = get_command(app), list(map(str, words))
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(command.name, words)


def test_a_step_that_hangs_is_stopped_with_what_it_started():
    outcome = run_step(CheckStep("Hang", ["sh", "-c", "sleep 600 & echo $!; wait"], timeout_s=2))
    assert outcome.fault == "it was stopped after 2 s"

    def ended():
        try:
            return psutil.Process(int(outcome.output)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(ended)


def test_a_program_that_is_missing_fails_its_step(tmp_path):
    assert "cannot run" in run_step(CheckStep("Doctor", [tmp_path / "pecia"])).fault


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://ann:p@ss@example.org/simple", "at https://[hidden]@example.org/simple"),
        ("Authorization: Bearer abc.def", "Authorization: Bearer [hidden]"),
        (f"token hf_{'x' * 30}", "token [hidden]"),
        (f"token {'0a' * 32}", "token [hidden]"),
        ("/file?X-Amz-Signature=abc&part=1", "/file?X-Amz-Signature=[hidden]&part=1"),
        ("refused second-key", "refused [hidden]"),
        ("in /home/ann/pecia, which is false", "in ~/pecia, which is false"),
    ],
)
def test_secrets_are_hidden(text, shown):
    environment = {"HOME": "/home/ann", "PECIA_KEYS": "first-key,second-key", "TOKENIZERS_PARALLELISM": "false"}
    assert redacted(text, environment) == shown


def test_at_the_best_quality_every_scan_is_for_a_vision_model(tmp_path):
    write_scans(tmp_path, 4)
    wanted = pecia_json("plan", tmp_path, "--quality", "best")["wanted"]
    assert wanted["standard"] + wanted["dense"] == 4


def test_a_page_that_is_misread_or_left_to_ocr_is_a_fault(tmp_path):
    numbers = range(1, PAGES + 1)
    rows = [{"page": n, "status": "read", "lane": "dense", "model": "m", "text": make_page(n).text} for n in numbers]
    rows[1]["lane"], rows[2]["text"] = "ocr", rows[2]["text"][:700]
    (tmp_path / "pages").mkdir()
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "pages/one.parquet")
    first, second = page_faults(tmp_path)
    assert (first, second.partition(",")[0]) == ("page 2 was not read by a vision model", "page 3 is misread")


def test_an_answer_must_cite_the_fact_and_be_written_where_there_is_a_model():
    quoted = Answer(FACT, [Citation("weeks.pdf", "", 1, FACT, ())], None, "quoted", "the writer failed")
    assert list(answer_faults(quoted, writes_answers=False)) == []
    assert "the writer failed" in next(answer_faults(quoted, writes_answers=True))
    assert "does not cite" in next(answer_faults(Answer(None, [], None), writes_answers=False))
