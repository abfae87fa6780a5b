import hashlib
from unittest.mock import patch

from cluster.settings import load_settings
from jobs.benchmarks.archive import sort_out
from jobs.benchmarks.ceilings import PAGES_PER_UPDATE, for_a_vision_lane, with_content
from jobs.benchmarks.paper import prose, write_scan, write_typed
from jobs.benchmarks.readers import readings_in
from jobs.running.request import make_request
from pipelines.pages.steps import Steps
from pipelines.readers.vision.view import view_of

SETTINGS = load_settings()


def test_files_are_sorted_by_kind_and_copies_are_distinct_but_read_the_same(tmp_path):
    write_typed(tmp_path / "typed.pdf", prose(0, 9))
    write_scan(tmp_path / "scan.pdf", [prose(1, 2)] * 3)
    typed, scans = sort_out(make_request([str(tmp_path)], SETTINGS), cores=1)
    assert (typed.pages, scans.pages) == (1, 3)

    folder = typed.write(tmp_path / "copies", 3)
    assert len({hashlib.sha256(file.read_bytes()).digest() for file in folder.iterdir()}) == 3
    copies, _ = sort_out(make_request([str(folder)], SETTINGS), cores=1)
    readings = [one for shard in typed.shards + copies.shards for one in readings_in(Steps(SETTINGS, ("text",)), shard)]
    assert [reading.content for reading in readings] == [readings[0].content] * 4

    parts = with_content(SETTINGS, readings, PAGES_PER_UPDATE)
    assert set(parts["pages_per_s"]) == {"chunking, where the page is read", "store", "question index", "indexer"}
    assert parts["stored_kb_per_page"] > 1.5  # One vector.


def test_preparing_pages_for_a_vision_lane_is_timed_with_their_rendering(tmp_path):
    write_typed(tmp_path / "typed.pdf", prose(0, 9))
    with patch("pipelines.pages.steps.view_of", wraps=view_of) as rendered:
        assert for_a_vision_lane(make_request([str(tmp_path)], SETTINGS))["pages_per_s"] > 0
    assert rendered.call_count == 2  # Once to warm up.
