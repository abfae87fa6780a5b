import asyncio
from unittest.mock import MagicMock

import pytest

from cluster.placement.plan import PoolPlan
from cluster.settings import load_settings
from pipelines.readers.ocr import reader
from serve_apps.deployments import lanes
from tests import scans


@pytest.mark.parametrize("gpus", [0, 0.07])
def test_an_ocr_replica_that_was_planned_for_a_card_and_has_none_reads_on_a_core_and_says_so(monkeypatch, gpus):
    monkeypatch.setattr(lanes, "ReplicaMetrics", MagicMock())
    monkeypatch.setattr(reader, "_cuda_backend", MagicMock(side_effect=RuntimeError("there is no card")))
    replica = lanes.OcrLane(load_settings().reading, PoolPlan(1, 8, gpus), timeout_s=600)
    reply = asyncio.run(replica(scans.scan_of(scans.note()), None))
    assert scans.LINES[0] in reply.content.blocks[0].text
    assert (reply.notice or "").endswith(": there is no card") == bool(gpus)
