"""Commands that never start Ray."""

import socket
import subprocess
import sys

import pytest

from jobs.cli.output.progress import Pace
from jobs.cli.output.terminal import page_ranges, printable
from pipelines.indexing.in_process import finish_indexing
from pipelines.runtimes.process_pool import ProcessPool
from pipelines.storage.storage import Storage
from tests.corpora import add_document, open_writer, read_page
from tests.running import ledger, pecia, pecia_json, write_pdf


def test_help_loads_nothing_heavy():
    program = "import sys, jobs.cli.main; print(*{'ray', 'torch', 'pyarrow', 'pydantic', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
    assert "plan" in pecia("--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.pdf"], "no such file or folder: missing.pdf"),
        (["a.pdf", "--config", "wrong.yaml"], "unknown setting lanse; did you mean lanes?"),
        (["a.pdf", "--lanes", "text,vision"], "lanes.use cannot be 'vision'"),
        (["a.pdf", "--language", "xx"], "no OCR model reads the language 'xx'"),
        (["a.pdf", "--port", "TAKEN"], "cannot use port"),
        (["a.pdf", "--address", "ray://head"], "--address takes the head node's HOST:PORT"),
        (["a.pdf", "--password-file", "missing.txt"], "cannot read the password file"),
    ],
)
def test_a_wrong_call_gets_one_line_and_leaves_nothing(tmp_path, arguments, message):
    write_pdf(tmp_path / "a.pdf", ledger(1))
    (tmp_path / "wrong.yaml").write_text("lanse: {}")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = [taken.getsockname()[1] if one == "TAKEN" else one for one in arguments]
        done = pecia("run", *arguments, "--corpus", "corpus", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not (tmp_path / "corpus").exists()


def test_plan_counts_pages_by_lane_with_reasons_and_writes_nothing(tmp_path):
    archive = tmp_path / "archive"
    write_pdf(archive / "typed.pdf", ledger(3))
    write_pdf(archive / "scan.pdf", [*ledger(2), ""], scan=True)
    write_pdf(archive / "locked.pdf", ledger(1, "coal"), password="sesame")
    (archive / "copy.pdf").write_bytes((archive / "typed.pdf").read_bytes())
    before = set(tmp_path.rglob("*"))

    plan = pecia_json("plan", archive, "--lanes", "text,ocr", "--quality", "best")
    assert plan["lanes"] == {
        "text": {"pages": 4, "reasons": {"sound text layer": 3, "blank": 1}},
        "ocr": {"pages": 2, "reasons": {"no text layer": 2}},
    }
    assert (plan["documents"], plan["wanted"]["standard"], plan["gpu_hours"]) == (2, 2, 0)
    assert plan["gpu_hours_wanted"] > 0
    assert "password" in plan["unopened"]["locked.pdf"]
    assert set(tmp_path.rglob("*")) == before

    (tmp_path / "passwords.txt").write_text("wrong\r\nsesame \r\n", "utf-8-sig")
    fast = pecia_json("plan", archive, "--quality", "fast", "--password-file", tmp_path / "passwords.txt")
    assert (fast["documents"], fast["wanted"]["standard"], fast["wanted"]["ocr"]) == (3, 0, 2)


def test_plan_counts_the_scans_that_ocr_reads_on_their_way_to_a_model(tmp_path):
    write_pdf(tmp_path / "scan.pdf", ledger(2), scan=True)
    (tmp_path / "pecia.yaml").write_text("lanes: {standard: {endpoint: 'http://127.0.0.1:1/v1'}}")
    command = ("plan", tmp_path / "scan.pdf", "--config", tmp_path / "pecia.yaml")
    lanes = pecia_json(*command, "--quality", "best")["lanes"]
    assert (lanes["ocr"]["pages"], lanes["ocr"]["passed_on"], lanes["standard"]["pages"]) == (0, 2, 2)
    balanced = pecia_json(*command)
    assert (balanced["lanes"]["ocr"]["reasons"]["plain prose that OCR is sure of"], balanced["gpu_hours"]) == (2, 0)


def test_verify_reports_lost_chunks_and_repair_embeds_them_again(tmp_path):
    with open_writer(tmp_path) as writer:
        doc_id = add_document(writer, "a.pdf", 1)
        read_page(writer, doc_id, 1, "The fog bell was cast in bronze.")
        finish_indexing(writer, Storage(tmp_path))
    (tmp_path / "chunks" / f"{doc_id}.parquet").unlink()
    assert [pecia("verify", "--corpus", tmp_path, *how).returncode for how in ([], ["--repair"], [])] == [3, 0, 0]
    assert pecia_json("search", "metal", "--corpus", tmp_path)["hits"][0]["page"] == 1


def test_a_worker_that_dies_takes_only_its_own_call():
    with ProcessPool(1) as workers:
        assert list(workers.map(eval, ["1", "__import__('os')._exit(1)", "3"])) == [1, None, 3]


def test_the_pace_leaves_out_the_wait_for_a_lane_to_start():
    pace = Pace()
    for now, done in [(0, 0), (50, 0), (60, 20)]:
        pace.note(now, done)
    assert pace.seconds_for(100) == 50


def test_names_cannot_steer_the_terminal_and_pages_are_listed_as_ranges():
    assert printable("a\x1b[2Jb\nc") == "a\\x1b[2Jb c"
    assert page_ranges([7, 1, 2, 3]) == "1-3, 7"
