"""Why a source's bytes cannot be had."""

import errno

from cluster.errors import PeciaError

# What a mount gives when its server or device has gone.
AWAY_ERRNOS = frozenset(
    {
        errno.EIO,
        errno.ESTALE,
        errno.ENOTCONN,
        errno.ENODEV,
        errno.ENXIO,
        errno.ETIMEDOUT,
        errno.EHOSTDOWN,
        errno.EHOSTUNREACH,
        errno.ENETDOWN,
        errno.ENETUNREACH,
        errno.ECONNABORTED,
        errno.ECONNRESET,
        errno.ECONNREFUSED,
    }
)


class SourceUnavailableError(Exception):
    """The file is gone, closed to Pecia, or no longer the one that was listed. The next run tries it again."""

    code = "source_unavailable"


class SourceTooLargeError(SourceUnavailableError):
    """It is left unhashed, so it has no document."""

    code = "too_large"


class SourcesAwayError(PeciaError):
    """The mount or store that holds a source is away. That is no fault of a file's, so its pages wait."""

    def __init__(self, message: str, root: str | None = None) -> None:
        super().__init__(message)
        self.root = root  # The folder or prefix that could not be reached.
        self.node_id: str | None = None  # Of the Ray node that tried, as is the next.
        self.host: str | None = None


class SourcesRefusedError(SourcesAwayError):
    """The store answers, and refuses this machine all of a source's folder. Waiting would not help."""


CHANGED = "the file changed during the job; run again to read it as it is now"
