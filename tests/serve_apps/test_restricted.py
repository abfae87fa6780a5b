"""A restricted document is in nothing that a key without the right, or a plain command, is given."""

import io
import json
import re
import shutil
import zipfile
from collections import Counter
from datetime import date

import httpx
import pytest

from jobs.cli.output.summary import print_summary
from jobs.cli.output.terminal import plain_console
from pipelines.corpus import Corpus
from pipelines.job_records.orders import Order
from pipelines.job_records.records import JobRecord
from pipelines.model.restrictions import FOR_GOOD, closed_until
from pipelines.model.source import Inspection, SkippedFile, Source
from pipelines.storage.storage import Storage
from pipelines.store import catalogue_view
from pipelines.store.coverage import Progress, coverage_of
from pipelines.store.events import Entry, Listed, Opened, Skipped
from pipelines.store.job_summary import summarise
from tests.backends import serving
from tests.corpora import open_writer, read_page
from tests.questions import NO_RERANKER, add_read, finish
from tests.reviewing import ReviewBackend
from tests.running import pecia

SECRETS = {name: f"{name}-0123456789abcdef" for name in ("reader", "clerk", "keeper")}
KEYS = "reader {reader} read *; clerk {clerk} write *; keeper {keeper} write+restricted *".format(**SECRETS)
TOP = "/v1/corpora/archive"


@pytest.fixture
def folder(tmp_path):
    with open_writer(tmp_path / "archive") as writer:
        add_read(writer, "Box 1/log.pdf", ["The keeper rang the fog bell."], fields={"series": "logs"})
        add_read(writer, "Box 2/accounts.pdf", ["The keeper bought oil."], fields={"series": "money"})
        fields = {"Closed until": "2999", "ward": "Quarantine"}
        add_read(writer, "Box 3/asylum.pdf", ["The keeper Zebedee was committed."] * 2, fields=fields)
        for doc_id in list(writer.catalogue.documents):
            finish(writer, tmp_path / "archive", doc_id)
    return tmp_path / "archive"


@pytest.fixture
def http(folder):
    with serving(ReviewBackend(folder), KEYS) as url, httpx.Client(base_url=url, timeout=60) as client:
        yield lambda who, path, body=None: client.request(
            "POST" if body else "GET", path, json=body, headers={"Authorization": f"Bearer {SECRETS[who]}"}
        )


def id_of(folder, name):
    return Corpus(folder, NO_RERANKER, restricted=True).search_all("keeper", name).hits[0].doc_id


@pytest.mark.parametrize(
    ("value", "until"),
    [
        ("2075", date(2075, 12, 31)),
        ("2075-03-01", date(2075, 3, 1)),
        (" No ", None),
        ("yes", FOR_GOOD),
        ("1/2/75", FOR_GOOD),
    ],
)
def test_what_the_catalogue_says_unclearly_closes_a_file_for_good(value, until):
    assert closed_until({"Restricted": value, "note": "2100"}) == until


def test_only_a_key_with_the_right_finds_counts_sees_or_exports_it(http, folder):
    page = f"{TOP}/documents/{id_of(folder, 'asylum.pdf')}/pages/1"
    asked = [
        (f"{TOP}/search", {"question": "the keeper"}),
        (f"{TOP}/search", {"question": "keeper OR asylum", "all": True}),
        (f"{TOP}/search", {"question": "the keeper", "pages": "1"}),
        (f"{TOP}/ask", {"question": "Which keeper was committed?"}),
        ("/v1/chat/completions", {"model": "archive", "messages": [{"role": "user", "content": "Who was committed?"}]}),
        (f"{TOP}/documents", None),
        (f"{TOP}/review?below=1", None),
        (f"{TOP}/export?format=manifest", None),
    ]
    for path, body in asked:
        reply = http("clerk", path, body)
        assert reply.status_code == 200 and "asylum" not in reply.text and "Zebedee" not in reply.text, path
        assert "asylum" in http("keeper", path, body).text or "review" in path, path
    for path in (page, f"{page}/image", f"{page}/history", f"{TOP}/export?format=txt&doc=asylum.pdf"):
        assert http("reader", path).status_code in (400, 404), path
    assert "ward" not in http("reader", f"{TOP}/search", {"question": "a", "fields": {"x": "y"}}).text
    counts = [http(who, f"{TOP}/status").json() for who in ("reader", "keeper")]
    assert [(one["documents"], one["coverage"]["pages_total"]) for one in counts] == [(2, 2), (3, 4)]
    assert len(zipfile.ZipFile(io.BytesIO(http("reader", f"{TOP}/export?format=txt").content)).namelist()) == 2


def test_a_clerk_may_close_a_file_and_only_a_key_that_sees_it_may_open_it_again(http):
    def found():
        return http("reader", f"{TOP}/search", {"question": "bell", "all": True}).json()["total"]

    assert http("reader", f"{TOP}/restrict", {"docs": ["log.pdf"]}).status_code == 403
    assert http("clerk", f"{TOP}/restrict", {"docs": ["log.pdf"], "until": "1999"}).status_code == 400
    assert (found(), http("clerk", f"{TOP}/restrict", {"docs": ["log.pdf"]}).status_code, found()) == (1, 200, 0)
    assert http("clerk", f"{TOP}/restrict", {"docs": ["log.pdf"], "lift": True}).status_code == 404
    lifted = http("keeper", f"{TOP}/restrict", {"docs": ["log.pdf", "asylum.pdf"], "lift": True}).json()
    assert ([one["until"] for one in lifted["documents"]], found()) == ([None, "2999-12-31"], 1)


