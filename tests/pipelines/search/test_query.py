import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.model.reading import Chunk
from pipelines.search.filters import Where
from pipelines.search.index.keywords import KeywordIndex
from pipelines.search.query import MOST_NAMED_PAGES, parse_query

DOC = "ab" * 32
PAGES = [
    ("en", "The keepers were ringing the fog bell at the lighthouse."),
    ("en", "The bell rang through the fog. It cost 1,250.50 dollars in FY1887."),
    ("de", "Die Häuser am Hafen und die Straße wurden erneuert."),
    ("fr", "Les événements du café étaient célébrés."),
    ("ja", "東京の灯台は明治に建てられた。"),
    ("zh", "京都东边的台灯很亮。"),
    ("en", "The cornmittee inspected the l1ghthouse."),
    ("ru", "Смотрители маяка получили жалованье."),
    ("ar", "وَصَلَتِ السَّفِينَةُ سنة ١٩٢٣"),
    ("hi", "यह किताब पुरानी है 3,02,492"),
]


def index_of(pages):
    index = KeywordIndex()
    for page, (language, text) in enumerate(pages, 1):
        index.set_page(DOC, page, [Chunk(page, text, "", (), language=language)], 1.0)
    index.commit()
    return index


@pytest.fixture(scope="module")
def index():
    return index_of(PAGES)


def ranked(index, text):
    return [place.page for place in index.search(parse_query(text), Where(), 20).chunks]


def matching(index, text):
    return [one.chunk.page for one in index.every_match(parse_query(text), Where(), 20, None).passages]


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        ("keeper rings", [1]),
        ("Haus strasse", [3]),
        ("EVENEMENTS cafe", [4]),
        ("célébrer", [4]),
        ("灯台", [5]),
        ("смотритель маяк", [8]),
        ("السفينة 1923", [9]),
        ("किताब 302492", [10]),
        ("1250.50 1887", [2]),
        ("250", []),
        ("fog bell", [1, 2]),
        ('"fog bell"', [1]),
        ("“the bell” cost", [2]),
        ('"keeper"', []),
        ("committee", []),
    ],
)
def test_every_match_folds_forms_but_keeps_phrases_and_numbers_exact(index, text, pages):
    assert matching(index, text) == pages


def test_a_hyphenated_word_is_found_whole_and_by_its_parts():
    index = index_of([("en", "The old break-waters fell."), ("en", "A break in the water main, 1887-90.")])
    assert matching(index, "breakwater") == matching(index, '"old break waters fell"') == [1]
    assert matching(index, "188790") == []


def test_ranked_search_forgives_slips_of_ocr_but_puts_the_right_spelling_first(index):
    assert ranked(index, "lighthouse") == [1, 7]
    assert ranked(index, "committee") == [7]


def test_words_in_the_questions_order_rank_higher(index):
    assert ranked(index, "fog bell")[0] == 1
    assert ranked(index, "灯台") == [5, 6]


def test_a_phrase_binds_a_question_only_if_some_page_holds_it(index):
    assert ranked(index, '"fog bell" cost') == [1]
    assert ranked(index, 'what did it cost, as in "so many pounds"') == [2]
    assert ranked(index, '"so many pounds"') == []


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        ("what is on page 12?", (12,)),
        ("Slides 3-5", (3, 4, 5)),
        ("pp. 2 and 9", (2, 9)),
        ("the Last Page, or the 21st page", (-1, 21)),
        ('a homepage 3, "page 4", page 0, 12 pages', ()),
    ],
)
def test_named_pages(text, pages):
    assert parse_query(text).pages == pages


syntax = st.sampled_from([*'"“”«»「」*:()[]^~\\-+ \0', " AND ", "words:", "page 1-99999", "fog ", "灯台", "İ", "ſ"])
queries = st.lists(st.text(max_size=6) | syntax, max_size=12).map("".join)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(queries)
def test_no_text_is_an_error(index, text):
    query = parse_query(text)
    assert len(query.pages) <= MOST_NAMED_PAGES
    assert all(word and not word.isspace() for phrase in (query.words, *query.phrases) for word in phrase)
    assert {*matching(index, text), *ranked(index, text)} <= set(range(1, len(PAGES) + 1))


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.text(st.characters(exclude_characters='"', exclude_categories=["Cs"]), max_size=30))
def test_any_text_in_quotes_finds_itself(text):
    expected = [1] if parse_query(text).words else []
    assert matching(index_of([("en", text)]), f'"{text}"') == expected
