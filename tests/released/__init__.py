"""Corpora as released versions stored them. Never write these files again with newer code.

format-1 was written by `pecia serve` at commit 1ba1b7a, from `examples/archive.py` and `ledgers/coal.pdf`:

    report-1911.pdf   sealed, with a correction on page 1
    keepers-log.pdf   sealed, a scan read by OCR
    bylaws.pdf        removed
    coal.pdf          unsealed: two pages in the journal, and two scans that wait for `standard` in a paused job
"""

import shutil
from pathlib import Path

FORMAT_1 = Path(__file__).parent / "format-1"
PAUSED_JOB = "20261229-120358-95e9a1e3"
_ROOT = "/srv/skerrow/root"


def copy_of_format_1(corpus, root):
    """Its paused job is pointed to a copy of its sources under `root`."""
    shutil.copytree(FORMAT_1 / "corpus", corpus)
    shutil.copytree(FORMAT_1 / "ledgers", root / "ledgers")
    record = corpus / "jobs" / f"{PAUSED_JOB}.json"
    record.write_text(record.read_text().replace(_ROOT, str(root)))
    return corpus
