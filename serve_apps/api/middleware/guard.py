"""What every request passes through, whatever its route: checks on where it is from, and the audit log."""

import re

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cluster.errors import ForbiddenError, UsageError
from cluster.ports import is_loopback
from serve_apps.api.middleware.audit import Audit, Visit
from serve_apps.api.middleware.body_limits import LimitedBody
from serve_apps.api.middleware.cross_origin import IIIF_PATH, allow, preflight, viewer_origin
from serve_apps.api.middleware.errors import refused

LOGGED_CHARACTERS = 500
# A route may set any of these otherwise.
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_CORPUS = re.compile(r"/v1/corpora/([^/]{1,255})/")
_HOST = re.compile(r"(?:\[(.*)\]|([^:]*))(?::[0-9]+)?")


class Guard:
    def __init__(self, app: ASGIApp, audit: Audit, needs_key: bool) -> None:
        self._app, self._audit, self._needs_key = app, audit, needs_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, named = Request(scope), _CORPUS.match(scope["path"])
        visit = request.state.visit = Visit(named[1] if named else None)
        body = request.state.body = LimitedBody(scope, receive)
        origins = request.app.state.service.backend.settings.serve.iiif.origins
        viewer = request.state.viewer_origin = viewer_origin(request, origins)
        status = None

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                if IIIF_PATH.match(scope["path"]):
                    headers.add_vary_header("Origin")
                if viewer:
                    allow(headers, viewer)
                self._conclude(request, visit, status)
                if visit.writes and status < 400:
                    await run_in_threadpool(self._audit.flush)
            await send(message)

        app = self._app
        if error := self._objection(request):
            app = refused(error)
        elif viewer and request.method == "OPTIONS":
            app = preflight()
        try:
            await app(scope, body, reply)
        finally:
            if status is None:
                self._conclude(request, visit, 500)
            else:
                self._log(request, visit, status)  # What a route noted while its reply was on its way.

    def _objection(self, request: Request) -> UsageError | None:
        headers, host = request.headers, request.headers.get("host", "").lower()
        # A web page could otherwise reach this port by pointing a host name of its own at loopback.
        if not (self._needs_key or ((name := _HOST.fullmatch(host)) and is_loopback(name[1] or name[2] or ""))):
            return UsageError("a service without keys answers only under the names 127.0.0.1 and localhost")
        if request.state.viewer_origin:
            return None
        if site := headers.get("sec-fetch-site"):
            follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
            own = site in ("same-origin", "none") or (follows_link and not request.scope["path"].startswith("/v1/"))
        else:  # Browsers send that header only over HTTPS and to loopback.
            own = "origin" not in headers or headers["origin"].lower().partition("://")[2] == host
        return None if own else ForbiddenError("a page of another site may not use this service")

    def _conclude(self, request: Request, visit: Visit, status: int) -> None:
        if not visit.deeds and (visit.writes or status >= 400) and not request.scope["path"].startswith("/v1/health/"):
            visit.note("write" if status < 400 else "refused" if status < 500 else "failed")
        self._log(request, visit, status)

    def _log(self, request: Request, visit: Visit, status: int) -> None:
        facts = {
            "by": visit.by,
            "address": request.client.host if request.client else None,
            "request": f"{request.method} {request.scope['path']}"[:LOGGED_CHARACTERS],  # Never the query.
            "status": status,
        }
        while visit.deeds:
            self._audit.add(visit.corpus, visit.deeds.pop(0) | facts)
