from unittest.mock import Mock

from jobs.running import usage_meter
from pipelines.job_records.records import JobRecord, Usage


def test_jobs_share_the_cluster_as_it_grows_and_a_resumed_one_adds_to_its_hours(monkeypatch):
    clock = Mock(**{"monotonic.return_value": 0})
    monkeypatch.setattr(usage_meter, "time", clock)
    meter, resumed, brief = usage_meter.UsageMeter(), JobRecord([], usage=Usage(1, 1, 1)), JobRecord([])
    meter.set_resources({"CPU": 4})
    clock.monotonic.return_value = 100  # No job ran, so this is nobody's.
    with meter.charging(resumed):
        clock.monotonic.return_value = 110
        meter.set_resources({"CPU": 16, "GPU": 2})
        with meter.charging(brief):
            clock.monotonic.return_value = 130
    assert brief.usage == Usage(20, 160, 20)
    assert resumed.usage == Usage(1 + 30, 1 + 40 + 160, 1 + 20)
