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


CHANGED = "the file changed during the job; run again to read it as it is now"
