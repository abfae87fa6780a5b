"""What must go right on GPUs, on one real cluster whose two GPUs are only Ray's bookkeeping. Engines are scripted."""

import json

import pandas as pd
import pytest

from jobs.benchmarks.scripted import scripted_lane
from tests.clusters import fixed_cluster
from tests.running import committed, ledger, pages_of, pecia, pecia_json, start_run, wait_for, write_pdf, write_settings

pytestmark = pytest.mark.ray

ENTRY = "The harbour office paid {} pounds for the timber that was landed on the north pier."
MERGED_ROWS = '<tr><td colspan="2">Dues paid</td><td>Coal</td></tr><tr><td>1</td><td>2</td><td>3</td></tr>' * 14
DENSE_PAGE = f"{ledger(1)[0]} <table>{MERGED_ROWS}</table>"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with fixed_cluster(tmp_path_factory.mktemp("cluster"), gpus=1) as running:
        yield running


@pytest.fixture
def arguments(cluster, tmp_path):
    """For `pecia run` on the folder `archive`. Afterwards, all that the job held must come free."""

    def of(lanes, corpus="corpus", **sections):
        sections = {"autoscaling": {"idle_s": 2}, "answers": {"written": False}} | sections
        settings = write_settings(tmp_path, lanes=lanes, **sections)
        return [tmp_path / "archive", "--corpus", tmp_path / corpus, "--config", settings, "--address", cluster.address]

    yield of
    wait_for(lambda: not cluster.processes(("ray::ServeReplica:pecia-standard", "ray::ServeReplica:pecia-dense")))


def starts(log):
    return {line["model"]: line for line in map(json.loads, log.read_text().splitlines())} if log.exists() else {}


def test_three_models_start_on_two_cards_and_those_that_share_one_are_on_it_together(cluster, arguments, tmp_path):
    write_pdf(tmp_path / "archive/scan.pdf", ledger(1), scan=True)
    write_pdf(tmp_path / "archive/table.pdf", [DENSE_PAGE])
    log, hold = tmp_path / "starts", tmp_path / "hold"
    lanes = {name: scripted_lane(name, log=log, hold=hold) for name in ("standard", "dense", "candidate")}
    lanes["candidate"]["share"], lanes["ocr"] = 1, {"first": False}
    hold.touch()
    with start_run(tmp_path, *arguments(lanes, reading={"low_confidence": 0}), env=cluster.environment) as job:
        job.until(lambda: len(starts(log)) == 3)
        hold.unlink()
        assert job.finish() == 0
    standard, dense, candidate = ((starts(log)[name]["raylet"], starts(log)[name]["gpus"]) for name in list(lanes)[:3])
    assert dense == candidate != standard
    assert sorted(pages_of(tmp_path / "corpus").lane) == ["dense", "standard"]


def test_a_failed_start_is_tried_again_and_a_lane_that_never_starts_gives_way_unless_it_was_named(
    cluster, arguments, tmp_path
):
    write_pdf(tmp_path / "archive/table.pdf", [DENSE_PAGE])
    faults = {"standard": tmp_path / "once", "dense": tmp_path / "always"}
    for folder, times in zip(faults.values(), (1, 6), strict=True):
        folder.mkdir()
        for number in range(times):
            (folder / f"start.{number}").touch()
    lanes = {name: scripted_lane(f"the {name} model", faults=folder) for name, folder in faults.items()}
    options = arguments(lanes, reading={"low_confidence": 0})

    done = pecia("run", *options, env=cluster.environment)
    assert done.returncode == 0, done.stderr
    notice = "The dense lane cannot start, so other lanes read its pages; `--upgrade` can reread them later."
    assert done.stderr.count(f"{notice} The cause: the dense model is scripted not to start\n") == 1
    assert notice in pecia("status", "--corpus", tmp_path / "corpus").stdout
    assert [len(list(folder.iterdir())) for folder in faults.values()] == [0, 3]
    (page,) = pages_of(tmp_path / "corpus").itertuples()
    assert (page.lane, page.wanted_lane) == ("standard", "dense")

    named = pecia("run", *options, "--upgrade", "--lanes", "text,standard,dense", env=cluster.environment)
    assert named.returncode == 1
    assert "the dense lane cannot start: the dense model is scripted not to start\n" in named.stderr
    assert not list(faults["dense"].iterdir())  # So it was started afresh, though Serve had given up on it.


def test_with_most_nodes_missing_ocr_leaves_cores_to_render_and_a_model_that_changes_a_digit_is_flagged(
    cluster, arguments, tmp_path
):
    corpus, hold = tmp_path / "corpus", tmp_path / "hold"
    write_pdf(tmp_path / "archive/scan.pdf", [ENTRY.format(2450)] * 11 + [ENTRY.format(2460)], scan=True)
    lane = scripted_lane("model", text=ENTRY.format(2450), hold=hold) | {"pages_in_flight": 2, "max_replicas": 1}
    planned = {"idle_s": 2, "elastic": True, "gpu_nodes": {"max_nodes": 8, "cpus": 2}}
    options = arguments(
        {"use": ["text", "ocr", "standard"], "standard": lane}, autoscaling=planned, reading={"quality": "best"}
    )
    hold.touch()
    with start_run(tmp_path, *options, env=cluster.environment) as job:
        job.until(lambda: len(committed(corpus)) == 12)
        assert len(cluster.processes("ray::ServeReplica:pecia-ocr")) <= 3
        found = pecia_json("search", "2460", "--corpus", corpus)
        assert (found["hits"][0]["page"], found["coverage"]["pages_provisional"]) == (12, 12)
        hold.unlink()
        assert job.finish() == 0
        assert "Low confidence: 1 page" in job.out
    pages = pages_of(corpus)
    assert set(pages.model) == {"model"}
    assert [list(doubts) for doubts in pages.doubts] == [[]] * 11 + [["the model wrote “2450” where OCR has “2460”"]]
    assert list(pages.confidence < 0.85) == [False] * 11 + [True]
    assert {len([word for line in blocks[0]["lines"] for word in line["words"]]) for blocks in pages.blocks} == {16}
    assert (pd.read_parquet(corpus / "history").lane == "ocr").sum() == 12


def test_two_corpora_share_the_one_indexer_that_a_card_has_room_for(cluster, arguments, tmp_path):
    write_pdf(tmp_path / "archive/typed.pdf", ledger(2))
    write_pdf(tmp_path / "archive/scan.pdf", ledger(1), scan=True)
    hold = tmp_path / "hold"
    lanes = {"use": ["text", "standard"], "standard": scripted_lane("model", hold=hold)}
    first, second = (arguments(lanes, name, reading={"low_confidence": 0}) for name in ("first", "second"))

    def embedded(name):
        return (
            committed(tmp_path / name)
            and pecia_json("status", "--corpus", tmp_path / name)["coverage"]["pages_embedded"]
        )

    hold.touch()
    with start_run(tmp_path, *first, env=cluster.environment) as one:
        one.until(lambda: embedded("first") == 2)
        with start_run(tmp_path, *second, env=cluster.environment) as other:
            other.until(lambda: embedded("second") == 2)
            assert len(cluster.processes("ray::Indexer")) == 1
            hold.unlink()
            assert one.finish() == other.finish() == 0
    assert [len(pages_of(tmp_path / name)) for name in ("first", "second")] == [3, 3]
    wait_for(lambda: not cluster.processes("ray::Indexer"))
