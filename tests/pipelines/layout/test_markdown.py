from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pipelines.layout.markdown import to_markdown, to_text
from pipelines.model.page import Block, Line

BOX = (0.0, 0.0, 1.0, 1.0)


def test_each_type_has_its_markup() -> None:
    blocks = [
        Block("heading", "Dues", BOX, level=2),
        Block("list", "• coal\n2. wool", BOX),
        Block("table", "a", BOX, html="<table>\n\n<tr><td>a</td></tr></table>"),
        Block("formula", "a^2", BOX),
        Block("code", "x = '```'", BOX),
        Block("footer", "7", BOX),
    ]
    assert to_markdown(blocks).split("\n\n") == [
        "## Dues",
        "- coal\n2. wool",
        "<table>\n<tr><td>a</td></tr></table>",
        "$$a^2$$",
        "````\nx = '```'\n````",
        "7",
    ]


def test_markdown_keeps_printed_lines_and_text_mends_them() -> None:
    block = Block("paragraph", "the harbour", BOX, lines=(Line("the har-", BOX), Line("bour", BOX)))
    assert (to_markdown([block]), to_text([block])) == ("the har-\nbour", "the harbour")


def test_corrected_text_outranks_the_lines_that_were_read() -> None:
    assert to_markdown([Block("paragraph", "harbour", BOX, lines=(Line("harb0ur", BOX),))]) == "harbour"


def test_description_is_marked_and_is_not_page_text() -> None:
    figure = Block("figure", "", BOX, description="A pier.")
    assert (to_markdown([figure]), to_text([figure])) == ("> *Figure, as described by a model:* A pier.", "")


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.text("ab1 .)#*_`~<>&;[](!|\\-+=:$", min_size=1, max_size=12).map(str.strip).filter(bool))
def test_page_text_is_never_taken_for_markup(text: str) -> None:
    tokens = MarkdownIt("commonmark").enable("strikethrough").parse(to_markdown([Block("paragraph", text, BOX)]))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(child.type, child.content) for child in tokens[1].children or ()] == [("text", text)]


def test_inline_mathematics_stays_latex_and_opens_no_tag() -> None:
    text = r"If \(x_1<y^*\), pay $5."
    assert to_markdown([Block("paragraph", text, BOX)]) == r"If $x_1\lt y^*$, pay \$5."
