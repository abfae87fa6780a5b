"""Trying, applying and taking back a model, on an embedded Ray with scripted engines."""

import json

import pandas as pd
import pytest

from cluster.settings import load_settings
from jobs.benchmarks.scripted import scripted_lane
from pipelines.model.page import Block, Content, Route
from pipelines.model.reading import Reading
from pipelines.pages.steps import Steps
from pipelines.sources.discover import discover
from pipelines.store.events import Entry, Listed, Opened, read_entry
from tests.clusters import free_port
from tests.corpora import open_writer
from tests.monitoring import Scraper, named_metrics
from tests.running import ledger, pages_of, pecia, pecia_json, start_run, write_pdf, write_settings

TEXT = ledger(1)[0]


def first_word(pages):
    word = pages.blocks.iloc[0][0]["lines"][0]["words"][0]
    return word["text"], round(float(word["box"][0]), 1)


@pytest.mark.ray
@pytest.mark.slow
def test_upgrade_beside_a_candidate_with_faulty_engines_then_reread_and_revert(tmp_path):
    archive, corpus, faults = tmp_path / "archive", tmp_path / "corpus", tmp_path / "faults"
    write_pdf(archive / "scan.pdf", [TEXT] * 6, scan=True)
    write_pdf(archive / "typed.pdf", ledger(2, "coal"))
    assert (
        pecia(
            "run", archive, "--corpus", corpus, "--lanes", "text,ocr", "--config", write_settings(tmp_path)
        ).returncode
        == 0
    )
    first = pages_of(corpus)
    assert first.groupby(["lane", "wanted_lane"]).size().to_dict() == {("ocr", "ocr"): 6, ("text", "text"): 2}

    faults.mkdir()
    for name in ("die", "out-of-memory", "loop", "truncate"):
        (faults / name).touch()
    lanes = {
        "use": ["text", "ocr", "standard"],
        "standard": scripted_lane("old", text=TEXT, faults=faults) | {"pages_in_flight": 2},
        "candidate": scripted_lane("new", text=TEXT.replace("dues", "fees")) | {"share": 1},
    }
    port = free_port()
    settings = write_settings(
        tmp_path,
        lanes=lanes,
        reading={"low_confidence": 0, "quality": "best"},
        cluster={"metrics_port": port, "dashboard": True},
    )
    with start_run(tmp_path, archive, "--corpus", corpus, "--config", settings, "--upgrade", "--stay") as job:
        scraper, wanted = Scraper(job, port), {name for name in named_metrics() if not name.startswith("ray_vllm_")}
        job.until(lambda: scraper.has_seen(wanted))
        job.announced("(Still answering)")
    upgraded = pages_of(corpus)
    scans = first.lane == "ocr"
    assert not list(faults.iterdir())
    assert set(upgraded.model[scans]) == {"old"}
    assert set(upgraded.text[scans]) == {TEXT}
    assert list(upgraded.reading_id[~scans]) == list(first.reading_id[~scans])

    trial = pecia_json("compare", "--corpus", corpus)
    assert (trial["pages"], trial["current"]["model"], trial["candidate"]["model"]) == (6, "old", "new")
    assert trial["agreement"]["words"] == pytest.approx(14 / 15)
    assert "fees" not in json.dumps(pecia_json("search", "fees", "--corpus", corpus)["hits"])

    lanes = {"use": ["text", "ocr", "standard"], "standard": scripted_lane("new", text=TEXT.replace("dues", "fees"))}
    newer = [
        "--corpus",
        corpus,
        "--config",
        write_settings(tmp_path, lanes=lanes, reading={"low_confidence": 0, "quality": "best"}),
    ]
    assert pecia("reread", *newer, "--model", "old", "--dry-run").stdout.splitlines() == [
        "Would reread 6 pages of 1 document.",
        "  scan.pdf: 1-6",
    ]
    assert list(pages_of(corpus).reading_id) == list(upgraded.reading_id)
    assert pecia("reread", *newer, "--model", "old").returncode == 0
    assert set(pages_of(corpus).model[scans]) == {"new"}

    assert first_word(pages_of(corpus)[scans]) == ("Entry", 0.1)  # By the OCR reading of two jobs ago.

    assert pecia("revert", "--corpus", corpus, "--model", "new").stdout.startswith("Reverted 6 pages")
    assert list(pages_of(corpus).reading_id) == list(upgraded.reading_id)
    assert pecia("revert", "--corpus", corpus, "--lane", "standard").returncode == 0
    assert list(pages_of(corpus).text) == list(first.text)
    assert pecia("revert", "--corpus", corpus, "--doc", "scan.pdf").stdout.startswith("Reverted 0 pages")
    assert set(pd.read_parquet(corpus / "history").model) >= {"old", "new"}
    assert pecia("verify", "--corpus", corpus).returncode == 0


def test_align_gives_word_boxes_to_a_scan_that_skipped_ocr(tmp_path):
    corpus = tmp_path / "corpus"
    (found,) = discover([str(write_pdf(tmp_path / "scan.pdf", [TEXT], scan=True))]).found
    inspection = Steps(load_settings(), ("standard",)).inspect(found)
    content = Content((Block("paragraph", TEXT, (0.1, 0.05, 0.9, 0.2)),), model="a model")
    with open_writer(corpus) as writer:
        writer.commit([Entry(Listed(found.source)), Entry(Opened(found.source.key, inspection))])
        reading = Reading(1, "standard", Route("standard", "ocr"), content)
        writer.commit([read_entry(inspection.doc_id, reading, replaces=0)])
    assert pecia("align", "--corpus", corpus).stdout == "1 page had no word boxes, and 1 of them have now.\n"
    assert first_word(pages_of(corpus)) == ("Entry", 0.1)


@pytest.mark.ray
def test_eval_scores_a_configuration_against_the_truth_beside_the_files(tmp_path):
    write_pdf(tmp_path / "right.pdf", ["Coal and salt were landed."])
    write_pdf(tmp_path / "wrong.pdf", ["Coal and timber were sold."])
    write_pdf(tmp_path / "no-truth.pdf", ["Nothing is known of this one."])
    (tmp_path / "right.md").write_text("Coal and **salt**\r\nwere landed.", "utf-8-sig")
    (tmp_path / "wrong.txt").write_text("Coal and salt were landed.")
    result = pecia_json("eval", tmp_path, "--lanes", "text", "--config", write_settings(tmp_path))
    assert [(file["document"], file["scores"]["words"]) for file in result["files"]] == [
        ("wrong.pdf", 0.6),
        ("right.pdf", 1),
    ]
    assert result["lanes"] == {"text": 2}
