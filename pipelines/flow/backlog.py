"""How many pages wait for each lane. Jobs push that into Serve's controller, where the autoscaling policy reads it."""

import time
from collections import Counter
from typing import NamedTuple

PUSH_EVERY_S = 10  # At least, since a controller that was restarted knows nothing.
EXPIRY_S = 60  # A process that has not pushed for this long is dead, and so is its backlog.


class Backlog(NamedTuple):
    pages: dict[str, int]  # By Serve application.
    claimable_cpus: int  # On the nodes that are up.


# These are the controller's. The policy itself cannot hold them, since Serve copies its module.
_pushed: dict[str, tuple[float, Backlog]] = {}
apps_that_hold_cores: set[str] = set()


def receive(sender: str, backlog: Backlog) -> None:
    now = time.monotonic()
    for other in [other for other, (at, _) in _pushed.items() if now - at > EXPIRY_S or other == sender]:
        del _pushed[other]
    _pushed[sender] = (now, backlog)


def current() -> Backlog:
    """Of all senders together."""
    pages, cpus, now = Counter[str](), 0, time.monotonic()
    for at, backlog in _pushed.values():  # The latest is last.
        if now - at <= EXPIRY_S:
            pages.update(backlog.pages)
            cpus = backlog.claimable_cpus
    return Backlog(pages, cpus)
