"""Whole jobs with real vLLM."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import yaml

from cluster.hub import fetch_model
from examples.archive import REPORT
from pipelines.extraction.written import UNREADABLE
from tests.clusters import free_port
from tests.corpora import open_writer
from tests.monitoring import Scraper, named_metrics
from tests.questions import add_read
from tests.running import PECIA, Background, pages_of, start_run, watched_environment, write_pdf, write_settings

pytestmark = [
    pytest.mark.vllm,
    pytest.mark.ray,
    pytest.mark.timeout(900),
    pytest.mark.skipif(not find_spec("vllm"), reason="vLLM is not installed"),
]

SETTINGS = yaml.safe_load((Path(__file__).parents[2] / "vllm.yaml").read_text())


def test_a_scan_goes_through_the_pipeline_to_vllm_and_comes_back_with_its_words_and_table(tmp_path):
    corpus, outbound = tmp_path / "corpus", tmp_path / "outbound.log"
    scan = write_pdf(tmp_path / "landings.pdf", [REPORT[1]], scan=True)
    port, lanes = free_port(), SETTINGS["lanes"] | {"use": ["ocr", "standard"]}
    settings = write_settings(
        tmp_path, lanes=lanes, answers={"written": False}, cluster={"metrics_port": port, "dashboard": True}
    )

    with start_run(tmp_path, scan, "--corpus", corpus, "--config", settings, env=watched_environment(outbound)) as job:
        scraper = Scraper(job, port)
        job.until(lambda: scraper.has_seen({name for name in named_metrics() if name.startswith("ray_vllm_")}))
        assert job.finish(patience_s=800) == 0

    assert not outbound.exists(), outbound.read_text()
    (page,) = pages_of(corpus).itertuples()
    assert (page.status, page.lane, page.model) == ("read", "standard", "ibm-granite/granite-docling-258M")
    assert len(page.revision) == 40
    assert "the curers bought only what they could use" in page.text
    (table,) = [block for block in page.blocks if block["type"] == "table"]
    assert ["Herring", "3,904", "2,688"] in [row.split("\t") for row in table["text"].splitlines()]
    assert "<td>9,475</td>" in table["html"]
    assert (list(page.doubts), len(table["lines"])) == ([], 5)  # OCR bears it out, and places its words.
    history = pd.read_parquet(corpus / "history").set_index("lane")
    assert (page.replaces, "<otsl>" in history.raw["standard"]) == (history.reading_id["ocr"], True)


def tiny_model(folder):
    """granite-docling's tokenizer and architecture, with few and narrow layers and an even number of heads."""
    real = fetch_model("ibm-granite/granite-docling-258M", None).folder
    shutil.copytree(real, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    config = json.loads((folder / "config.json").read_text())
    small = {"hidden_size": 128, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
    config["text_config"] |= small | {"num_key_value_heads": 2}
    config["vision_config"] |= small
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def test_a_replica_starts_and_generates_with_tensor_parallelism_two(tmp_path):
    corpus, scan = tmp_path / "corpus", write_pdf(tmp_path / "scan.pdf", ["Any page will do."], scan=True)
    dense = SETTINGS["lanes"]["dense"] | {"model": tiny_model(tmp_path / "tiny")}
    dense["engine"] = dense["engine"] | {"tensor_parallel_size": 2, "load_format": "dummy"}
    dense["sampling"] = {"max_tokens": 2, "ignore_eos": True}
    settings = write_settings(tmp_path, lanes={"use": ["dense"], "dense": dense}, answers={"written": False})

    with start_run(tmp_path, scan, "--corpus", corpus, "--config", settings) as job:
        assert job.finish(patience_s=800) == 0

    (log,) = corpus.glob("jobs/*.log")
    assert "world_size=2 rank=1" in log.read_text()
    (page,) = pd.read_parquet(corpus / "history").itertuples()
    assert (page.lane, page.model) == ("dense", str(tmp_path / "tiny"))
    assert page.raw
    assert page.confidence < 0.5  # Random weights write nonsense, which must not pass unmarked.


def test_fields_are_extracted_by_vllm_with_structured_output(tmp_path):
    ships = {"a.pdf": "Ada", "b.pdf": "Belinda", "c.pdf": "Cora"}
    with open_writer(tmp_path / "corpus") as writer:
        for name, ship in ships.items():
            add_read(writer, name, [f"The name of the ship is {ship}."])
    (tmp_path / "fields.csv").write_text("name,type,description\nship,text,The name of the ship\nlost,boolean,")
    settings = write_settings(tmp_path, answers=SETTINGS["answers"] | {"sampling": {"max_tokens": 40}})
    options = ["--corpus", tmp_path / "corpus", "--to", tmp_path / "out.parquet", "--config", settings]

    with Background(tmp_path, PECIA, "extract", tmp_path / "fields.csv", *options) as job:
        assert job.finish(patience_s=800) == 0

    found = pd.read_parquet(tmp_path / "out.parquet")
    assert UNREADABLE not in {*found.ship_note, *found.lost_note}  # So small a model keeps to a schema only if made to.
    assert dict(zip(found.document, found.ship, strict=True)) == ships
