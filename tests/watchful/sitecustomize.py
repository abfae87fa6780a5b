"""On PYTHONPATH, this stops every Python process from reaching another host, and records each attempt."""

import os
import sys

LOCAL = ("127.", "::1", "localhost", "0.0.0.0")


def _watch(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host and not host.startswith(LOCAL) and host != os.uname().nodename:
        with open(os.environ["OUTBOUND_LOG"], "a") as log:
            print(host, sys.argv, file=log)
        raise PermissionError(f"the test forbids reaching {host}")


sys.addaudithook(_watch)
