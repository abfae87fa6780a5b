from pipelines.flow import backlog
from pipelines.flow.backlog import Backlog


def test_backlogs_add_up_by_sender_and_a_silent_ones_expires(monkeypatch):
    monkeypatch.setattr(backlog, "_pushed", {})
    monkeypatch.setattr(backlog.time, "monotonic", lambda: now)
    now = 0
    backlog.receive("service", Backlog({"ocr": 9}, 1))
    backlog.receive("run", Backlog({"ocr": 2, "dense": 1}, 3))
    now = backlog.EXPIRY_S
    backlog.receive("service", Backlog({"ocr": 5}, 7))
    assert backlog.current() == ({"ocr": 7, "dense": 1}, 7)
    now += 1
    assert backlog.current() == ({"ocr": 5}, 7)
