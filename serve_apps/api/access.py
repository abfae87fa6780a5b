"""Who is calling, and what they may do. Routes reach the backend only through these dependencies."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from cluster.errors import ForbiddenError, NotFoundError
from pipelines.exports.iiif.drawing import ImageCache
from pipelines.storage.storage import Storage
from serve_apps.api.backend import Backend
from serve_apps.api.keys import LOCAL, Key, Keys
from serve_apps.api.middleware.admission import ConcurrencyLimiter, Rate
from serve_apps.api.middleware.audit import Visit
from serve_apps.api.middleware.errors import NoKeyError

if TYPE_CHECKING:
    from pipelines.corpus import Corpus

COOKIE = "pecia_session"
MOST_QUESTIONS_BY_DEFAULT = 8
MOST_FOLLOWED = 32
MOST_LISTENERS = 128
MOST_UPLOADS = 32
MOST_VIEWERS_AT_ONCE = 4
MOST_VIEWERS_IMAGES_QUEUED = 256
PUBLIC = "public"  # In the audit log.


class ApiState:
    """What the requests to one replica share."""

    def __init__(self, backend: Backend, keys: Keys) -> None:
        serve = backend.settings.serve
        at_once = serve.questions_at_once or min(os.cpu_count() or 1, MOST_QUESTIONS_BY_DEFAULT)
        self.backend, self.keys = backend, keys
        self.rate = Rate(serve.requests_per_minute)
        self.questions = ConcurrencyLimiter("questions", at_once, serve.questions_queued)
        self.followed = ConcurrencyLimiter("followed questions", MOST_FOLLOWED)
        self.listeners = ConcurrencyLimiter("listeners to jobs", MOST_LISTENERS)
        self.uploads = ConcurrencyLimiter("uploads", MOST_UPLOADS)
        self.parses = ConcurrencyLimiter("files to parse", serve.parses_at_once)
        self.extractions = ConcurrencyLimiter("extractions", 1, 3)  # One takes every core.
        self.checks = ConcurrencyLimiter("corpora to verify", 1, 3)
        self.probes = ConcurrencyLimiter("readiness checks", 2, 1000)
        # Viewers may be the public's, and so take none of the turns above.
        viewers = min(os.cpu_count() or 1, MOST_VIEWERS_AT_ONCE)
        self.viewers_searches = ConcurrencyLimiter("searches from viewers", viewers, serve.questions_queued)
        self.viewers_images = ConcurrencyLimiter("images for viewers", viewers, MOST_VIEWERS_IMAGES_QUEUED)
        self.image_cache = ImageCache()
        self.public = Key(PUBLIC, b"", frozenset(serve.iiif.public))


@dataclass(frozen=True)
class CorpusAccess:
    """What one API key may do with one corpus."""

    backend: Backend
    name: str
    storage: Storage
    by: str
    may_write: bool
    may_see_restricted: bool
    _visit: Visit

    @property
    def corpus(self) -> "Corpus":
        """As far as the key may see it. Opening it may block."""
        corpus = self.backend.corpus(self.name)
        return corpus.with_restricted() if self.may_see_restricted else corpus

    def audit(self, action: str, /, **facts: object) -> None:
        """Logged with the caller and the reply's status. It never blocks. Give no secrets and no questions."""
        self._visit.note(action, **facts)


@dataclass(frozen=True)
class Caller:
    service: ApiState
    key: Key
    visit: Visit

    def corpora(self) -> dict[str, Storage]:
        return {name: storage for name, storage in self.service.backend.corpora().items() if self.key.may_read(name)}

    def access(self, name: str, *, write: bool = False) -> CorpusAccess:
        self.visit.corpus, storage = name, self.corpora().get(name)
        if storage is None:  # The same words whether it is absent or another's.
            raise NotFoundError(f"no corpus named {name!r} is open here; the name is that of its folder")
        if write and not self.key.may_write(name):
            raise ForbiddenError(f"this key may read {name!r}, but not write to it")
        self.visit.writes = write
        return CorpusAccess(
            self.service.backend,
            name,
            storage,
            self.key.name,
            self.key.may_write(name),
            self.key.may_see_restricted(name),
            self.visit,
        )


async def _service(request: Request) -> ApiState:
    service: ApiState = request.app.state.service
    return service


Served = Annotated[ApiState, Depends(_service)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False, scheme_name="key"))]


async def _caller(request: Request, service: Served, bearer: _Bearer) -> Caller:
    if not service.keys:
        key: Key | None = LOCAL
    elif bearer:
        key = service.keys.with_secret(bearer.credentials)
    else:
        key = service.keys.with_session(request.cookies.get(COOKIE, ""))
    if key is None:
        raise NoKeyError(
            "the service does not know this key"
            if bearer
            else "the service needs a key; set PECIA_KEY, or send the header Authorization: Bearer KEY"
        )
    request.state.visit.by = key.name
    service.rate.spend(key.name)
    return Caller(service, key, request.state.visit)


Known = Annotated[Caller, Depends(_caller)]


async def _may_read(name: str, caller: Known) -> CorpusAccess:
    return caller.access(name)


async def _may_write(name: str, caller: Known) -> CorpusAccess:
    return caller.access(name, write=True)


async def _may_view(name: str, request: Request, service: Served, bearer: _Bearer) -> CorpusAccess:
    """For IIIF. What a viewer is given gets cached and passed on, so no key shows it restricted documents."""
    if service.public.may_read(name):
        request.state.visit.by = PUBLIC
        return Caller(service, service.public, request.state.visit).access(name)
    # Another site gets nothing by a visitor's cookie, nor by its browser being on this machine.
    if request.state.viewer_origin and not (service.keys and bearer):
        raise NoKeyError("a viewer on another site needs a key, unless the corpus is among serve.iiif.public")
    caller = await _caller(request, service, bearer)
    return replace(caller.access(name), may_see_restricted=False)


MayRead = Annotated[CorpusAccess, Depends(_may_read)]
MayWrite = Annotated[CorpusAccess, Depends(_may_write)]
MayView = Annotated[CorpusAccess, Depends(_may_view)]
