"""Serves the web page's files. They hold no data, so they need no key."""

import hashlib
from pathlib import Path

from fastapi import APIRouter, Request, Response

from cluster.errors import NotFoundError

STATIC = Path(__file__).parent / "static"

_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    # With Trusted Types required and no policy allowed, the browser refuses to parse any string as markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-cache",  # Modules of two versions must never meet.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# A request only ever picks from this, so it cannot name a path of its own.
_FILES = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.suffix in _MEDIA_TYPES}

router = APIRouter(include_in_schema=False)


@router.get("/")
def page(request: Request) -> Response:
    return static_file("index.html", request)


@router.get("/static/{file:path}")
def static_file(file: str, request: Request) -> Response:
    if file not in _FILES:
        raise NotFoundError("the web page has no such file")
    content = _FILES[file].read_bytes()
    headers = _HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()[:16]}"'}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=_MEDIA_TYPES[_FILES[file].suffix], headers=headers)
