"""Answers a question again and again while a job reads the pages that it is about."""

import time
from collections.abc import Callable, Generator, Iterator

from msgspec.structs import replace

from pipelines.search.finder import Finder, Retrieval, SearchRequest
from pipelines.search.results import Answer, AnswerEvent

POLL_S = 0.25
# Coverage is sent at least this often, since a server learns that a listener has gone only between events.
HEARTBEAT_S = 5.0


def followed(
    finder: Finder,
    request: SearchRequest,
    answer: Callable[[Retrieval], Iterator[AnswerEvent]],
    job_runs: Callable[[], bool],
) -> Generator[AnswerEvent, None, None]:
    """Ends when coverage is complete or no job is running, with an answer that has the final coverage."""
    shown: Answer | None = None
    answered_from = None
    while True:
        started, running = time.monotonic(), job_runs()
        counted = finder.coverage(request)
        found = finder.find(request)
        last = found.coverage.complete or not running
        passages = {one.passage for one in found.ranked}
        current = shown and replace(shown, coverage=found.coverage)
        if passages != answered_from:
            for event in answer(found):
                if isinstance(event, Answer):
                    current = event
                elif shown is None:  # A later draft would often be of the answer that stands.
                    yield event
        assert current
        changed = shown is None or (current.answer, current.citations) != (shown.answer, shown.citations)
        yield current if changed or last else found.coverage
        if last:
            return
        shown, answered_from = current, passages
        time.sleep(min(time.monotonic() - started, HEARTBEAT_S))  # Leaves the job its share of the cores.
        sent = time.monotonic()
        while job_runs() and finder.coverage(request) == counted:
            time.sleep(POLL_S)
            if time.monotonic() - sent >= HEARTBEAT_S:
                sent = time.monotonic()
                yield found.coverage
