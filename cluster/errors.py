"""Errors that a person can act on. The command line prints their message and nothing else."""


class PeciaError(Exception):
    """The message names the cause and, where there is one, the cure."""

    exit_status = 1


class UsageError(PeciaError):
    """A wrong call or wrong settings."""

    exit_status = 2


class NotFoundError(UsageError):
    """No such corpus, job, document or page."""


class ConflictError(UsageError):
    """The call is well formed, but does not suit the state that things are in."""


class ForbiddenError(UsageError):
    """The caller may not do this."""


class TooLargeError(UsageError):
    """Past a stated limit."""


class BusyError(PeciaError):
    """The same call may succeed later."""

    def __init__(self, message: str, retry_after_s: int = 1) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s

    def __reduce__(self) -> tuple[type["BusyError"], tuple[str, int]]:
        return type(self), (str(self), self.retry_after_s)


def last_line(error: object) -> str:
    """Of an error or a log that may hold a traceback, which names the cause at its end."""
    return str(error).strip().rpartition("\n")[2]
