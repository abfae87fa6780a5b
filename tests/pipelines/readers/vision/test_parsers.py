import re
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.layout.markdown import to_text
from pipelines.readers.vision.adapter import adapter_names, load_adapter
from pipelines.readers.vision.elements import WHOLE_PAGE
from tests.pipelines.readers.vision.scripted import parsed

LIGHTON, DEEPSEEK, CHANDRA, GRANITE = "lightonocr-3-small", "deepseek-ocr-2", "chandra-2", "granite-docling"
TABLE = (
    '<table border="1"><tr><th rowspan="2">Port</th><th colspan="2">Tide</th></tr>'
    "<tr><th>High</th><th>Low</th></tr><tr><td>Hull</td><td>7.5</td><td>&lt;1</td></tr></table>"
)

# One page, as each model would give it.
SAMPLES = {
    LIGHTON: (
        "![page_number](480,20,520,40) 12\n\n![title](100,100,900,140) ## Tides\n\n"
        "![text](100,160,900,200)\nThe **range** is $h_1 - h_2$ metres.\n\n"
        "![list](100,220,900,280) - spring\n- neap\n\n![formula](300,300,700,340) $$h = a \\cos t$$\n\n"
        f"![caption](100,380,900,398) Table 1\n\n![table](100,400,900,600) {TABLE}\n\n"
        "![chart](100,700,900,900) A curve that peaks at noon."
    ),
    DEEPSEEK: (
        "<|ref|>sub_title<|/ref|><|det|>[[100, 100, 899, 140]]<|/det|>\n## Tides\n\n"
        "<|ref|>text<|/ref|><|det|>[[100, 160, 899, 200]]<|/det|>\nThe range is \\( h_1 - h_2 \\) metres.\n\n"
        "<|ref|>text<|/ref|><|det|>[[100, 220, 899, 280]]<|/det|>\n- spring\n- neap\n\n"
        "<|ref|>equation<|/ref|><|det|>[[300, 300, 699, 340]]<|/det|>\n \\[ h = a \\cos t \\] \n\n"
        "<|ref|>figure_title<|/ref|><|det|>[[100, 380, 899, 398]]<|/det|>\nTable 1\n\n"
        f"<|ref|>table<|/ref|><|det|>[[100, 400, 899, 599]]<|/det|>\n{TABLE}\n\n"
        "<|ref|>image<|/ref|><|det|>[[100, 699, 899, 899]]<|/det|>\n<｜end▁of▁sentence｜>"
    ),
    CHANDRA: (
        '<div data-bbox="100 100 900 140" data-label="Section-Header"><h2>Tides</h2></div>\n'
        '<div data-label="Text" data-bbox="100 160 900 200"><p>The <b>range</b> is\n<math>h_1 - h_2</math> metres.</p>'
        '</div><div data-bbox="100 220 900 280" data-label="List-Group"><ul><li>- spring</li><li>- neap</li></ul></div>'
        '<div data-bbox="300 300 700 340" data-label="Equation-Block"><math display="block">h = a \\cos t</math></div>'
        '<div data-bbox="100 380 900 398" data-label="Caption"><p>Table 1</p></div>'
        f'<div data-bbox="100 400 900 600" data-label="Table">{TABLE}</div>'
        '<div data-bbox="100 700 900 900" data-label="Figure"><img alt="A curve that peaks at noon."/></div>'
    ),
    GRANITE: (
        "<doctag><section_header_level_1><loc_50><loc_50><loc_450><loc_70>Tides</section_header_level_1>\n"
        "<text><loc_50><loc_80><loc_450><loc_100>The range is $h_1 - h_2$ metres.</text>\n"
        "<unordered_list><list_item><loc_50><loc_110><loc_450><loc_125>- spring</list_item>\n"
        "<list_item><loc_50><loc_126><loc_450><loc_140>- neap</list_item>\n</unordered_list>\n"
        "<formula><loc_150><loc_150><loc_350><loc_170>h = a \\cos t</formula>\n"
        "<otsl><loc_50><loc_200><loc_450><loc_300><ched>Port<ched>Tide<lcel><nl><ucel><ched>High<ched>Low<nl>"
        "<fcel>Hull<fcel>7.5<fcel><1<nl><caption><loc_50><loc_190><loc_450><loc_199>Table 1</caption></otsl>\n"
        "<picture><loc_50><loc_350><loc_450><loc_450><line_chart></picture>\n</doctag>"
    ),
}
SAFE_TABLE = re.compile(r'<table>\n(<tr>(<(t[dh])( rowspan="\d+")?( colspan="\d+")?>[^<>]*</\3>)*</tr>\n)*</table>')
PIECES = sorted(
    {piece for sample in SAMPLES.values() for piece in re.findall(r"<[^<>]*>|!\[.*?\)|\w+|\W", sample)}
    | {"<script>", "$$", "```", "|", "|---|", "\\", "<ol>", "<sup>", "</sup>", "<td colspan=99999>", "&#0;", "\ufdd0"}
)
seeded = settings(derandomize=True, deadline=None, max_examples=120, database=None)


