import pytest

from pipelines.answers.conversation import standalone
from pipelines.search.results import Turn

SALES = "What were Norland's net sales in fiscal 2023?"
BELL = "When was the fog bell repaired?"


@pytest.mark.parametrize(
    ("earlier", "question", "understood"),
    [
        (SALES, "And the year before?", "What were Norland's net sales in fiscal 2022?"),
        (SALES, "two years earlier", "What were Norland's net sales in fiscal 2021?"),
        (SALES, "And the following year?", "What were Norland's net sales in fiscal 2024?"),
        (SALES, "What about 2019?", "What were Norland's net sales in fiscal 2019?"),
        (SALES, "And Seaware Foods?", "What were Seaware Foods's net sales in fiscal 2023?"),
        (SALES, "And gross profit?", "gross profit (Norland 2023)?"),
        (SALES, "What was its net income?", "What was its net income (Norland 2023)?"),
        (BELL, "Who paid for it?", "Who paid for it (fog bell repaired)?"),
        (BELL, "Why?", "Why (fog bell repaired)?"),
        (BELL, "And in 1890?", "When was the fog bell repaired (1890)?"),
    ],
)
def test_a_follow_up_takes_what_it_lacks_from_the_question_before(earlier, question, understood):
    assert standalone(question, [Turn(earlier)]) == understood


@pytest.mark.parametrize(
    "question",
    [BELL, "How long does it take to light the lamp?", "What did Ada Lyle write in her letter?", "lamp oil", ""],
)
def test_a_question_that_stands_by_itself_is_left_alone(question):
    assert standalone(question, [Turn(SALES)]) == question


def test_a_person_comes_from_the_last_answer():
    assert "Ada Lyle" in standalone("When did she retire?", [Turn("Who kept the light?", "Ada Lyle\nShe kept it.")])
