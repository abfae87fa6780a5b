"""Whatever is killed, full, away or cut short, a real service ends with what an undisturbed run gives."""

import os
import random
from contextlib import suppress

import pytest

from tests import chaos
from tests.running import committed
from tests.service import SCRIPTED, searched

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def expected(service):
    outcome = chaos.read_calmly(service, "calm")
    assert len({text for *_, text in outcome[0]}) == chaos.PAGES
    return outcome


def test_a_full_disk_and_then_a_journal_and_an_index_cut_short(service, expected):
    disk = service.small_disk or pytest.skip("needs the right to mount a small file system")
    corpus = disk / "cramped"
    job = service.submit("cramped", chaos.write_archive(service), lanes=SCRIPTED)
    service.until(job, lambda job: searched(job) > 25)
    service.hold.touch()
    service.process.until(lambda: list(corpus.glob("documents/??????????*.parquet")))
    service.hold.unlink()
    with suppress(OSError):
        (disk / "ballast").write_bytes(bytes(32 << 20))
    service.until(job, lambda job: "No space left on device" in (job["note"] or ""))
    before = committed(corpus)
    last = max((corpus / "journal").glob("0*.parquet"))
    (disk / "ballast").unlink()
    service.control(job, "pause")

    os.truncate(last, last.stat().st_size // 2)
    index = min((corpus / "indexes").glob("*.faiss"))
    os.truncate(index, 100)
    damage = service.pecia("verify", "--corpus", corpus)
    assert damage.returncode == 3
    assert last.name in damage.stdout
    service.control(job, "resume")
    assert service.finished(job)["state"] == "done"
    assert last.name in service.api.get(f"/jobs/{job}/logs").text
    assert service.api.post("/corpora/cramped/verify", json={"repair": True}).json()["sound"]

    assert chaos.outcome(corpus) == expected
    assert (
        len(before.items() - committed(corpus).items()) <= 3
    )  # Those that the lane had in hand, and so in one segment.


@pytest.mark.slow
def test_an_outage_of_the_s3_server_that_has_both_sources_and_corpus(service, expected):
    s3 = service.s3 or pytest.skip("needs SeaweedFS's `weed` on PATH")
    for file in chaos.write_archive(service).iterdir():
        s3.put(f"sources/{file.name}", file.read_bytes())
    job = service.submit("remote", s3.url("sources"), lanes=SCRIPTED)
    service.until(job, lambda job: searched(job) > 25)
    before = committed(s3.url("remote"))
    s3.stop()
    try:
        assert s3.url("remote") in service.until(job, lambda job: job["state"] == "queued")["note"]
    finally:
        s3.start()
    service.control(job, "resume")
    assert service.finished(job)["state"] == "done"
    assert before.items() <= committed(s3.url("remote")).items()
    assert chaos.outcome(s3.url("remote")) == expected
    assert service.api.post("/corpora/remote/search", json={"question": "wharf"}).json()["hits"]


def test_killing_each_part_of_the_service(service, expected):
    killed = chaos.read_with_kills(service, "stormy", random.Random(3))
    assert len(killed) >= 4  # The job may end before the last.
    assert chaos.outcome(service.folder / "stormy") == expected