def test_at_the_terminal_it_takes_the_option_and_outlives_the_journal(folder, tmp_path):
    assert "until the end of 2998-12-31" in pecia("restrict", "log.pdf", "--until", "2998", "--corpus", folder).stdout
    shutil.rmtree(folder / "journal")
    open_writer(folder).close()
    for option, total in (([], 1), (["--restricted"], 4)):
        assert (
            json.loads(pecia("search", "keeper", "--all", "--json", "--corpus", folder, *option).stdout)["total"]
            == total
        )
        pecia("export", "--format", "txt", "--corpus", folder, "--to", tmp_path / str(total), *option)
    assert [len(list((tmp_path / name).rglob("*.txt"))) for name in "14"] == [1, 3]


@pytest.mark.parametrize("fault", ["damaged", "missing"])
def test_a_jobs_summary_tells_of_its_failure_without_its_name(folder, fault):
    source = Source("/archive", "lunacy.pdf", "lunacy.pdf", 1, "stamp", fields={"restricted": "yes"})
    events = {
        "damaged": [Listed(source), Opened(source.key, Inspection("f" * 64, 1, error="it is torn"))],
        "missing": [Skipped("list.csv", (SkippedFile(source.name, source.key, "it is not there", True, FOR_GOOD),))],
    }
    with open_writer(folder) as writer:
        writer.commit(list(map(Entry, events[fault])))
        summary = summarise(writer.catalogue, Storage(folder), list(writer.catalogue.sources), ["list.csv"])

    assert print_summary(plain_console(log := io.StringIO()), summary, 1) == 3
    assert "status --restricted" in log.getvalue() and "lunacy" not in f"{log.getvalue()} {summary}"
    assert "lunacy.pdf" in pecia("status", "--restricted", "--corpus", folder).stdout


def test_a_file_that_is_closed_after_its_job_leaves_the_jobs_record_and_log(folder):
    backend = ReviewBackend(folder)
    job = backend.records["j"] = JobRecord(
        ["/archive/Box 1/log.pdf", "/archive/catalog.pdf"],
        id="j",
        name="log.pdf and 1 more",
        corpus="archive",
        order=Order(("/archive/Box 1/log.pdf",), documents=(id_of(folder, "log.pdf"),), name="log.pdf"),
        progress=Progress(coverage_of(Counter()), {}, True, notices=("Box 1/log.pdf has changed.",)),
    )
    backend.update("j", state="done", failed_files=["Box 1/log.pdf"], error="cannot open 'log.pdf'")
    backend.printed["j"] = "Failed:\n  Box 1/log.pdf, page 2: it is torn\n  catalog.pdf: it is empty\n"
    paths = ["/v1/jobs", f"{TOP}/jobs", f"{TOP}/status", "/v1/jobs/j", "/v1/jobs/j/events", "/v1/jobs/j/logs"]
    with serving(backend, KEYS) as url:

        def reply(who, path, method="GET", **body):
            headers = {"Authorization": f"Bearer {SECRETS[who]}"}
            return httpx.request(method, url + path, json=body or None, headers=headers).raise_for_status().text

        assert all(re.search(r"\blog.pdf", reply("reader", path)) for path in paths)
        reply("clerk", f"{TOP}/restrict", "POST", docs=["log.pdf"])
        for text in (*(reply("reader", path) for path in paths), reply("clerk", "/v1/jobs/j/retry", "POST")):
            assert "catalog.pdf" in text and not re.search(rf"\blog.pdf|{job.order.documents[0]}", text), text
        assert reply("reader", paths[-1]) == "Failed:\n(restricted)\n  catalog.pdf: it is empty\n"
        assert reply("keeper", paths[-1]) == backend.printed["j"]


def test_the_jobs_of_a_corpus_that_will_not_open_are_listed_without_their_words(folder, monkeypatch):
    backend = ReviewBackend(folder)
    backend.records["j"] = JobRecord(["asylum.pdf"], id="j", corpus="archive", state="failed")
    monkeypatch.setattr(backend, "corpus", lambda name: Corpus(folder / "gone"))
    with serving(backend) as url:
        (job,) = httpx.get(f"{url}/v1/jobs").json()["jobs"]
    assert (job["state"], job["sources"]) == ("failed", ["(restricted)"])


def test_it_opens_by_itself_on_the_day_after(folder, monkeypatch):
    corpus = Corpus(folder, NO_RERANKER)
    for day, total in ((date(2999, 12, 31), 0), (date(3000, 1, 1), 2)):
        monkeypatch.setattr(catalogue_view, "today", lambda day=day: day)
        assert corpus.search_all("Zebedee").total == total


def test_a_rescan_of_a_closed_file_is_closed_from_the_moment_that_it_is_listed(folder):
    old_id, corpus = id_of(folder, "log.pdf"), Corpus(folder, NO_RERANKER)
    pecia("restrict", "log.pdf", "--corpus", folder)
    with open_writer(folder) as writer:
        source = Source("/archive", "Box 1/log.pdf", "Box 1/log.pdf", 2, "changed")
        writer.commit([Entry(Listed(source))])
        assert corpus.status().coverage.documents_unopened == 0
        writer.commit([Entry(Opened(source.key, Inspection("f" * 64, 2, (1,))))])
        read_page(writer, "f" * 64, 1, "The fog bell again.")
    assert corpus.search_all("bell").total == 0
    assert pecia("search", "bell", "--doc", old_id, "--corpus", folder).returncode == 2


@pytest.mark.parametrize(("query", "text"), [("folder=Box 1", "fog bell"), ("field=series=money", "bought oil")])
def test_an_export_is_narrowed_by_folder_or_field(http, query, text):
    assert text in http("reader", f"{TOP}/export?format=txt&{query}").text
