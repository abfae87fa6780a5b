import random

import pytest

from pipelines.report.accuracy import Check
from pipelines.report.interval import estimate
from pipelines.report.words import WordCounts, compared
from tests.report_coverage import accuracy, estimates


def skewed_pages(ruined, ruined_words=300):
    """Most are perfect, some have a few slips, and a few have lost most of their words."""
    chance, pages = random.Random(1), []
    for number in range(2000):
        is_ruined = chance.random() < ruined
        words = round((ruined_words if is_ruined else 300) * chance.lognormvariate(0, 0.6))
        share = chance.uniform(0.5, 1) if is_ruined else chance.choice([0, 0, 0, 0.01])
        wrong = round(share * words)
        pages.append(Check("log", "id", number, "ocr", 1, words, WordCounts(words - wrong, wrong)))
    return pages


@pytest.mark.parametrize(("ruined", "ruined_words"), [(0.02, 300), (0.01, 3000), (0.3, 300)])
def test_the_interval_holds_the_truth_of_skewed_pages(ruined, ruined_words):
    pages = skewed_pages(ruined, ruined_words)
    found, truth = list(estimates(pages, 30)), accuracy(pages)
    assert sum(one.low <= truth <= one.high for one in found) >= 95
    assert sum(one.high - one.low for one in found) / len(found) < 0.5


def test_skipping_the_hard_pages_does_not_flatter():
    pages = skewed_pages(0.05)
    found = list(estimates(pages, 60, seeds=30, is_skipped=lambda page: accuracy([page]) < 0.9))
    assert len(found) > 20 and sum(one.low > accuracy(pages) for one in found) <= 1
    assert sum(one.accuracy for one in found) / len(found) < accuracy(pages) + 0.01


@pytest.mark.parametrize(("ruined", "low", "high"), [(0, 0.9638, 1), (10, 0.8238, 0.9510)])
def test_pages_that_are_perfect_or_ruined_get_the_interval_of_clopper_and_pearson(ruined, low, high):
    pages = [WordCounts(200, 0)] * (100 - ruined) + [WordCounts(0, 200)] * ruined
    assert estimate(pages, [], 10**7, 200) == pytest.approx((1 - ruined / 100, low, high), abs=0.005)


def test_accuracy_is_of_words_and_is_exact_once_every_page_is_checked():
    assert estimate([WordCounts(90, 0), WordCounts(0, 10), WordCounts(0, 0)], [], 3, 80) == (0.9, 0.9, 0.9)


@pytest.mark.parametrize(
    ("truth", "reading", "counts"),
    [
        ("The fog-bell rang.", "the fog bell, rang", (4, 0)),
        ("the light-\nhouse", "the lighthouse", (2, 0)),
        ("the fog bell rang", "the bcll rang", (2, 2)),
        ("the bell rang", "the bell bell rang", (3, 1)),
        ("the fog bell", "", (0, 3)),
        ("", "words on a blank page", (0, 5)),
        ("灯台の鐘が鳴った。", "灯合の鐘が鳴った", (7, 1)),
        ("ระฆังดัง", "ระฆงดัง", (5, 1)),
        ("धर्म की किताब", "धर्म की कताब", (2, 1)),
    ],
)
def test_words_are_right_or_wrong_in_any_script(truth, reading, counts):
    assert compared(truth, reading) == counts
