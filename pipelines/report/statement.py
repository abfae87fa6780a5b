"""The estimate of word accuracy in plain words, with all that a reader needs to weigh it."""

from collections.abc import Iterator

from pipelines.report.accuracy import LEAST_PAGES
from pipelines.report.findings import Findings
from pipelines.report.interval import CONFIDENCE, Estimate
from pipelines.report.labels import percent

METHOD = (
    "Each checked page is compared with what the machine had read. A word is wrong if it was misread, left out, added "
    "or out of order, and every word of a failed page is wrong. Case and punctuation do not count, and in scripts "
    "without spaces each character is a word. The interval allows for ruined pages that the sample missed, but not "
    "for errors that a checker missed."
)


def interval_of(estimate: Estimate) -> str:
    return f"{percent(estimate.low)} to {percent(estimate.high, round_up=True)}"


def headline(findings: Findings) -> str:
    sample, estimate = findings.sample, findings.estimate
    if estimate:
        return (
            f"The machine read an estimated {percent(estimate.accuracy)} of the words correctly "
            f"({CONFIDENCE:.0%} confidence interval: {interval_of(estimate)})."
        )
    if not sample.draws:
        cause = "no random sample has been drawn. Draw one in the web page's Review view, and check its pages"
    elif not sample.pages:
        cause = "no page is finished yet"
    elif sample.is_enough:
        cause = "the checked pages have no words"
    elif len(sample.pages) < min(LEAST_PAGES, sample.population):
        cause = f"that takes a sample of at least {LEAST_PAGES} pages, and this one has {len(sample.pages)}"
    else:
        needed = min(LEAST_PAGES, sample.population)
        cause = f"that takes the random sample's first {needed} pages, and they have not all been checked"
    return f"Word accuracy is not known: {cause}."


def basis(findings: Findings) -> Iterator[str]:
    sample, corrected = findings.sample, findings.census.outcomes["corrected"]
    if sample.draws:
        draw, checked = sample.draws[-1], sum(page.counts is not None for page in sample.pages)
        yield (
            f"The sample is {len(sample.pages):,} of the {sample.population:,} finished pages, drawn at random on "
            f"{draw.at:%Y-%m-%d} with seed {draw.seed}. Checked so far: {checked:,}."
        )
    if findings.estimate:
        yield (
            "The figure is of the machine's reading, before any correction. Pages that people have checked "
            f"({corrected:,} in all) are delivered as corrected, but those outside the sample have no part in it."
        )


def cautions(findings: Findings) -> Iterator[str]:
    sample, census = findings.sample, findings.census
    if not findings.estimate:
        return
    if len(sample.counted) < len(sample.pages):
        yield (
            f"The sample is not finished, so only its first {len(sample.counted):,} pages count. "
            "Checking the rest narrows the interval."
        )
    if sample.skipped:
        yield (
            f"Pages that count but were skipped, or have joined the corpus since: {sample.skipped:,}. "
            "Until they are checked, the estimate takes all their words for wrong."
        )
    if census.pages_reread:
        yield (
            f"Pages read again since checking began: {census.pages_reread:,}. No checked page is read again, so the "
            "figure is of the earlier readings. A sample with another seed would measure the present ones."
        )
    if others := sorted({draw.seed for draw in sample.draws} - {sample.draws[-1].seed}):
        yield f"Samples were drawn before with other seeds: {', '.join(map(str, others))}."
    if (unfinished := census.outcomes.total() - sample.population) > 0:
        yield f"Pages that are still to be read, and that the figure does not cover: {unfinished:,}."
    if census.files_unread:
        yield f"Files that are missing or have not been opened, and that it does not cover: {census.files_unread:,}."
