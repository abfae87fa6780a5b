"""The key of an OpenAI-compatible server. Settings name only its variable, so that it is never stored."""

import os

from cluster.errors import UsageError


def endpoint_key(variable: str | None, setting: str, where: str = "") -> str | None:
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UsageError(f"{setting} is {variable}, which is not set {where}".rstrip())
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"the key in {variable} holds characters that cannot be sent in a header")
    return key
