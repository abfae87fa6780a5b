"""The report's charts, as SVG. Their colours are in report.css."""

import math
from collections.abc import Iterator, Mapping, Sequence

from cluster.settings import Lane
from pipelines.report.accuracy import Check
from pipelines.report.census import CONFIDENCE_BINS, Outcomes
from pipelines.report.labels import LANES, OUTCOMES
from pipelines.report.markup import Markup, tag

WIDTH, HEIGHT = 440, 250
LEFT, RIGHT, TOP, BOTTOM = 58, WIDTH - 18, 26, HEIGHT - 40  # Of the plot, within its labels.
STEPS = 4
PERCENTS = [f"{100 * step // STEPS}%" for step in range(STEPS + 1)]


def outcome_bar(outcomes: Outcomes) -> Markup:
    parts, left = [], 0.0
    for state, label in OUTCOMES.items():
        if pages := outcomes[state]:
            width, title = 100 * pages / outcomes.total(), tag("title", f"{label}: {pages:,}")
            parts.append(tag(f"rect.{state}", title, x=f"{left:.2f}%", width=f"{width:.2f}%", height="100%"))
            left += width
    return tag("svg.bar", *parts, aria_hidden="true")


def swatch(kind: str, label: str) -> Markup:
    return tag("span.key", tag(f"span.swatch.{kind}"), label)


def confidence_histogram(lanes: Mapping[Lane | None, Sequence[int]]) -> Markup:
    """Stacked by lane."""
    totals = [sum(pages) for pages in zip(*lanes.values(), strict=True)]
    step = _round_step(max(totals) / STEPS)
    width, marks = (RIGHT - LEFT) / CONFIDENCE_BINS, []
    for n in range(CONFIDENCE_BINS):
        top = float(BOTTOM)
        for lane in (lane for lane in LANES if lane in lanes and lanes[lane][n]):
            height = max(1, (BOTTOM - TOP) * lanes[lane][n] / (step * STEPS))  # One page in a million still shows.
            top -= height
            place = {"x": f"{LEFT + n * width + 1:.1f}", "y": f"{top:.1f}", "height": f"{height:.1f}"}
            title = tag("title", f"{LANES[lane]}: {lanes[lane][n]:,}")
            marks.append(tag(f"rect.{lane}", title, width=f"{width - 2:.1f}", **place))
    return _chart("Pages", [f"{step * n:,}" for n in range(STEPS + 1)], marks)


def accuracy_scatter(pages: Sequence[Check]) -> Markup:
    marks = []
    for one in pages:
        if one.counts and one.counts.total:
            x = LEFT + (RIGHT - LEFT) * one.confidence
            y = BOTTOM - (BOTTOM - TOP) * one.counts.right / one.counts.total
            title = tag("title", f"{one.document}, page {one.page}")
            marks.append(tag(f"circle.{one.lane}", title, cx=f"{x:.1f}", cy=f"{y:.1f}", r=3.5))
    return _chart("Words right", PERCENTS, marks)


def _round_step(least: float) -> int:
    power = 10 ** max(0, math.floor(math.log10(least)))
    return int(next(power * factor for factor in (1, 2, 3, 4, 5, 10) if power * factor >= least))


def _chart(measure: str, ticks: Sequence[str], marks: Sequence[Markup]) -> Markup:
    frame = {"viewBox": f"0 0 {WIDTH} {HEIGHT}", "role": "img", "aria_label": f"{measure} by confidence"}
    return tag("svg.chart", *_axes(measure, ticks), *marks, **frame)


def _axes(measure: str, ticks: Sequence[str]) -> Iterator[Markup]:
    for step, (across, up) in enumerate(zip(PERCENTS, ticks, strict=True)):
        x, y = LEFT + (RIGHT - LEFT) * step / STEPS, BOTTOM - (BOTTOM - TOP) * step / STEPS
        yield tag("line", x1=LEFT, x2=RIGHT, y1=y, y2=y)
        yield tag("text", up, x=LEFT - 7, y=y + 4, text_anchor="end")
        yield tag("text", across, x=x, y=BOTTOM + 17, text_anchor="middle")
    yield tag("text", measure, x=LEFT, y=TOP - 12)
    yield tag("text", "The machine's confidence", x=(LEFT + RIGHT) / 2, y=HEIGHT - 5, text_anchor="middle")
