"""The scheduler by itself. Its runs are scripted, and nothing of Ray is started."""

import asyncio
import copy
import threading
from unittest.mock import AsyncMock, Mock

import pytest

from cluster.errors import PeciaError, UsageError
from cluster.placement.hardware import Hardware, Node
from cluster.settings import load_settings
from jobs.running.models import plan_for
from jobs.service import scheduler as module
from jobs.service.run_spec import RunSpec
from pipelines.job_records.orders import Order
from tests.corpora import open_writer


@pytest.fixture
def outcomes(monkeypatch):
    """The errors that end the next runs. After them, runs succeed."""
    script = []

    async def go(*_):
        if script:
            raise script.pop(0)
        return "done"

    monkeypatch.setattr(module.JobRun, "go", go)
    monkeypatch.setattr(module.Scheduler, "_warm_up", AsyncMock())
    monkeypatch.setattr(module, "LaneMonitor", lambda: Mock(run=AsyncMock()))
    monkeypatch.setattr(module, "WriterClient", lambda *_: AsyncMock())
    for name, value in {"CLOCK_S": 0.01, "AWAY_PAUSE_S": 0.01, "LOOK_S": 0.2, "RETRY_PAUSES_S": (0, 0)}.items():
        monkeypatch.setattr(module, name, value)
    return script


class Service:
    def __init__(self, folder):
        open_writer(folder / "corpus").close()
        serve = {"corpora": [str(folder / "corpus")], "roots": [str(folder)], "jobs_at_once": 1}
        settings = load_settings(None, {"serve": serve})
        self._folder = folder
        self.scheduler = module.Scheduler(settings, plan_for(settings, Hardware((Node(2),), False)), "", "")

    async def submit(self, name):
        (self._folder / name).write_bytes(b"%PDF")
        return await self.scheduler.submit("corpus", Order((str(self._folder / name),)), "ann", (), None)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def test_a_job_that_keeps_failing_is_tried_again_and_then_says_why(tmp_path, outcomes):
    async def scene():
        job = await Service(tmp_path).submit("a.pdf")
        await until(lambda: job.state == "failed")
        return job

    outcomes += [PeciaError("the disk is full")] * 9
    job = asyncio.run(scene())
    assert (job.runs, job.error) == (3, "the disk is full")


@pytest.mark.parametrize("looks_before", [0, 1], ids=["when it is submitted", "when it is to start"])
def test_a_hung_mount_holds_up_only_the_job_that_is_on_it(tmp_path, outcomes, monkeypatch, looks_before):
    mounted, looks = threading.Event(), []

    def away(brief):
        if brief.order.sources[0].endswith("hung.pdf"):
            looks.append(brief)
            assert len(looks) <= looks_before or mounted.wait(60)

    async def scene():
        service = Service(tmp_path)
        hung = asyncio.create_task(service.submit("hung.pdf"))
        await until(lambda: len(looks) > looks_before)
        other = await service.submit("other.pdf")
        await until(lambda: other.state == "done")
        assert len(looks) == looks_before + 1
        if looks_before:
            assert (await hung).note == "its sources are away: their disk does not answer"
        mounted.set()
        job = await hung
        await until(lambda: job.state == "done")

    monkeypatch.setattr(RunSpec, "away", away)
    asyncio.run(scene())


def test_a_wrong_order_fails_at_once_and_its_log_says_why(tmp_path, outcomes):
    async def scene():
        service = Service(tmp_path)
        job = await service.submit("a.pdf")
        known = copy.copy(job)
        await service.scheduler.job_change("corpus", known)
        return known, job

    outcomes.append(UsageError("the manifest has no column `path`"))
    known, job = asyncio.run(scene())
    assert (known.state, job.state, job.runs) == ("running", "failed", 1)
    assert "no column `path`" in (tmp_path / f"corpus/jobs/{job.id}.log").read_text()
