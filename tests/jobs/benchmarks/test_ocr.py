import subprocess
import sys
from pathlib import Path

import pytest

from cluster.errors import UsageError
from cluster.settings import load_settings
from jobs.benchmarks import ocr
from jobs.running.request import make_request
from tests.scans import LINES, note, paper, saved

HEAVY_IMPORTS = "import sys, jobs.benchmarks.ocr; print(sorted({'ray', 'vllm'} & set(sys.modules)))"


def test_both_ways_read_the_scans_and_agree(tmp_path: Path) -> None:
    saved(note(LINES[:1]), tmp_path / "note.png")
    saved(paper(), tmp_path / "blank.png")
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7")
    figures = ocr.run(make_request([str(tmp_path)], load_settings()))
    assert (figures["scans"], figures["equal_characters_percent"]) == (1, 100)
    for way in (figures["batched"], figures["one_line_at_a_time"]):
        assert way["scans_per_s"] > 0
        assert way["cpu_s_per_scan_outside_networks"] > figures["render_cpu_s_per_scan"] > 0


def test_files_without_scans_are_refused(tmp_path: Path) -> None:
    with pytest.raises(UsageError, match="no scans"):
        ocr.run(make_request([str(saved(paper(), tmp_path / "blank.png"))], load_settings()))


def test_equal_share_counts_edits_over_all_the_text() -> None:
    assert ocr.equal_share(["timber", "salt", ""], ["timbr", "salt", ""]) == 0.9


def test_it_needs_neither_ray_nor_vllm() -> None:
    assert subprocess.check_output([sys.executable, "-c", HEAVY_IMPORTS], text=True) == "[]\n"
