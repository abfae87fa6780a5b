"""JSON in a request's body."""

import codecs
from typing import Any

import msgspec
from fastapi import Depends, Request

from cluster.errors import UsageError


class Body(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


def json_body(kind: type[msgspec.Struct], example: str = "{...}") -> Any:
    """A dependency that gives the body as this Struct. No body is as good as `{}`."""

    async def decoded(request: Request) -> msgspec.Struct:
        data = (await request.body()).removeprefix(codecs.BOM_UTF8)
        try:
            return msgspec.json.decode(data or b"{}", type=kind, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise UsageError(f"the body should be JSON like {example}: {error}") from None

    return Depends(decoded)
