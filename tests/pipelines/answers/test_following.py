import pytest

from pipelines.answers import following
from pipelines.corpus import Corpus
from pipelines.search.results import Answer
from pipelines.storage.storage import Storage
from pipelines.store.coverage import Coverage
from tests.corpora import add_document, open_writer, read_page
from tests.questions import BELL, BELL_ANSWER, NO_RERANKER, ScriptedWriter, finish, record_job

WHY = "Why was the fog bell rung by hand?"


@pytest.fixture
def writer(tmp_path):
    with open_writer(tmp_path) as writer:
        yield writer


def test_answers_at_once_and_again_when_pages_change_the_answer(tmp_path, writer):
    doc_id = add_document(writer, "log.pdf", 3)
    record_job(tmp_path)
    events = Corpus(tmp_path, NO_RERANKER).stream(WHY, "log.pdf", follow=True)
    assert next(events).answer is None

    read_page(writer, doc_id, 1, BELL)
    second = next(events)
    assert (second.answer, second.coverage.pages_searched) == (BELL_ANSWER, 1)

    read_page(writer, doc_id, 2, "Coal was landed.")
    progress = next(events)
    assert isinstance(progress, Coverage) and progress.pages_searched == 2

    read_page(writer, doc_id, 3, "Gulls nested.")
    finish(writer, tmp_path, doc_id)
    (last,) = events
    assert (last.answer, last.coverage.complete) == (BELL_ANSWER, True)


def test_keeps_the_line_alive_and_ends_with_the_job_without_writing_twice(tmp_path, writer, monkeypatch):
    monkeypatch.setattr(following, "HEARTBEAT_S", 0)
    read_page(writer, add_document(writer, "log.pdf", 3), 1, BELL)
    job, scripted = record_job(tmp_path), ScriptedWriter("The clockwork had frozen.")
    events = Corpus(tmp_path, NO_RERANKER, writer=scripted).stream(WHY, follow=True)
    assert next(event for event in events if isinstance(event, Answer)).kind == "written"
    assert isinstance(next(events), Coverage)

    job.state = "interrupted"
    job.save(Storage(tmp_path))
    (last,) = events
    assert (last.kind, last.coverage.complete, len(scripted.asked)) == ("written", False, 1)
