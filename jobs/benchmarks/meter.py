"""Which of a cluster's processes use the cores and the memory."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import psutil

# The first pattern that a command line matches gives its role.
ROLES = {
    "parsing and rendering": r"^ray::(IDLE|inspect|survey|render)",
    "question replica": r"ServeReplica:pecia-questions",
    "lanes": r"ServeReplica",
    "indexers": r"^ray::IndexerActor",
    "writer": r"^ray::CorpusWriterActor",
    "survey": r"^ray::MapBatches",
    "driver and dispatcher": r"^ray::(Scheduler|_dispatch)|multiprocessing.spawn",
    "Serve's controller and proxy": r"^ray::(ServeController|ProxyActor)",
    "the rest of Ray": "",
}


class Meter:
    """Counts from when it is made. Call `look` now and then, since a process that has ended tells nothing."""

    def __init__(self, root: psutil.Process) -> None:
        self._root = root
        self._seen: dict[int, tuple[str, float]] = {}
        self._before = self.look()

    def look(self) -> Counter[str]:
        for role, process in _processes(self._root):
            with suppress(psutil.NoSuchProcess):
                self._seen[process.pid] = role, sum(process.cpu_times()[:2])
        milliseconds = Counter[str]()
        for role, seconds in self._seen.values():
            milliseconds[role] += round(1000 * seconds)
        return milliseconds

    def cpu_ms_per(self, pages: int) -> dict[str, float]:
        return {role: spent / pages for role, spent in (self.look() - self._before).most_common()}


def memory_kb(root: psutil.Process) -> Counter[str]:
    """Proportional set size, by role."""
    sizes = Counter[str]()
    for role, process in _processes(root):
        with suppress(psutil.NoSuchProcess):
            sizes[role] += process.memory_full_info().pss // 1000
    return sizes


def _processes(root: psutil.Process) -> Iterator[tuple[str, psutil.Process]]:
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            if line := " ".join(process.cmdline()):
                yield next(role for role, pattern in ROLES.items() if re.search(pattern, line)), process
