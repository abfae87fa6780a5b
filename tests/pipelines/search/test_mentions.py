"""Search for every mention, its operators, and the catalogue."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluster.errors import UsageError
from pipelines.corpus import Corpus
from pipelines.model.page import Route
from pipelines.model.reading import Reading
from pipelines.search.catalogue_records import has_value
from pipelines.search.filters import Filters
from pipelines.search.query import parse_query
from pipelines.store.events import read_entry
from tests.corpora import add_document, content_of, open_writer
from tests.questions import NO_RERANKER, add_read, finish, places

LOG = [
    "The bell rings at dawn. Both bells were rung, and the bell cracked.",
    "The horn sounded in the fog.",
    "The bell and the horn were silent. The committee met at the break-water.",
    "The cornmittee paid 1,250 pounds for the lighthouse and the lightship.",
]
LETTERS = {
    "identifier": "MS-42/7",
    "fields": {"title": "Letters from Skerry", "creator": "Ada Lyle", "date": "1887-05-02"},
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mentions")
    with open_writer(folder) as writer:
        finish(writer, folder, add_read(writer, "log.pdf", LOG, fields={"date": "1902"}))
        finish(writer, folder, add_read(writer, "b1.pdf", ["Dear brother, the boat is late."], **LETTERS))
        scan = add_document(writer, "scan.pdf", 1, fields={"date": "undated"})
        reading = Reading(1, "ocr", Route("ocr", "ocr"), content_of("The cornmittee and the committee met by a horse."))
        writer.commit([read_entry(scan, reading, replaces=0)])
    return Corpus(folder, NO_RERANKER)


def pages(corpus, query):
    return [hit.page for hit in corpus.search_all(query, "log.pdf").hits]


def test_each_occurrence_is_counted_and_has_its_own_box(corpus):
    found = corpus.search_all("bell", top=1)
    assert (found.total, found.mentions) == (2, 4)
    (hit,) = found.hits
    assert [hit.text[one.start :][: len(one.text)] for one in hit.mentions] == ["bell", "bells", "bell"]
    assert len(set(hit.boxes)) == 3 and list(hit.boxes) == [one.boxes[0] for one in hit.mentions]


def test_slips_are_allowed_only_on_pages_read_from_pixels_and_are_marked(corpus):
    found = {(hit.document, hit.page): hit for hit in corpus.search_all("committee").hits}
    assert found.keys() == {("log.pdf", 3), ("scan.pdf", 1)}
    assert [(one.text, one.exact) for one in found["scan.pdf", 1].mentions] == [
        ("cornmittee", False),
        ("committee", True),
    ]
    assert corpus.search_all("house").total == 0
    assert corpus.search_all('"committee"', "scan.pdf").mentions == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("bell OR horn", [1, 2, 3]),
        ("bell horn", [3]),
        ("bell -horn", [1]),
        ('horn -"the fog"', [3]),
        ("bell OR fog horn", [2, 3]),
        ('"bell cracked" OR "horn sounded"', [1, 2]),
        ("light*", [4]),
        ("sil* bell", [3]),
        ("bell -sil*", [1]),
        ("breakwater", [3]),
        ("break-water", [3]),
        ("1250", [4]),
        ("bell - horn", [3]),
    ],
)
def test_operators(corpus, query, expected):
    assert pages(corpus, query) == expected
    assert all(hit.mentions for hit in corpus.search_all(query).hits)


def test_operators_hold_in_a_ranked_search_too(corpus):
    assert {page for _, page in places(corpus.search("bell -horn", "log.pdf"))}.isdisjoint({2, 3})
    assert places(corpus.search("lights*", "log.pdf"))[0] == ("log.pdf", 4)
    assert {page for _, page in places(corpus.search('"bell cracked" OR "horn sounded"'))} == {1, 2}
    with pytest.raises(UsageError, match="only excludes"):
        corpus.search_all("-horn")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.sampled_from(["bell", "OR", "-", "*", '"', " ", "horn", "灯", "1.5", "(", "é", "?", "\\"]), max_size=8)
)
def test_no_query_is_an_error_and_every_hit_has_a_mention(corpus, parts):
    query = parse_query(text := "".join(parts))
    if text.strip() and (query.wanted or not query.excluded):
        assert all(hit.mentions for hit in corpus.search_all(text).hits)
        corpus.search(text)


@pytest.mark.parametrize("query", ["Ada Lyle", "skerry letters", "MS-42/7"])
def test_the_catalogue_is_searched_and_hits_can_be_cited(corpus, query):
    (record,) = corpus.search_all(query).records
    assert (record.document, record.identifier, record.title) == ("b1.pdf", "MS-42/7", "Letters from Skerry")
    hit = corpus.search(query).hits[0]
    assert (hit.document, hit.identifier, hit.title) == ("b1.pdf", "MS-42/7", "Letters from Skerry")


@pytest.mark.parametrize(
    ("wanted", "documents"),
    [("1880..1887", {"b1.pdf"}), ("1888..", {"log.pdf"}), (["1902", "UNDATED"], {"log.pdf", "scan.pdf"})],
)
def test_a_field_takes_ranges_and_several_values(corpus, wanted, documents):
    assert {hit.document for hit in corpus.search("the", filters=Filters(fields={"date": wanted})).hits} == documents


def test_ranges_compare_numbers_as_numbers():
    assert has_value("9", "2..10") and has_value("12.5", "..13") and has_value("Box 9", "box 2..box 10")
    assert not has_value("100", "2..10") and not has_value("", "..10") and not has_value("1890-01-01", "..1889-12")
