"""Who goes first where cores are short: questions, then parsing, then OCR, then embedding."""

import os

ANSWERING = 4  # Behind the threads that take requests, so that a refusal stays quick under load.
PARSING = 6  # A text layer makes a page searchable for a hundredth of what OCR takes.
OCR = 10
EMBEDDING = 15  # A page can be found by keyword without its vectors.


def yield_to_others(niceness: int) -> None:
    """On Linux, for this thread and those that it starts. Calling it again changes nothing."""
    os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), niceness))
