from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.model.page import Block, Content, PageFacts
from pipelines.model.reading import Reading
from pipelines.search.chunks import CHUNK_TOKENS, LEAD_TOKENS, chunks_of, searchable_text, size_of
from pipelines.search.filters import BLOCK_TYPES
from tests.corpora import TEXT_ROUTE, content_of

BOX = (0.1, 0.1, 0.9, 0.2)
PROSE = "The keeper trimmed the wick at midnight and noted the wind. "


def chunks(*blocks, label=None):
    return chunks_of(Reading(1, "text", TEXT_ROUTE, Content(blocks), PageFacts(595, 842, label)))


pieces = st.text(max_size=12) | st.sampled_from(
    [PROSE, "灯台を修理した。", "\t1,204.50", "\n", ", ", " " * 50, "x" * 90]
)
texts = st.lists(st.tuples(pieces, st.sampled_from([1, 1, 30])), max_size=6).map(
    lambda xs: "".join(a * n for a, n in xs)
)
blocks = st.builds(Block, st.sampled_from(BLOCK_TYPES), texts, st.just(BOX), level=st.none() | st.integers(1, 4))


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(blocks, max_size=5))
def test_any_page_is_cut_into_bounded_chunks_that_lose_nothing(page):
    cut = chunks(*page)
    assert all(chunk.text.strip() and chunk.boxes for chunk in cut)
    assert all(size_of(chunk.text) <= CHUNK_TOKENS + LEAD_TOKENS for chunk in cut)
    wanted, kept = ("".join("".join(one.text for one in parts).split()) for parts in (page, cut))
    if any(block.type == "table" for block in page):  # Headers are repeated.
        remaining = iter(kept)
        assert all(character in remaining for character in wanted)
    else:
        assert kept == wanted


def test_long_text_is_cut_at_sentences_and_failing_those_at_clauses():
    for text, end in [
        (PROSE, "."),
        ("灯台の修理は春に終わった。", "。"),
        ("and the lessee shall keep the roof sound, ", ","),
    ]:
        cut = chunks(Block("paragraph", text * 80, BOX))
        assert len(cut) > 2
        assert all(chunk.text.endswith(end) for chunk in cut)


def test_chunks_start_at_headings_and_carry_the_titles_above_them():
    cut = chunks(
        Block("heading", "Stores", BOX, level=1),
        Block("paragraph", PROSE * 8, BOX),
        Block("heading", "Oil", BOX, level=2),
        Block("paragraph", PROSE * 30, BOX),
        Block("heading", "Staff", BOX, level=1),
        Block("paragraph", PROSE, BOX),
    )
    assert [chunk.section for chunk in cut] == ["Stores", "Stores\nOil", "Stores\nOil", "Staff"]
    assert cut[1].text.startswith("Oil\n")
    assert searchable_text(cut[2]).startswith("Stores\nOil\nThe keeper")


def test_every_part_of_a_long_table_has_its_header_and_caption_and_whole_rows():
    header, rows = ["\tGallons", "Month\tIn\tOut"], [f"Week {n}\t{n}10\t{n}20" for n in range(100)]
    html = f"<table>{'<tr><th>x</th></tr>' * 2}{'<tr><td>x</td></tr>' * 100}</table>"
    table = Block("table", "\n".join(header + rows), BOX, html=html)
    cut = chunks(table, Block("caption", "Table 2. Oil", BOX, caption_of=0))
    parts = [chunk for chunk in cut if "table" in chunk.types]
    assert len(parts) > 2
    assert all(part.text.split("\n")[:2] == header and part.section == "Table 2. Oil" for part in parts)
    assert [row for part in parts for row in part.text.split("\n")[2:]] == rows


def test_parts_of_a_block_have_the_boxes_of_their_own_words():
    content = content_of(" ".join(f"Entry number {n} was signed." for n in range(70)))
    first, *_, last = chunks_of(Reading(1, "text", TEXT_ROUTE, content))
    assert first.boxes[0][2] <= last.boxes[0][0]


def test_a_printed_page_number_outranks_the_files_label():
    body = Block("paragraph", PROSE, BOX)
    assert chunks(body, Block("footer", "- 212 -", BOX), label="3")[0].label == "212"
    assert chunks(body, label="iv")[0].label == "iv"
