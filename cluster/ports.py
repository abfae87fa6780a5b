"""Choosing ports before Ray starts, so that a taken one is a clear error and not a crash."""

import errno
import socket
from ipaddress import ip_address

from cluster.errors import UsageError

LOOPBACK = "127.0.0.1"


def choose_port(asked: int | None, usual: int, option: str, host: str = LOOPBACK) -> int:
    """The port asked for, which must be free. If none was, the usual one, or else any."""
    try:
        return _bind(host, asked or usual)
    except OSError as error:
        if isinstance(error, socket.gaierror) or error.errno == errno.EADDRNOTAVAIL:
            raise UsageError(f"cannot listen on {host}, which is not an address of this machine") from None
        if asked:
            raise UsageError(f"cannot use port {asked}: {error.strerror}; choose another with {option}") from None
        return _bind(host, 0)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _bind(host: str, port: int) -> int:
    with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as server:
        return int(server.getsockname()[1])
