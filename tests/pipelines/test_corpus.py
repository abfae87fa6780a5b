from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster.errors import UsageError
from pipelines.corpus import Corpus
from pipelines.job_records.priority_hints import take_asked
from pipelines.model.page import Block, Content
from pipelines.model.reading import Reading
from pipelines.model.source import Source
from pipelines.search.filters import Filters
from pipelines.storage.storage import Storage
from pipelines.store.events import Entry, Listed, Removed, read_entry
from pipelines.store.tables.keys import index_key
from tests.corpora import TEXT_ROUTE, add_document, open_writer, read_page
from tests.questions import NO_RERANKER, add_read, finish, make_archive, places

LOG = "lights/log.pdf"


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with Corpus(make_archive(tmp_path_factory.mktemp("archive"))) as corpus:
        yield corpus


@pytest.fixture
def writer(tmp_path):
    with open_writer(tmp_path) as writer:
        yield writer


@pytest.fixture
def corpus(tmp_path, writer):
    with Corpus(tmp_path, NO_RERANKER) as corpus:
        yield corpus


@pytest.mark.parametrize("doc", [None, "log.pdf"])
def test_finds_a_page_by_its_words_or_by_its_meaning(archive, doc):
    assert places(archive.search("Why was the fog bell rung by hand?", doc))[0] == (LOG, 1)
    assert places(archive.search("doctor illness", doc))[0] == (LOG, 3)


def test_hits_have_boxes_and_falling_scores(archive):
    hits = archive.search("bell", top=4).hits
    assert len(hits) == 4
    assert all(hit.boxes and 0 <= hit.score <= 1 for hit in hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_question_may_name_its_page(archive):
    assert places(archive.search("What happened on page 2?", LOG))[0] == (LOG, 2)
    assert places(archive.search("What is on the last page?", LOG))[0] == (LOG, 3)


@pytest.mark.parametrize(
    ("doc", "filters", "documents", "pages_total"),
    [
        (["log.pdf", "minutes.pdf"], Filters(), {LOG, "school/minutes.pdf"}, 5),
        (None, Filters(folder="lights/"), {LOG, "lights/repairs.pdf"}, 5),
        (None, Filters(folder="/archive/school"), {"school/minutes.pdf"}, 2),
        (None, Filters(fields={"series": "School"}), {"school/minutes.pdf"}, 2),
        (["log.pdf", "minutes.pdf"], Filters(folder="lights", pages="2-"), {LOG}, 2),
        (None, Filters(pages="3,7-9"), {LOG}, 1),
        (None, Filters(fields={"series": "harbour"}), set(), 0),
    ],
)
def test_scope_limits_both_hits_and_coverage(archive, doc, filters, documents, pages_total):
    result = archive.search("bell", doc, filters=filters)
    assert {hit.document for hit in result.hits} == documents
    assert len(result.hits) == result.coverage.pages_total == pages_total


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"question": " "}, "empty"),
        ({"question": "x" * 5000}, "limit"),
        ({"question": "\udc80"}, "Unicode"),
        ({"top": 0}, "top must be"),
        ({"top": "5"}, "top must be"),
        ({"doc": "lost.pdf"}, "no document with the name"),
        ({"doc": []}, "list of documents is empty"),
        ({"filters": Filters(folder="light")}, "no document in the folder"),
        ({"filters": Filters(fields={"year": "1887"})}, "the fields are series"),
        ({"filters": Filters(pages="5-2")}, "not a range of pages"),
        ({"filters": Filters(types=["tables"])}, "not a block type"),
        ({"filters": Filters(min_confidence=float("nan"))}, "from 0 to 1"),
    ],
)
def test_a_wrong_call_names_its_cause(archive, arguments, message):
    with pytest.raises(UsageError, match=message):
        archive.search(**{"question": "bell"} | arguments)


def test_filters_on_type_and_confidence_hold_for_keywords_and_vectors(tmp_path, writer, corpus):
    doc_id = add_document(writer, "a.pdf", 3)
    read_page(writer, doc_id, 1, "Oil was bought.", confidence=0.9)
    read_page(writer, doc_id, 2, "Oil was spilt.", confidence=0.5)
    table = Content((Block("table", "Item\tCost\nOil\t12", (0, 0, 1, 1)),), confidence=0.7)
    writer.commit([read_entry(doc_id, Reading(3, "text", TEXT_ROUTE, table), replaces=0)])
    finish(writer, tmp_path, doc_id)
    for search in (corpus.search, corpus.search_all):
        assert places(search("oil", filters=Filters(types=["table"]))) == [("a.pdf", 3)]
        assert sorted(places(search("oil", filters=Filters(min_confidence=0.7)))) == [("a.pdf", 1), ("a.pdf", 3)]


