import io
from collections import Counter

import pytest
from rich.console import Console

from jobs.cli.output.progress import ProgressDisplay
from pipelines.model.page import Route
from pipelines.store.coverage import Progress, coverage_of, lane_statuses
from pipelines.store.state import PageState

SCAN = Route("standard", "ocr")


def progress(unread, by_ocr, by_model, notices=()):
    pages = [PageState(SCAN, "ocr")] * unread
    pages += [PageState(SCAN, "standard", 1, "read", "ocr", embedded=True)] * by_ocr
    pages += [PageState(SCAN, None, 2, "read", "standard", embedded=True, earlier_ocr=(1, 1))] * by_model
    tally = Counter(page.kind for page in pages)
    return Progress(coverage_of(tally), lane_statuses(tally, {}), False, notices=notices)


def test_the_time_left_counts_the_scans_that_ocr_has_yet_to_pass_on_and_a_notice_is_shown_once(monkeypatch):
    output = io.StringIO()
    monkeypatch.setattr("time.monotonic", lambda: 0)
    display = ProgressDisplay(Console(file=output, width=200), ("ocr", "standard"), files=1)
    display.show(progress(100, 0, 0, ("No card.",)), {})
    monkeypatch.setattr("time.monotonic", lambda: 10)
    display.show(later := progress(60, 30, 10, ("No card.",)), {})
    assert display.seconds_left(later) == pytest.approx(90)
    assert "ocr 40 at 4.0/s, standard 10 at 1.0/s" in output.getvalue()
    assert "40 embedded, 30 provisional" in output.getvalue()
    assert output.getvalue().count("No card.") == 1
