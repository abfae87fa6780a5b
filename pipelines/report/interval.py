"""A corpus's word accuracy from a random sample of its pages, with a confidence interval.

Most pages are nearly perfect and a few are ruined, so a sample often holds none of those that matter most. A normal
or bootstrap interval then misses the truth. Here each end is a quantile of a Bayesian bootstrap of the sample and one
more page, which is all wrong for the low end and all right for the high one. Where pages are of one length, and
either perfect or ruined, that is the exact interval of Clopper and Pearson.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines.report.words import WordCounts

CONFIDENCE = 0.95
REPLICATES, REPLICATES_AT_ONCE = 2000, 250


class Estimate(NamedTuple):
    accuracy: float
    low: float
    high: float


def estimate(checked: Sequence[WordCounts], skipped: Sequence[int], population: int, usual_words: int) -> Estimate:
    """`skipped` has the words of each sampled page that nobody checked. Only the high end takes them for right.

    `population` counts all pages. `usual_words` is the length of the page that is added.
    """
    worst = [*checked, *(WordCounts(0, words) for words in skipped)]
    best = [*checked, *(WordCounts(words, 0) for words in skipped)]
    accuracy = sum(page.right for page in worst) / sum(page.total for page in worst)
    tail = (1 - CONFIDENCE) / 2
    low = _quantile(worst, WordCounts(0, usual_words), population, tail)
    high = _quantile(best, WordCounts(usual_words, 0), population, 1 - tail)
    return Estimate(accuracy, min(low, accuracy), max(high, accuracy))


def _quantile(sample: Sequence[WordCounts], added: WordCounts, population: int, share: float) -> float:
    """Only the pages outside the sample are drawn, so the interval closes as the sample nears the whole corpus."""
    pages = np.array([*sample, added], float)
    known, unseen = pages[:-1].sum(axis=0), max(0, population - len(sample))
    random = np.random.default_rng(0)  # The same pages always give the same report.
    accuracies = []
    for _ in range(REPLICATES // REPLICATES_AT_ONCE):
        weights = random.dirichlet(np.ones(len(pages)), REPLICATES_AT_ONCE)
        right, wrong = (known + random.multinomial(unseen, weights) @ pages).T
        accuracies.append(right / (right + wrong))
    return float(np.quantile(accuracies, share))
