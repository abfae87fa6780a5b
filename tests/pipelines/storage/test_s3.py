"""Corpora and sources on a real S3 server, which all these tests share."""

import hashlib
import random
import socket
import threading

import obstore
import pytest

from cluster.errors import ForbiddenError, UsageError
from pipelines.job_records.priority_hints import ask_first, take_asked
from pipelines.sources import objects
from pipelines.sources.discover import discover, found_as
from pipelines.sources.errors import SourcesAwayError, SourcesRefusedError, SourceUnavailableError
from pipelines.sources.local_files import identify, local_paths
from pipelines.sources.manifest import read_manifest
from pipelines.sources.places import Places
from pipelines.sources.roots import Roots
from pipelines.storage import lease, s3, s3_prefix
from pipelines.storage.storage import OutageError, Storage, StoreError
from pipelines.store.contents import Contents
from pipelines.store.follower import Follower
from pipelines.store.repair.verify import check_corpus
from tests.corpora import add_document, open_writer, read_page, seal_without_model
from tests.s3 import s3_server

PDF, PNG = b"%PDF-1.7\n", b"\x89PNG\r\n\x1a\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def requests(monkeypatch):
    """The names of the calls that are made to obstore."""
    made = []

    def counted(name, call):
        return lambda *arguments, **options: made.append(name) or call(*arguments, **options)

    for name in ("get", "head", "put", "list", "list_with_delimiter"):
        monkeypatch.setattr(obstore, name, counted(name, getattr(obstore, name)))
    return made


def put(server, *names, content=PDF):
    for name in names:
        server.put(name, content + name.encode())


def names(*arguments, **options):
    return [found.source.name for found in discover(arguments, **options).found]


def test_a_corpus_is_written_followed_steered_and_recovered(server, requests, monkeypatch):
    monkeypatch.setattr(s3_prefix, "BLOCK_BYTES", 4096)  # So that Parquet is read in ranges.
    storage = Storage(url := server.url("corpora/my books"))
    with open_writer(url) as writer:
        follower, doc_id = Follower(storage), add_document(writer, "a.pdf", 2)
        readings = [read_page(writer, doc_id, page, f"page {page}") for page in (1, 2)]
        seal_without_model(writer, url, doc_id)
    follower.refresh()
    assert [one.id for one in Contents(storage).readings(follower.catalogue.documents[doc_id], [2])] == [readings[1].id]
    requests.clear()
    follower.refresh()
    assert requests == ["get", "get"]

    ask_first(storage, {"key": [3]})
    assert (take_asked(storage), take_asked(storage)) == ([{"key": (3,)}], [])

    storage.write("journal/snapshot.msgpack", b"")
    storage.write(f"indexes/{doc_id}.faiss", b"")
    with open_writer(url) as writer:
        assert writer.recovered
        assert [one.repaired for one in check_corpus(storage, commit=writer.commit)] == [True]
    assert check_corpus(storage) == []


def test_a_segment_that_goes_while_it_is_read_is_not_taken_for_damage(server, monkeypatch):
    def open_then_checkpoint(key):
        file = real(key)
        writer.checkpoint()
        return file

    monkeypatch.setattr(s3_prefix, "BLOCK_BYTES", 100)
    with open_writer(url := server.url("racing")) as writer:
        follower, doc_id = Follower(Storage(url)), add_document(writer, "a.pdf", 1)
        real = follower.storage.open
        monkeypatch.setattr(follower.storage, "open", open_then_checkpoint)
        follower.refresh()
    assert doc_id in follower.catalogue.documents


def test_a_large_file_is_streamed_and_one_that_fails_leaves_nothing(server):
    storage, data = Storage(server.url("large")), random.Random(0).randbytes(s3.PART_BYTES + 5)
    with pytest.raises(KeyError), storage.writing("failed") as file:
        file.write(data)
        raise KeyError
    with storage.writing("uploads/1/a #1%20é.pdf") as file:
        file.write(data)
        file.write(b"end")
    assert storage.names("") == ["uploads"]
    (found,) = discover([f"{storage.location}/uploads/1/a #1%20é.pdf"]).found
    assert identify(found.files, volume=False) == hashlib.sha256(data + b"end").hexdigest()


def test_a_put_whose_reply_was_lost_counts_and_anothers_does_not(server):
    storage = Storage(server.url("twice"))
    storage.create("segment", b"mine")
    storage.create("segment", b"mine")
    with pytest.raises(StoreError, match="already exists"):
        storage.create("segment", b"theirs")


