"""`pecia eval --corpus`: the pages that people have checked in a corpus, as ground truth."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from cluster.errors import UsageError
from cluster.settings import Settings
from jobs.evaluation.evaluate import Evaluation, FileScore, evaluation_of
from jobs.evaluation.scores import score
from pipelines.layout.markdown import to_markdown
from pipelines.model.reading import Reading
from pipelines.pages.results import BLANK
from pipelines.sources.files import DiscoveredSource
from pipelines.storage.header import write_header
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, Listed, Opened, read_entry
from pipelines.store.follower import Follower
from pipelines.store.known_sources import found_again
from pipelines.store.state import DocumentState
from pipelines.store.writer import Writer


class CheckedDocument(NamedTuple):
    document: DocumentState
    found: DiscoveredSource
    truths: dict[int, str]  # Markdown, by page.


def checked_documents(view: CatalogueView, say: Callable[[str], object]) -> list[CheckedDocument]:
    """One whose file has moved is named and left out."""
    contents, checked = Contents(view.storage), []
    for listed in view.current_documents():
        if any(page.corrected for page in listed.pages):
            try:
                checked.append(view.with_document(listed.doc_id, partial(_checked, contents)))
            except UsageError:
                say(f"Left out, since its file has moved or changed: {listed.title}")
    if not any(checked):
        raise UsageError("this corpus has no checked page with its source file; check some in the web page's Review")
    return [one for one in checked if one]


def pass_over_the_rest(scratch: Storage, checked: Sequence[CheckedDocument], settings: Settings) -> None:
    """Enters every other page as blank, so that a job does not read a whole book for the sake of one page."""
    write_header(scratch, settings.search.embedder)
    with Writer(scratch) as writer:
        for document, found, truths in checked:
            opened = Opened(found.source.key, replace(document.inspection, attached=()))
            others = (page for page in range(1, len(document.pages) + 1) if page not in truths)
            blanks = (read_entry(document.doc_id, Reading(page, "text", BLANK), replaces=0) for page in others)
            writer.commit([Entry(Listed(found.source)), Entry(opened), *blanks])


def evaluate_checked(scratch: Storage, checked: Sequence[CheckedDocument]) -> Evaluation:
    """Each page is scored by itself."""
    documents, contents, scores = Follower(scratch).catalogue.documents, Contents(scratch), []
    for document, _, truths in checked:
        for page, truth in truths.items():
            read = documents[document.doc_id]
            readings = contents.readings(read, [page]) if read.pages[page - 1].reading else []
            markdown = "".join(to_markdown(one.content.blocks) for one in readings)
            scores.append(FileScore(document.title, score(truth, markdown), Counter(x.lane for x in readings), page))
    return evaluation_of(scores)


def _checked(contents: Contents, document: DocumentState) -> CheckedDocument:
    pages = [number for number, page in enumerate(document.pages, 1) if page.corrected]
    truths = {one.page: to_markdown(one.content.blocks) for one in contents.readings(document, pages)}
    return CheckedDocument(document, found_again(document, contents.storage), truths)
