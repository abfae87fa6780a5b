"""Who goes first where cores are short: questions, then reading, then embedding."""

import os

READING = 10
EMBEDDING = 15  # A page can be found by keyword without its vectors.


def yield_to_others(niceness: int) -> None:
    """On Linux, for this thread and those that it starts. Calling it again changes nothing."""
    os.setpriority(os.PRIO_PROCESS, 0, max(os.getpriority(os.PRIO_PROCESS, 0), niceness))