def lighton(body, label="text"):
    return parsed(LIGHTON, f"![{label}](100,100,900,200) {body}")


def chandra(body, label="Text"):
    return parsed(CHANDRA, f'<div data-bbox="100 100 900 200" data-label="{label}">{body}</div>')


def assert_sound(adapter, reply):
    assert all(0 <= element.start <= element.end <= len(reply) for element in load_adapter(adapter).parse(reply))
    blocks = parsed(adapter, reply)
    for block in blocks:
        left, top, right, bottom = block.box
        assert 0 <= left <= right <= 1 and 0 <= top <= bottom <= 1
        assert bool(block.text.strip()) != (block.type == "figure")
        assert SAFE_TABLE.fullmatch(block.html) if block.type == "table" else block.html is None
        assert block.caption_of is None or blocks[block.caption_of].type in ("table", "figure")


@pytest.mark.parametrize("adapter", SAMPLES)
def test_every_notation_gives_the_same_page(adapter):
    blocks = parsed(adapter, SAMPLES[adapter])
    heading, *_, caption, table, figure = body = [block for block in blocks if block.type != "header"]
    assert [(block.type, block.text) for block in body] == [
        ("heading", "Tides"),
        ("paragraph", r"The range is \(h_1 - h_2\) metres."),
        ("list", "- spring\n- neap"),
        ("formula", r"h = a \cos t"),
        ("caption", "Table 1"),
        ("table", "Port\tTide\t\n\tHigh\tLow\nHull\t7.5\t<1"),
        ("figure", ""),
    ]
    assert heading.level == 2
    assert blocks[caption.caption_of] is table
    assert '<th rowspan="2">Port</th><th colspan="2">Tide</th>' in table.html
    assert table.box == pytest.approx((0.1, 0.4, 0.9, 0.6), abs=0.001)
    assert figure.description == ("A curve that peaks at noon." if adapter in (LIGHTON, CHANDRA) else None)


@pytest.mark.parametrize("adapter", SAMPLES)
def test_a_reply_cut_anywhere_is_parsed_and_keeps_its_finished_blocks(adapter):
    sample = SAMPLES[adapter]
    for end in range(len(sample)):
        assert_sound(adapter, sample[:end])
        assert "Tides" not in sample[:end] or "Tides" in to_text(parsed(adapter, sample[:end]))


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=50).map("".join), st.integers(0, 600))
def test_any_jumble_of_markup_gives_sound_blocks(jumble, place):
    for adapter, sample in SAMPLES.items():
        assert_sound(adapter, sample[:place] + jumble + sample[place:])


@seeded
@given(st.lists(st.lists(st.text("ab9 <>&\"'.é字", max_size=8), min_size=2, max_size=2), max_size=5))
def test_the_text_of_cells_survives_any_html_table(rows):
    rows = [["Name", "Sum"], *rows]
    html = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in rows)
    for (table,) in (lighton(f"<table>{html}</table>", "table"), chandra(f"<table>{html}</table>", "Table")):
        assert [line.split("\t") for line in table.text.split("\n")] == [
            [" ".join(cell.split()) for cell in row] for row in rows
        ]


@pytest.mark.parametrize("adapter", adapter_names())
@pytest.mark.parametrize("unit", ["<table>", "<div>", "<td ", "$", "*a ", "![", "\\(", "<ol>", "<ucel><nl>", " "])
def test_a_long_run_of_openings_is_survived(adapter, unit):
    assert_sound(adapter, SAMPLES.get(adapter, "") + unit * 2000)


def test_a_models_markup_never_reaches_a_tables_html():
    cell = '<td onclick="steal()" colspan="x"><script>alert(1)</script><a href="javascript:go()">link</a></td>'
    (table,) = chandra(f'<table style="color:red"><tr>{cell}</tr></table>', "Table")
    assert table.html == "<table>\n<tr><td>&lt;script&gt;alert(1)&lt;/script&gt;link</td></tr>\n</table>"


def test_a_table_inside_a_cell_becomes_its_text():
    (table,) = chandra("<table><tr><td><table><tr><td>a</td><td>b</td></tr></table></td><td>c</td></tr></table>")
    assert table.text == "a b\tc"


def test_code_keeps_its_indentation_and_loses_its_fence():
    assert [block.text for block in lighton("```python\nif a:\n    *b, c = d\n```", "code")] == ["if a:\n    *b, c = d"]


