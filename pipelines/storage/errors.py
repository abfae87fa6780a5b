"""How a corpus can fail."""

from cluster.errors import PeciaError


class StoreError(PeciaError):
    """The corpus cannot be read or written."""


class DamagedError(StoreError):
    """The journal is not as it was written."""

    def __init__(self, message: str, key: str = "", problem: str = "") -> None:
        super().__init__(message)
        self.key, self.problem = key, problem


class OutageError(StoreError):
    """The object store has not answered for as long as the caller would wait."""


class OutdatedError(StoreError):
    """What was asked for is not there. Either the document's state has moved on, or a file was lost."""


def occupied(location: str) -> StoreError:
    return StoreError(f"another job is writing to {location}; wait for it to end, or stop it")
