import pytest

from jobs.evaluation.scores import Scores, score

TABLE = "| Cargo | Tons |\n|---|---|\n| Coal | 9 |\n| Salt | 4 |"


def test_markup_case_and_line_end_hyphens_cost_nothing():
    assert score("The Break-\nwater", "the **breakwater**") == Scores(1, 1, None)


def test_order_counts_for_text_and_not_for_words():
    result = score("coal salt timber", "timber salt coal")
    assert result.words == 1
    assert result.text < 0.6


def test_a_table_scores_by_its_neighbouring_cells_whether_markdown_or_html():
    html = "<table><tr><td>Cargo<td>Tons<tr><td>Coal<td>9<tr><td>Salt<td>{}</table>"
    assert score(TABLE, html.format(4)).tables == 1
    assert score(TABLE, html.format(7)).tables == pytest.approx(5 / 7)
    assert score(TABLE, "Cargo Tons Coal 9 Salt 4") == Scores(1, 1, 0)
