"""What Pecia makes of a typeset page, beside its truth."""

import re
from collections import Counter
from contextlib import closing
from statistics import mean
from typing import NamedTuple

from cluster.settings import ReadingSettings
from jobs.evaluation.scores import score
from pipelines.documents.pdf import PdfDocument
from pipelines.layout.markdown import to_markdown
from pipelines.pages.survey import survey_page

SETTINGS = ReadingSettings(quality="balanced", languages=(), low_confidence=0.85, max_pixels=16_000_000)
POOR = 0.8


class PageScore(NamedTuple):
    name: str
    tables: float | None  # None if the page has none.
    headings: float
    flagged: bool


def score_page(path):
    with closing(PdfDocument(path)) as document:
        content = survey_page(document, 1, SETTINGS).content
    truth, reading = path.with_suffix(".md").read_text("utf-8"), to_markdown(content.blocks)
    wanted, found = _headings(truth), _headings(reading)
    headings = 2 * (wanted & found).total() / (wanted.total() + found.total())
    flagged = content.confidence < SETTINGS.low_confidence and bool(content.doubts)
    return PageScore(path.stem, score(truth, reading).tables, headings, flagged)


def summary(scores):
    tabled = [page for page in scores if page.tables is not None]
    poor = [page for page in tabled if page.tables < POOR]
    return {
        "pages": len(scores),
        "tables": round(mean(page.tables for page in tabled), 3),
        "headings": round(mean(page.headings for page in scores), 3),
        "poor": len(poor),
        "poor and flagged": sum(page.flagged for page in poor),
        "flagged": sum(page.flagged for page in scores),
    }


def _headings(markdown):
    return Counter(re.sub(r"\W", "", title.lower()) for title in re.findall(r"(?m)^#+ (.*)", markdown))