def test_a_pipe_table_is_a_table():
    (table,) = lighton("| Port | Tide |\n|:--|--:|\n| Hull | 7 \\| 8 |", "table")
    assert table.text == "Port\tTide\nHull\t7 | 8"
    assert "<th>Port</th>" in table.html


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("It cost $5 and then $6, or US$7.", "It cost $5 and then $6, or US$7."),
        ("From \\$5 to \\$6", "From $5 to $6"),
        ("So \\$x^{2}\\$ grows", r"So \(x^{2}\) grows"),
        ("If $a<b$ and $c>d*e*f$ hold", r"If \(a<b\) and \(c>d*e*f\) hold"),
        ("Hull$^{12}$ and CO<sub>2</sub>", "Hull¹² and CO₂"),
        ("p<0.05 for <name> at x.org?a=1&copy=2", "p<0.05 for <name> at x.org?a=1&copy=2"),
        ("2 * 3 * 4, snake_case_name, *this* and 5*", "2 * 3 * 4, snake_case_name, this and 5*"),
        ("See \\[3\\] and [the map](https://example.org)", "See [3] and the map"),
    ],
)
def test_markup_goes_and_what_is_printed_stays(markdown, text):
    assert [block.text for block in lighton(markdown)] == [text]


def test_dollars_in_two_cells_are_not_a_formula():
    (table,) = parsed(GRANITE, "<otsl><loc_1><loc_1><loc_9><loc_9><fcel>$<fcel>5<fcel>$<fcel>6<nl></otsl>")
    assert table.text == "$\t5\t$\t6"


def test_what_a_model_says_of_a_picture_is_never_page_text():
    guessed = "<table><tr><td>1990</td><td>42</td></tr></table>"
    pages = [
        lighton(guessed, "chart"),
        lighton("![Sales were 42](chart.png)"),
        chandra(f'<img alt="Sales"/>{guessed}', "Figure"),
        chandra('<p><img alt="Sales were 42"/>Signed</p>'),
    ]
    for blocks in pages:
        assert "42" not in to_text(blocks)
        assert "42" in blocks[0].description


def test_lighton_without_markers_gives_blocks_without_places():
    blocks = parsed(LIGHTON, "</think>\n\n# Tides\n\nThey turn.\nTwice.\n\n```\n  x = 1\n```\n\n![te")
    assert [(b.type, b.text) for b in blocks] == [
        ("heading", "Tides"),
        ("paragraph", "They turn.\nTwice."),
        ("code", "  x = 1"),
    ]
    assert {block.box for block in blocks} == {WHOLE_PAGE}


def test_lighton_labels_may_be_unknown_or_continued():
    blocks = parsed(LIGHTON, "![seal](1,2,3,4) Paid\n![footnote+](9,9,5,5) ibid.\n![page_number](1,950,9,1200) 3")
    assert [block.type for block in blocks] == ["paragraph", "footnote", "footer"]
    assert [block.box for block in blocks[1:]] == [(0.005, 0.005, 0.009, 0.009), (0.001, 0.95, 0.009, 1)]


def test_deepseek_keeps_leading_text_and_joins_boxes():
    reply = "went on.\n<|ref|>text<|/ref|><|det|>[[0, 500, 400, 999], [600, 0, 999, 100]]<|/det|>\nTwo columns"
    assert [(b.text, b.box) for b in parsed(DEEPSEEK, reply)] == [
        ("went on.", WHOLE_PAGE),
        ("Two columns", (0, 0, 1, 1)),
    ]


def test_deepseek_gives_a_table_its_own_box_when_a_caption_comes_between():
    caption, table = parsed(
        DEEPSEEK,
        "<|ref|>table<|/ref|><|det|>[[0, 333, 999, 999]]<|/det|>\n"
        f"<|ref|>table_caption<|/ref|><|det|>[[0, 300, 999, 330]]<|/det|>\nTable 2\n\n{TABLE}",
    )
    assert (caption.caption_of, table.box) == (1, pytest.approx((0, 1 / 3, 1, 1)))


def test_chandra_gives_ticks_and_the_numbers_of_a_list():
    (form,) = chandra('<p><input type="checkbox" checked/>Yes <input type="checkbox"/>No</p>', "Form")
    (items,) = chandra('<ol start="3"><li>Ebb</li><li>Flow</li></ol><ol><li>(a) Slack</li></ol>', "List-Group")
    assert (form.type, form.text) == ("form_field", "☒ Yes ☐ No")
    assert items.text == "3. Ebb\n4. Flow\n(a) Slack"


def test_chandra_keeps_the_text_of_a_block_with_a_broken_box():
    (block,) = parsed(CHANDRA, '<div data-bbox="10 20 thirty" data-label="Text"><p>Still here</p></div>')
    assert (block.text, block.box) == ("Still here", WHOLE_PAGE)
    assert chandra("<p>This page is empty.</p>", "Blank-Page") == ()
