"""How often the report's interval holds the true accuracy, on pages whose truth is known.

    python -m tests.report_coverage CORPUS

The corpus's sources are single pages, each with its true text beside it as NAME.md.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from bs4 import BeautifulSoup

from pipelines.corpus import Corpus
from pipelines.model.source import Inspection
from pipelines.report.accuracy import PageLengths, Sample, accuracy_of, checked_sample
from pipelines.review.corrections import Edit, correction_entry
from pipelines.review.sample import Draw, sampled_pages
from pipelines.storage.storage import Storage
from pipelines.store.state import DocumentState, PageState
from pipelines.store.writer import Writer


def accuracy(pages):
    return sum(page.counts.right for page in pages) / sum(page.counts.total for page in pages)


def estimates(pages, size, seeds=100, is_skipped=lambda page: False):
    """From a corpus of these checks, for each seed whose sample gives one."""
    document = DocumentState(Inspection("corpus", 0), [PageState(status="read")] * len(pages))
    lengths = PageLengths()
    for page in pages:
        lengths.add(page.words)
    for seed in range(seeds):
        draw = Draw(size, seed, "test")
        drawn = (pages[one.page - 1] for one in sampled_pages([document], draw))
        checks = [page._replace(counts=None) if is_skipped(page) else page for page in drawn]
        if estimate := accuracy_of(Sample([draw], checks, len(pages)), lengths):
            yield estimate


def true_checks(folder):
    """Corrects every page to its truth, and gives what the report then makes of each."""
    corpus = Corpus(folder)
    documents = corpus.catalogue_view.current_documents()
    with Writer(Storage(folder)) as writer:
        for document in documents:
            markup = Path(next(iter(document.sources))).with_suffix(".md").read_text("utf-8")
            edit = Edit(text=BeautifulSoup(markup, "html.parser").get_text(" "), box=(0, 0, 1, 1))
            writer.commit([correction_entry(corpus, document.doc_id, 1, document.pages[0].reading, [edit], "truth")])
    Draw(len(documents), 0, "truth").save(Storage(folder))
    return checked_sample(corpus.catalogue_view, corpus.contents).pages


def mixes(pages, size=10_000):
    def mixed(*parts):
        choices = random.Random(0).choices
        return [page for group, share in parts for page in choices(group, k=round(share * size))]

    digital, scans = ([page for page in pages if (page.lane == "text") == kind] for kind in (True, False))
    good = [page for page in pages if accuracy([page]) >= 0.98]
    ruined = [page for page in pages if accuracy([page]) < 0.7]
    longest = sorted(pages, key=lambda page: page.counts.total)[-4:]
    return {
        "All, repeated": mixed((pages, 1)),
        "Text layers": mixed((digital, 1)),
        "Read by OCR": mixed((scans, 1)),
        "Good pages": mixed((good, 1)),
        "Good, with 2% ruined": mixed((good, 0.98), (ruined, 0.02)),
        "Good, with 1% of the longest": mixed((good, 0.99), (longest, 0.01)),
    }


def print_row(name, pages, sizes, **options):
    truth, cells = accuracy(pages), []
    for size in sizes:
        found = list(estimates(pages, size, **options))
        held = sum(one.low <= truth <= one.high for one in found)
        width = 100 * median(one.high - one.low for one in found) if found else 0
        cells.append(f"{size} pages: {held} of {len(found)}, {width:.1f} points")
    print(name, f"{truth:.1%}", *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        real = true_checks(shutil.copytree(sys.argv[1], Path(scratch, "corpus")))
    print_row(f"The {len(real)} pages", real, (20, 40, 60))
    for name, mix in mixes(real).items():
        print_row(name, mix, (30, 100, 200, 400))
    print_row(
        "All, skipping the ruined", mixes(real)["All, repeated"], (100,), is_skipped=lambda page: accuracy([page]) < 0.7
    )