def test_every_match_comes_once_though_pages_arrive_between_calls(writer, corpus):
    doc_id = add_document(writer, "a.pdf", 9)
    for page in range(2, 10):
        read_page(writer, doc_id, page, "Oil was bought." if page != 5 else "Coal was bought.")
    first = corpus.search_all("oil bought", top=4)
    read_page(writer, doc_id, 1, "Oil was bought.")
    rest = corpus.search_all("oil bought", top=3, after=first.next)
    assert [hit.page for hit in first.hits + rest.hits] == [2, 3, 4, 6, 7, 8, 9]
    assert (first.total, rest.total, rest.next) == (7, 8, None)
    with pytest.raises(UsageError, match="earlier result"):
        corpus.search_all("oil", after="9" * 30)


@pytest.mark.parametrize("doc", [None, "a.pdf"])
def test_a_page_is_found_as_soon_as_it_is_read_and_a_better_reading_replaces_it(tmp_path, writer, corpus, doc):
    doc_id = add_document(writer, "a.pdf", 40)
    assert corpus.search("physician", doc).hits == []

    read_page(writer, doc_id, 7, "A physician came.", due="ocr")
    result = corpus.search("physician", doc)
    assert places(result) == [("a.pdf", 7)]
    assert (result.coverage.pages_searched, result.coverage.pages_provisional) == (1, 1)
    assert corpus.search("doctor", doc).hits == []

    finish(writer, tmp_path, doc_id)
    assert places(corpus.search("doctor", doc)) == [("a.pdf", 7)]

    read_page(writer, doc_id, 7, "A musician came.", lane="ocr")
    assert corpus.search("doctor", doc).hits == corpus.search('"physician"', doc).hits == []
    finish(writer, tmp_path, doc_id)
    assert [hit.text for hit in corpus.search("doctor", doc).hits] == ["A musician came."]

    read_page(writer, doc_id, 7, "", lane="standard")
    assert corpus.search("musician", doc).hits == []


def test_a_removed_document_is_not_found_by_this_process_or_the_next(tmp_path, writer, corpus):
    doc_id = add_read(writer, "a.pdf", ["The bell rang."])
    finish(writer, tmp_path, doc_id)
    finish(writer, tmp_path, add_read(writer, "b.pdf", ["Oil was bought."]))
    assert places(corpus.search("bell"))[0] == ("a.pdf", 1)
    writer.commit([Entry(Removed(doc_id))])
    assert places(Corpus(tmp_path, NO_RERANKER).search("bell")) == places(corpus.search("bell")) == [("b.pdf", 1)]


def test_a_document_is_still_searched_when_its_own_index_is_damaged(tmp_path, writer, corpus):
    doc_id = add_read(writer, "a.pdf", ["Oil was bought.", "A physician came."])
    finish(writer, tmp_path, doc_id)
    (tmp_path / index_key(doc_id)).write_bytes(b"junk")
    assert places(corpus.search("doctor", "a.pdf"))[0] == ("a.pdf", 2)


def test_a_question_asks_the_job_for_what_it_singles_out(tmp_path, writer, corpus):
    finish(writer, tmp_path, add_read(writer, "x/done.pdf", ["The bell rang."]))
    read_page(writer, add_document(writer, "x/half.pdf", 50), 31, "The bell cracked.", due="ocr")
    writer.commit([Entry(Listed(Source("/archive", "x/last.pdf", "x/last.pdf", 1, "stamp")))])
    corpus.search("bell")
    corpus.search("bell", "done.pdf")
    assert take_asked(Storage(tmp_path)) == []

    assert corpus.search("bell", "last.pdf").coverage.documents_unopened == 1
    assert take_asked(Storage(tmp_path)) == [{"/archive/x/last.pdf": ()}]
    corpus.search("bell", filters=Filters(folder="x"))
    assert take_asked(Storage(tmp_path))[-1] == {"/archive/x/half.pdf": (31,), "/archive/x/last.pdf": ()}
    corpus.search("the bell on page 44", "half.pdf")
    assert take_asked(Storage(tmp_path))[-1] == {"/archive/x/half.pdf": (44, 31)}


def test_threads_ask_while_documents_are_read_and_sealed(tmp_path, writer, corpus):
    def write():
        for number in range(12):
            finish(writer, tmp_path, add_read(writer, f"{number}.pdf", ["The bell rang.", "The bell cracked."]))
            writer.checkpoint()

    def ask():
        while not writing.done():
            result = corpus.search("bell", top=100)
            assert len(set(places(result))) == len(result.hits) >= result.coverage.pages_searched
            assert result.coverage.pages_failed == 0

    with ThreadPoolExecutor(3) as pool:
        writing = pool.submit(write)
        for task in [writing, pool.submit(ask), pool.submit(ask)]:
            task.result()
    assert corpus.search_all("bell").total == 24
