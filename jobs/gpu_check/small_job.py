"""Runs `pecia run` on a few scans as a user would, and checks its pages and an answer. Exit status 1 if they fail."""

import argparse
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pyarrow.parquet as pq
from rapidfuzz.distance import Indel

from cluster.errors import PeciaError
from cluster.placement.hardware import local_hardware
from cluster.settings import VISION_LANES, load_settings
from jobs.gpu_check.scans import ANSWER, PAGES_PER_FILE, QUESTION, make_page, write_scans
from jobs.running.models import plan_for
from pipelines.search.results import Answer

PECIA = str(Path(sys.executable).with_name("pecia"))
PAGES = PAGES_PER_FILE
LEAST_SIMILARITY = 0.95  # Of words. The print is clean, so less than this is a fault and not a hard page.
FINISHED = "Still answering at"
JOB_S, ANSWER_MODEL_S = 45 * 60, 15 * 60  # A first start compiles kernels.
POLL_S = 2


def check_job(folder: Path, config: Path | None) -> list[str]:
    """Returns the faults."""
    scans, corpus = folder / "scans", folder / "corpus"
    write_scans(scans, PAGES)
    settings = load_settings(config)
    writes_answers = plan_for(settings, local_hardware(settings)).answers is not None
    command = [PECIA, "run", str(scans), "--corpus", str(corpus), "--quality", "best", "--stay"]
    if config:
        command += ["--config", str(config)]
    with _finished_job(command, folder / "output"):
        return [*page_faults(corpus), *answer_faults(_ask(corpus, writes_answers), writes_answers)]


def page_faults(corpus: Path) -> Iterator[str]:
    rows = pq.read_table(corpus / "pages", columns=["page", "status", "lane", "model", "text"]).to_pylist()
    if len(rows) != PAGES:
        yield f"the corpus has {len(rows)} pages, and not {PAGES}"
    for row in sorted(rows, key=lambda row: row["page"]):
        page, lane = row["page"], row["lane"]
        similarity = Indel.normalized_similarity(_words(row["text"] or ""), _words(make_page(page).text))
        print(f"Page {page}: {row['status']} in the {lane} lane by {row['model']}, {similarity:.1%} like its true text")
        if lane not in VISION_LANES:
            yield f"page {page} was not read by a vision model"
        if similarity < LEAST_SIMILARITY:
            yield f"page {page} is misread, as {(row['text'] or '')[:200]!r}"


def answer_faults(answer: Answer, writes_answers: bool) -> Iterator[str]:
    print(f"{QUESTION} {answer.answer} ({answer.kind})")
    if not any(citation.page == 1 and ANSWER in citation.quote for citation in answer.citations):
        yield "the answer does not cite the sentence that holds it"
    if writes_answers and answer.kind != "written":
        yield f"the answer model did not write the answer: {answer.note}"


@contextmanager
def _finished_job(command: list[str], output: Path) -> Iterator[None]:
    """It stays up meanwhile, since only a running job has the answer model."""
    with output.open("wb") as stream:
        job = subprocess.Popen(command, stdout=stream, stderr=stream)
    try:
        deadline = time.monotonic() + JOB_S
        while FINISHED not in output.read_text(errors="replace"):
            if job.poll() is not None:
                raise PeciaError(f"`pecia run` ended with status {job.returncode}")
            if time.monotonic() > deadline:
                raise PeciaError(f"`pecia run` has not finished in {JOB_S // 60} minutes")
            time.sleep(POLL_S)
        yield
    finally:
        job.send_signal(signal.SIGINT)
        job.wait()
        print(output.read_text(errors="replace"))


def _ask(corpus: Path, writes_answers: bool) -> Answer:
    """The answer model may still be starting when the last page is read."""
    deadline = time.monotonic() + ANSWER_MODEL_S
    while True:
        done = subprocess.run([PECIA, "ask", QUESTION, "--corpus", corpus, "--json"], capture_output=True, text=True)
        if not done.stdout:
            raise PeciaError(f"`pecia ask` failed: {done.stderr.strip()}")
        answer = msgspec.json.decode(done.stdout, type=Answer)
        if not writes_answers or answer.kind != "quoted" or time.monotonic() > deadline:
            return answer
        time.sleep(5 * POLL_S)


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"<[^>]*>", " ", text).lower())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--config", type=Path)
    options = parser.parse_args()
    try:
        faults = check_job(options.folder, options.config)
    except PeciaError as error:
        faults = [str(error)]
    for fault in faults:
        print(f"Fault: {fault}")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
