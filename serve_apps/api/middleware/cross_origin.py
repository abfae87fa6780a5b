"""Lets viewers on the sites that the operator named read IIIF, and nothing else."""

import re
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response

EVERY_ORIGIN = "*"
IIIF_PATH = re.compile(r"/v1/corpora/[^/]+/iiif/")
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET",
    "Access-Control-Allow-Headers": "Accept, Authorization",
    "Access-Control-Max-Age": "3600",
}

_ORIGIN = re.compile(r"https?://[^/?#]+")


def viewer_origin(request: Request, origins: Collection[str]) -> str | None:
    """The origin to allow, if the request is for IIIF and comes from another site that is among `origins`."""
    headers = request.headers
    if request.method not in ("GET", "OPTIONS") or not IIIF_PATH.match(request.scope["path"]):
        return None
    # A request for an image has no Origin. A page may hide its Referer, but cannot give that of another site.
    referrer = _ORIGIN.match(headers.get("referer", ""))
    origin = (headers.get("origin") or (referrer[0] if referrer else "")).lower()
    if site := headers.get("sec-fetch-site"):
        is_foreign = site not in ("same-origin", "none")
    else:
        is_foreign = bool(origin) and origin.partition("://")[2] != headers.get("host", "").lower()
    if not is_foreign:
        return None
    if EVERY_ORIGIN in origins:
        return EVERY_ORIGIN
    return origin if origin in origins else None


def preflight() -> Response:
    return Response(status_code=204, headers=PREFLIGHT)


def allow(headers: MutableHeaders, origin: str) -> None:
    """Never with credentials, so that no site reads by a visitor's cookie."""
    headers["Access-Control-Allow-Origin"] = origin
    headers["Cross-Origin-Resource-Policy"] = "cross-origin"
