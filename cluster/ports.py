"""Choosing ports before Ray starts, so that a taken one is a clear error and not a crash."""

import socket

from cluster.errors import UsageError

LOOPBACK = "127.0.0.1"


def choose_port(asked: int | None, usual: int, option: str) -> int:
    """The port asked for, which must be free. If none was, the usual one, or else any."""
    try:
        return _bind(asked or usual)
    except OSError as error:
        if asked:
            raise UsageError(f"cannot use port {asked}: {error.strerror}; choose another with {option}") from None
        return _bind(0)


def _bind(port: int) -> int:
    with socket.create_server((LOOPBACK, port)) as server:
        return int(server.getsockname()[1])
