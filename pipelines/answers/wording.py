"""An answer's sources and coverage in words, for the terminal and for chat clients."""

from itertools import groupby

from pipelines.layout.markdown import escape_line
from pipelines.search.results import Answer, Citation, Hit
from pipelines.store.coverage import Coverage


def as_message(answer: Answer) -> str:
    """In Markdown, which chat clients render. So the pages' text is escaped, and can show no image or link."""
    if answer.answer is None:
        return escape_line(" ".join(filter(None, (f"Not found in {extent(answer.coverage)}.", answer.note))))
    lead = answer.answer if answer.kind == "written" else answer.lead
    parts = [escape_line(line) for line in (*(lead or "").splitlines(), answer.note or "") if line.strip()]
    for source, citations in groupby(answer.citations, key=place):
        quotes = [" ".join(citation.quote.replace("\t", " | ").split()) for citation in citations]
        parts.append("\n>\n".join(f"> {escape_line(line)}" for line in (*quotes, f"— {' '.join(source.split())}")))
    return "\n\n".join([*parts, f"Searched {extent(answer.coverage)}."])


def place(found: Hit | Citation) -> str:
    described = ", ".join(filter(None, (found.identifier, found.title)))
    name = f"{found.document} ({described})" if described else found.document
    return f"{name}, page {found.page}" + ", read with low confidence" * found.low_confidence


def extent(coverage: Coverage) -> str:
    pages = f"{coverage.pages_searched:,} of {coverage.pages_total:,} page{'s' * (coverage.pages_total != 1)}"
    notes = [
        f"{number:,} {words}"
        for number, words in (
            (coverage.pages_provisional, "provisional"),
            (coverage.pages_failed, "failed"),
            (coverage.documents_unopened - coverage.documents_failed, "of the files not opened yet"),
            (coverage.documents_failed, "of the files would not open"),
        )
        if number
    ]
    unread = coverage.pages_searched + coverage.pages_failed < coverage.pages_total
    return (f"the {pages} read so far" if unread else pages) + (f" ({', '.join(notes)})" if notes else "")
