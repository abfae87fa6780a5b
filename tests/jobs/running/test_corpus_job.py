import asyncio
from unittest.mock import AsyncMock, MagicMock, Mock

import pytest

from jobs.running import corpus_job
from jobs.running.usage_meter import UsageMeter
from pipelines.flow.actors import ActorLostError
from pipelines.flow.messages import JobCancelledError, RunEndedError
from pipelines.job_records.records import JobRecord


def run(monkeypatch, *tries):
    monkeypatch.setattr(corpus_job, "check_visible", Mock())
    monkeypatch.setattr(corpus_job, "ProgressDisplay", MagicMock(**{"return_value.__exit__.return_value": False}))
    monkeypatch.setattr(corpus_job, "WRITER_LOST_PAUSES_S", (0, 0))
    monkeypatch.setattr(corpus_job.CorpusJob, "_try", AsyncMock(side_effect=tries))
    job = corpus_job.CorpusJob("job", *(MagicMock() for _ in range(8)))
    job.lanes.meter = UsageMeter()
    job.record = JobRecord([])
    return asyncio.run(job.run()), job.writer.reconnect.call_count


def test_a_job_whose_writer_ends_or_is_restarted_goes_on_with_the_next(monkeypatch):
    assert run(monkeypatch, ActorLostError("it has stopped"), RunEndedError(), "summary") == ("summary", 2)


def test_a_job_whose_writer_keeps_dying_says_so(monkeypatch):
    with pytest.raises(ActorLostError, match="it has stopped"):
        run(monkeypatch, *[ActorLostError("it has stopped")] * 3, "summary")


def test_a_job_that_was_cancelled_does_not_go_on(monkeypatch):
    with pytest.raises(JobCancelledError):
        run(monkeypatch, JobCancelledError(), "summary")
