"""The report's names for things, and how it writes and orders them."""

import math
from collections.abc import Mapping

import pycld2
from natsort import natsorted, ns

from cluster.settings import Lane
from pipelines.report.census import Outcomes
from pipelines.review.strips import State

OUTCOMES: dict[State, str] = {
    "read": "Read",
    "corrected": "Checked",
    "low": "Low confidence",
    "blank": "Blank",
    "failed": "Failed",
    "provisional": "Provisional",
    "waiting": "Waiting",
}
LANES: dict[Lane | None, str] = {
    "text": "Text layer",
    "ocr": "OCR",
    "standard": "Standard model",
    "dense": "Dense model",
    None: "None yet",
}
_LANGUAGES = {code: name.replace("_", " ").title() for name, code in pycld2.LANGUAGES}

Breakdown = list[tuple[str | None, Outcomes]]


def language_name(code: str | None) -> str:
    if code is None:
        return "No text, or not known"
    return f"{_LANGUAGES[code]} ({code})" if code in _LANGUAGES else code


def percent(share: float, *, round_up: bool = False) -> str:
    """Rounded down, so that nothing short of all is shown as 100%."""
    tenths = round(1000 * share, 6)
    return f"{(math.ceil(tenths) if round_up else math.floor(tenths)) / 10:.1f}%"


def by_lane(lanes: Mapping[Lane | None, Outcomes]) -> Breakdown:
    return [(lane, lanes[lane]) for lane in LANES if lane in lanes]


def by_size(languages: Mapping[str | None, Outcomes]) -> Breakdown:
    return sorted(languages.items(), key=lambda pair: (pair[0] is None, -pair[1].total(), pair[0]))


def by_name(boxes: Mapping[str, Outcomes]) -> Breakdown:
    return [(name, boxes[name]) for name in natsorted(boxes, alg=ns.IGNORECASE)]
