"""Jobs on clusters of several nodes, with scripted engines."""

import fcntl
import os

import pandas as pd
import pytest

from jobs.benchmarks.scripted import scripted_lane
from pipelines.job_records.records import latest_job
from pipelines.storage.storage import Storage
from tests.clusters import elastic_cluster, fixed_cluster
from tests.running import committed, ledger, pages_of, pecia, start_run, wait_for, write_pdf, write_settings

pytestmark = pytest.mark.ray

# Scripted replies do not fit the ink, and are to stay in their lane all the same.
TRUSTING = {"low_confidence": 0}
CELL = 'td style="border: 1px solid black; padding: 1px 20px"'
MERGED_ROWS = f'<tr><{CELL} colspan="2">Dues paid</td><{CELL}>Coal</td></tr><tr>{f"<{CELL}>12</td>" * 3}</tr>'
MERGED_TABLE = f'<table style="border-collapse: collapse">{MERGED_ROWS * 13}</table>'


def replicas(corpus, lane):
    job = latest_job(Storage(corpus))
    return job and job.replicas.get(lane)


def test_dense_pages_reach_only_dense_replicas_and_a_lost_node_loses_nothing(tmp_path):
    archive, corpus, hold = tmp_path / "archive", tmp_path / "corpus", tmp_path / "hold"
    write_pdf(archive / "scan.pdf", ledger(40), scan=True)
    write_pdf(archive / "tables.pdf", [f"{text} {MERGED_TABLE}" for text in ledger(24)])
    script = {"seconds": 1, "hold": hold}
    lanes = {name: scripted_lane(name, **script) | {"pages_in_flight": 2} for name in ("standard", "dense")}
    lanes["dense"]["max_replicas"] = 1
    lanes["standard"]["max_replicas"] = 3
    lanes["ocr"] = {"first": False}  # So that a page is committed only when a model has read it.
    settings = write_settings(
        tmp_path, lanes=lanes, reading=TRUSTING, autoscaling={"idle_s": 2}, answers={"written": False}
    )
    hold.touch()

    with fixed_cluster(tmp_path) as cluster:
        arguments = [archive, "--corpus", corpus, "--config", settings, "--address", cluster.address]
        check_that_a_private_path_is_refused(arguments, cluster)
        with start_run(tmp_path, *arguments, env=cluster.environment) as job:
            job.until(lambda: replicas(corpus, "standard") == 3 and replicas(corpus, "dense") == 1)
            hold.unlink()
            job.until(lambda: len(committed(corpus)) >= 30)
            hold.touch()  # So that the node takes pages in flight with it.
            cluster.remove_gpu_node()
            before = committed(corpus)
            hold.unlink()
            assert job.finish() == 0
        rest = wait_for(lambda: (seen := cluster.look())["free"] == seen["total"] and seen)

    assert rest["nodes"] == 2
    assert rest["total"] == {"CPU": 4, "GPU": 2}
    assert not any(rest["replicas"].values())
    pages = pages_of(corpus)
    assert pages.groupby(["wanted_lane", "lane", "model"]).size().to_dict() == {
        ("dense", "dense", "dense"): 24,
        ("standard", "standard", "standard"): 40,
    }
    scans = pages[pages.lane == "standard"]
    assert 0 < sum((row.doc_id, row.page) in before for row in scans.itertuples()) < 40
    assert all(before.get((r.doc_id, r.page)) in (None, int(r.reading_id, 16)) for r in scans.itertuples())
    assert (pd.read_parquet(corpus / "history").lane != "text").sum() == 64  # No model's reading came twice.


def check_that_a_private_path_is_refused(arguments, cluster):
    """These nodes share a disk. But a path through an open descriptor leads to it from one process only."""
    archive, *options = arguments
    descriptor = fcntl.fcntl(os.open(archive, os.O_RDONLY), fcntl.F_DUPFD, 900)
    private = f"/proc/self/fd/{descriptor}"
    refused = pecia("run", private, *options, env=cluster.environment, pass_fds=[descriptor])
    assert refused.returncode == 2
    assert f"cannot see {private}" in refused.stderr


@pytest.mark.slow
def test_a_backlog_takes_nodes_and_replicas_up_from_zero_and_an_empty_queue_takes_them_back(tmp_path):
    corpus, hold = tmp_path / "corpus", tmp_path / "hold"
    scan = write_pdf(tmp_path / "scan.pdf", ledger(8), scan=True)
    lane = scripted_lane("standard", hold=hold) | {"pages_in_flight": 2}
    autoscaling = {"idle_s": 2, "elastic": True, "gpu_nodes": {"max_nodes": 2, "cpus": 2, "gpus": 1}}
    settings = write_settings(tmp_path, lanes={"use": ["standard"], "standard": lane}, autoscaling=autoscaling)
    hold.touch()

    with elastic_cluster(tmp_path, max_nodes=2) as cluster:
        assert cluster.look()["total"] == {"CPU": 2, "GPU": 0}
        arguments = [scan, "--corpus", corpus, "--config", settings, "--address", cluster.address, "--stay"]
        with start_run(tmp_path, *arguments, env=cluster.environment) as job:
            job.until(lambda: replicas(corpus, "standard") == 2)
            busy = cluster.look()
            assert (busy["nodes"], busy["total"]["GPU"]) == (3, 2)
            hold.unlink()
            job.announced("(Still answering)")
            rest = job.until(lambda: (seen := cluster.look())["nodes"] == 1 and seen)
    assert rest["replicas"] == {"standard": 0, "questions": 1}
    assert list(pages_of(corpus).lane) == ["standard"] * 8
