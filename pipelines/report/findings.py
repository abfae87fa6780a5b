"""All that a report says, before it is written as a page and as CSV."""

from datetime import datetime
from typing import NamedTuple

from pipelines.report.accuracy import Sample
from pipelines.report.census import Census
from pipelines.report.hours import Hours
from pipelines.report.interval import Estimate


class Findings(NamedTuple):
    corpus: str
    at: datetime
    restricted: bool  # Restricted documents are included.
    census: Census
    sample: Sample
    estimate: Estimate | None
    hours: Hours
