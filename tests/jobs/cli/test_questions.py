import io
import json
import shutil
from types import SimpleNamespace

import httpx
import pytest
import typer
from rich.console import Console

from cluster.errors import UsageError
from jobs.cli.commands import options, questions
from jobs.cli.output.answers import print_answers, print_hits
from jobs.client.discovery import serving
from pipelines.corpus import Corpus
from pipelines.model.reading import Reading
from pipelines.storage.storage import Storage
from pipelines.store.events import read_entry
from tests import backends
from tests.corpora import TEXT_ROUTE, add_document, content_of, open_writer
from tests.questions import BELL, BELL_ANSWER, NO_RERANKER, ScriptedWriter, make_archive, record_job

WHY = "Why was the fog bell rung by hand?"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_archive(tmp_path_factory.mktemp("archive"))


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "corpus")


@pytest.fixture
def pecia(folder, monkeypatch):
    """Runs a command in this process, and returns what it printed."""
    app = typer.Typer()
    app.command()(questions.search)
    app.command()(questions.ask)

    def run(*arguments, status=0):
        out, err = (Console(file=io.StringIO(), markup=False, soft_wrap=True) for _ in range(2))
        for module in (options, questions):
            monkeypatch.setattr(module, "terminal", lambda: SimpleNamespace(out=out, err=err))
        assert (app([*map(str, arguments), "--corpus", str(folder)], standalone_mode=False) or 0) == status
        return out.file.getvalue()

    return run


@pytest.fixture
def job(folder):
    """The API of a running job that has a writer."""
    backend = backends.ScriptedBackend(folder, writer=ScriptedWriter("Frozen clockwork."))
    with backends.serving(backend) as url:
        record = record_job(folder, api_url=f"{url}/v1/corpora/corpus")
        yield SimpleNamespace(corpus=backend.corpus("corpus"), record=record)


def test_an_answer_in_words_has_its_quote_source_and_coverage(pecia):
    assert (
        pecia("ask", WHY, "--follow")
        == f"the clockwork had frozen\n“{BELL}”\n  lights/log.pdf, page 1\nSearched 7 of 7 pages.\n"
    )
    assert pecia("ask", "What is the capital of Australia?").startswith("Not found in 7 of 7 pages. The nearest")


def test_every_mention_has_a_line_and_a_follow_up_says_how_it_was_taken(pecia):
    listed = pecia("search", "bells OR physician", "--all", "--field", "series=lights", "--field", "series=x")
    assert "The fog [bell] was rung" in listed and "A [physician] was" in listed and "3 mentions in all." in listed
    followed = pecia("ask", "When did it come?", "--earlier", "What did the supply boat bring?")
    assert followed.startswith("Taken as: When did it come (supply boat bring)?\n4 March\n")


def test_all_lists_every_match_or_says_how_to_go_on(pecia, monkeypatch):
    monkeypatch.setattr("jobs.client.questions.MATCHES_AT_A_TIME", 2)
    whole = json.loads(pecia("search", "bell", "--all", "--json"))
    assert (len(whole["hits"]), whole["total"]) == (3, 3)
    cursor = pecia("search", "bell", "--all", "--top", 2).split("--after ")[1].split(".")[0]
    assert json.loads(pecia("search", "bell", "--all", "--after", cursor, "--json"))["hits"] == whole["hits"][2:]


def test_a_batch_gives_a_line_for_each_question_even_a_wrong_one(pecia, tmp_path):
    lines = [{"question": "bell", "doc": doc} for doc in (["log.pdf", "minutes.pdf"], "lost.pdf", None)]
    (tmp_path / "batch").write_text("\n".join(map(json.dumps, lines)))
    output = pecia("search", "--batch", tmp_path / "batch", "--field", "series=lights", "--json", status=2)
    first, second, third = map(json.loads, output.splitlines())
    assert (len(first["hits"]), list(second), len(third["hits"])) == (3, ["error"], 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search"], "either a question or --batch"),
        (["search", "bell", "--after", "1"], "goes with --all"),
        (["search", "bell", "--field", "series"], "NAME=VALUE"),
        (["search", "bell", "--all", "--top", "0"], "top must be"),
        (["ask", "--batch", "-", "--follow"], "one question"),
    ],
)
def test_a_wrong_call_names_its_cause(pecia, arguments, message):
    with pytest.raises(UsageError, match=message):
        pecia(*arguments)


def test_a_running_job_writes_the_answer_unless_there_are_other_settings(pecia, job, tmp_path):
    assert pecia("ask", WHY, "--folder", "lights").startswith(f"Frozen clockwork.\n“{BELL}”\n")
    assert json.loads(pecia("search", "bell", "--all", "--json"))["total"] == 3
    with pytest.raises(UsageError, match="no document with the name"):
        pecia("ask", WHY, "--doc", "lost.pdf")
    (tmp_path / "own.yaml").write_text("search: {reranker: null}")
    assert json.loads(pecia("ask", WHY, "--config", tmp_path / "own.yaml", "--json"))["kind"] == "quoted"


def test_a_job_that_stops_answering_is_done_without(pecia, job, monkeypatch):
    def broken(*_, **__):
        raise RuntimeError("the replica is stopping")

    monkeypatch.setattr(job.corpus, "stream", broken)
    assert json.loads(pecia("ask", WHY, "--json"))["answer"] == BELL_ANSWER


def test_questions_go_only_to_the_corpuss_own_job_on_this_machine(job, original, tmp_path, monkeypatch):
    other = shutil.copytree(original, tmp_path / "copy" / "corpus")
    record_job(other, id="a", api_url=job.record.api_url)
    assert serving(Storage(other)) is None
    monkeypatch.setattr(httpx.Client, "send", lambda *_, **__: pytest.fail("a request was sent"))
    record_job(other, id="b", api_url="http://archive.example/v1/corpora/corpus")
    assert serving(Storage(other)) is None


def test_a_terminal_shows_the_draft_once_and_no_escape_codes_from_it(folder):
    console = Console(file=io.StringIO(), force_terminal=True, color_system=None, markup=False)
    writer = ScriptedWriter("Frozen \x1b[mclockwork.\nSOURCES:\n[1] the clockwork had frozen")
    print_answers(console, Corpus(folder, NO_RERANKER, writer=writer).stream(WHY))
    assert console.file.getvalue().startswith(f"Frozen \\x1b[mclockwork.\n“{BELL}”")


@pytest.mark.parametrize("low", [True, False])
def test_a_figure_in_dispute_is_never_quoted_without_its_doubt(tmp_path, low):
    doubt = "the model wrote “4,150” where OCR has “4,750”"
    with open_writer(tmp_path) as writer:
        doc_id = add_document(writer, "works.png", 1)
        reading = Reading(1, "standard", TEXT_ROUTE, content_of("The work would cost 4,150 pounds.", doubts=(doubt,)))
        writer.commit([read_entry(doc_id, reading, replaces=0, low=low)])
    console = Console(file=io.StringIO(), width=200)
    with Corpus(tmp_path, NO_RERANKER) as corpus:
        print_answers(console, corpus.stream("What would the work cost?"))
        print_hits(console, corpus.search("pounds"))
    output = console.file.getvalue()
    assert output.count("cost 4,150 pounds") == 2
    assert (output.count("page 1, read with low confidence"), output.count(doubt)) == ((2, 1) if low else (0, 0))