def test_a_living_writer_keeps_its_lease_and_a_silent_one_is_fenced_out(server, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_S", 2.0)
    old = open_writer(url := server.url("lease"))
    doc_id = add_document(old, "a.pdf", 2)
    with pytest.raises(StoreError, match="another job is writing"):
        Storage(url).lock(wait_s=0)
    with old._lock._mutex, open_writer(url) as new:  # As if the old one's process were stopped.
        read_page(new, doc_id, 1, "new")
    with pytest.raises(StoreError, match="taken over"):
        read_page(old, doc_id, 2, "old")
    old.close()
    assert [page.status for page in Follower(Storage(url)).catalogue.documents[doc_id].pages] == ["read", None]


def test_without_credentials_requests_go_unsigned_and_the_refusal_is_clear(server, monkeypatch):
    with pytest.raises(StoreError, match="no such bucket"):
        Storage("s3://elsewhere/corpus").names("")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_METADATA_ENDPOINT", server.environment["AWS_ENDPOINT_URL"])  # A fault would stay here.
    with pytest.raises(StoreError, match="access is denied; check AWS_ACCESS_KEY_ID"):
        Storage(server.url("corpus")).read("corpus.json")


def test_prefixes_globs_volumes_and_manifests_cost_few_requests(server, requests):
    put(server, *(f"in/1911/{n}.pdf" for n in range(20)), "in/1912/bare", "in/.hidden/a.pdf", "input/other.pdf")
    put(server, "in/book/p10.png", "in/book/p2.png", content=PNG)
    put(server, "in/notes.xml", content=b"")
    server.put("in/list.csv", b"path,identifier\n" + b"".join(b"1911/%d.pdf,MS %d\n" % (n, n) for n in range(20)))
    open_writer(server.url("in/corpus")).close()
    Storage(server.url("in/corpus")).write("uploads/1/a.pdf", PDF)
    requests.clear()
    assert names(server.url("in/"), volumes=True)[18:] == ["1911/18.pdf", "1911/19.pdf", "1912/bare", "book"]
    assert len(requests) < 6
    assert names(server.url("in/19*/1?.pdf"))[:2] == ["1911/10.pdf", "1911/11.pdf"]
    assert names(server.url("**/p2.png")) == ["in/book/p2.png"]
    (volume,) = discover([server.url("in/book")], volumes=True).found
    assert [file.name for file in found_as(volume.source).files] == ["p2.png", "p10.png"]
    rows = read_manifest(server.url("in/list.csv"))
    requests.clear()
    assert [one.source.identifier for one in discover([], rows).found] == [f"MS {n}" for n in range(20)]
    assert len(requests) < 12
    with pytest.raises(UsageError, match="no such file"):
        names(server.url("in/missing.pdf"))

    roots = Roots([server.url("in")])
    for outside in ("input/other.pdf", "in/../input", "in*", "in/corpus/uploads/1/a.pdf"):
        with pytest.raises(ForbiddenError):
            roots.check(server.url(outside))
    assert names(server.url("in/corpus/uploads"), roots=Roots([server.url("in/corpus/uploads")])) == ["1/a.pdf"]


def test_an_object_is_downloaded_once_into_a_bounded_cache(server, requests, monkeypatch, tmp_path):
    monkeypatch.setenv("PECIA_CACHE", str(tmp_path))
    monkeypatch.setenv("PECIA_DOWNLOADS_MB", "0.0025")
    put(server, *(f"cached/{n}.pdf" for n in range(6)), content=bytes(1000))
    first, *others, changed, deleted = discover([server.url("cached")]).found
    requests.clear()
    with local_paths(first.files) as (path,):
        identify(first.files, volume=False)
        assert (requests, path.name) == (["get"], "0.pdf")
        for one in others:
            identify(one.files, volume=False)
        assert path.read_bytes().endswith(b"cached/0.pdf")
    assert len([file for file in tmp_path.rglob("*") if file.is_file() and file.stat().st_size]) == 2

    put(server, "cached/4.pdf")
    Storage(server.url("cached")).delete("5.pdf")
    assert [found_as(one.source).source.stamp == one.source.stamp for one in (first, changed)] == [True, False]
    for one, message in ((changed, "changed during the job"), (deleted, "does not exist")):
        with pytest.raises(SourceUnavailableError, match=message):
            identify(one.files, volume=False)


def test_a_machine_that_is_refused_is_named_and_is_not_taken_for_an_outage(server, monkeypatch):
    put(server, "refused/a.pdf")
    (found,) = discover([server.url("refused")]).found
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(SourcesRefusedError, match=f"from {socket.gethostname()}: access is denied"):
        identify(found.files, volume=False)


def test_a_short_outage_is_ridden_out_and_a_long_one_is_reported(server, monkeypatch):
    monkeypatch.setattr(objects, "PATIENCE_S", 0.2)
    put(server, "away/a.pdf")
    (found,) = discover([server.url("away")]).found
    patient, hasty = open_writer(server.url("patient"), patience_s=120), open_writer(server.url("hasty"), patience_s=1)
    doc_id, _ = add_document(patient, "a.pdf", 1), add_document(hasty, "a.pdf", 1)
    server.stop()
    with pytest.raises(OutageError, match="has not answered for 1 s"), hasty:
        read_page(hasty, doc_id, 1, "lost")
    with pytest.raises(SourcesAwayError, match="s3://tests/away"):
        identify(found.files, volume=False)
    assert not Places().is_gone(found.source)
    restart = threading.Thread(target=server.start)
    restart.start()
    with patient:
        read_page(patient, doc_id, 1, "kept")
    restart.join()
    assert Follower(Storage(server.url("patient"))).catalogue.documents[doc_id].pages[0].status == "read"
    assert check_corpus(Storage(server.url("hasty"))) == []
