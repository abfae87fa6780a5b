"""Completes FastAPI's description of the routes with what it cannot see."""

from typing import Any

from fastapi import FastAPI

from serve_apps.api.replies import json_content
from serve_apps.api.schemas import Refusal


def describe(api: FastAPI) -> dict[str, Any]:
    document = api.openapi()  # FastAPI keeps it, so all of this may be done to it again.
    schemas = document.setdefault("components", {}).setdefault("schemas", {})
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        responses = operation["responses"]
        responses.pop("422", None)  # A wrong request gets 400 here.
        responses["default"] = {"description": "A refusal or a fault.", "content": json_content(Refusal)}
        for message in (operation.get("requestBody", {}), *responses.values()):
            for content in message.get("content", {}).values():
                schemas.update(content.get("schema", {}).pop("$defs", {}))
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    return document
