"""How a route says what it takes and gives. Every JSON body is a msgspec Struct, and msgspec writes its schema."""

from typing import Any

import msgspec
from fastapi import FastAPI

BINARY: dict[str, Any] = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_REFERENCE = "#/components/schemas/{name}"

_bodies: list[type[msgspec.Struct]] = []  # Of all routes.


def gives(
    body: type[msgspec.Struct] | None = None, status: int | str = 200, *, media: str | None = None
) -> dict[int | str, Any]:
    """For a route's `responses`. `media` is the type of a reply that is not JSON, such as text/event-stream."""
    content = _json(body) if body else {}
    if media:
        content[media] = {}
    return {status: {"content": content}}


def takes(body: type[msgspec.Struct] | dict[str, Any], required: bool = True) -> dict[str, Any]:
    """For a route's `openapi_extra`. A body that is not JSON is given by its media types."""
    return {"requestBody": {"required": required, "content": body if isinstance(body, dict) else _json(body)}}


def describe(api: FastAPI) -> dict[str, Any]:
    _, schemas = msgspec.json.schema_components(_bodies, ref_template=_REFERENCE)
    return api.openapi() | {"components": {"schemas": schemas}}


def _json(body: type[msgspec.Struct]) -> dict[str, Any]:
    _bodies.append(body)
    return {"application/json": {"schema": {"$ref": _REFERENCE.format(name=body.__name__)}}}
