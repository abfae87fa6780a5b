import pytest

from pipelines.layout.writing import join_lines, logical_order


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["har-", "bour"], "harbour"),
        (["Anglo-", "Saxon"], "Anglo-Saxon"),
        (["1914-", "1918"], "1914-1918"),
        (["man-of-", "war"], "man-of-war"),
        (["a well-", "known firm"], "a well-known firm"),
        (["north-", "east"], "north-east"),
        (["north-", "ern"], "northern"),
        (["brother-", "in-law"], "brother-in-law"),
        (["asset-", "based"], "asset-based"),
        (["an e-", "book"], "an e-book"),
        (["high-", "lighted"], "highlighted"),
        (["sepa-", "rate"], "separate"),
        (["EMBANK-", "MENT"], "EMBANKMENT"),
        (["short-", "and long-term"], "short- and long-term"),
        (["cast-", "iron"], "cast-iron"),
        (["re-", "enter"], "re-enter"),
        (["share-", "holders"], "shareholders"),
        (["a dash -", "then"], "a dash - then"),
        (["年度", "报告"], "年度报告"),
    ],
)
def test_lines_join_as_their_script_requires(lines: list[str], text: str) -> None:
    assert join_lines(lines) == text


@pytest.mark.parametrize(
    ("visual", "logical"),
    [
        (["שלישי", "New", "York", "שני", "ראשון"], ["ראשון", "שני", "New", "York", "שלישי"]),
        (
            ["they", "always", "greet", "us", "עולם", "שלום", "here"],
            ["they", "always", "greet", "us", "שלום", "עולם", "here"],
        ),
    ],
)
def test_quoted_words_keep_their_own_direction(visual: list[str], logical: list[str]) -> None:
    assert logical_order(visual, str) == logical
