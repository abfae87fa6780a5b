"""Questions to a running job over HTTP. Its models are warm, and it may have a writer."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Self, TypeVar

import httpx
import msgspec

from cluster.errors import PeciaError, UsageError
from pipelines.answers.events import read_events
from pipelines.search.filters import Filters
from pipelines.search.results import EVENT_TYPES, AnswerEvent, Hits, Status
from pipelines.store.records import latest_job
from pipelines.store.storage import Storage

_PROBE_S = 3.0
_TIMEOUT = httpx.Timeout(600, connect=_PROBE_S)

Docs = str | Sequence[str] | None
Result = TypeVar("Result")


class JobGoneError(PeciaError):
    """The job ended, or its API failed, before it had answered."""


class JobClient:
    """Has the methods of `Corpus` that the command line uses."""

    def __init__(self, url: str) -> None:
        self._http = httpx.Client(base_url=url, timeout=_TIMEOUT, trust_env=False, verify=False)  # Plain loopback.

    @classmethod
    def find(cls, storage: Storage) -> Self | None:
        """None unless the corpus's latest job is running, and answers on this machine."""
        job = latest_job(storage)
        if not (job and job.state == "running" and job.api_url):
            return None
        with suppress(httpx.HTTPError, httpx.InvalidURL, msgspec.DecodeError):
            # A corpus may come from anywhere, so its records cannot send a question to another host.
            if (url := httpx.URL(job.api_url)).scheme == "http" and url.host == "127.0.0.1":
                client = cls(job.api_url)
                status = msgspec.json.decode(client._http.get("status", timeout=_PROBE_S).content, type=Status)
                return client if status.job and status.job.id == job.id else None
        return None

    def search(self, question: str, doc: Docs, top: int, filters: Filters) -> Hits:
        return self._hits(_body(question, doc, top, filters))

    def search_all(self, question: str, doc: Docs, top: int, filters: Filters, after: str | None) -> Hits:
        return self._hits(_body(question, doc, top, filters) | {"all": True, "after": after})

    def stream(self, question: str, doc: Docs, top: int, filters: Filters, *, follow: bool) -> Iterator[AnswerEvent]:
        body = _body(question, doc, top, filters) | {"stream": True, "follow": follow}
        for name, data in read_events(self._post("ask", body)):
            if name not in EVENT_TYPES:
                raise JobGoneError(_message(data))
            yield _decoded(data, EVENT_TYPES[name])

    def _hits(self, body: dict[str, Any]) -> Hits:
        return _decoded(b"".join(self._post("search", body)), Hits)

    def _post(self, route: str, body: dict[str, Any]) -> Iterator[bytes]:
        # In ASCII, so that text that is not valid Unicode reaches the check that names it.
        content, headers = json.dumps(body), {"Content-Type": "application/json"}
        try:
            with self._http.stream("POST", route, content=content, headers=headers) as response:
                if not response.is_success:
                    raise (UsageError if response.status_code == 400 else JobGoneError)(_message(response.read()))
                yield from response.iter_bytes()
        except httpx.HTTPError as error:
            raise JobGoneError(f"the job stopped answering: {error}") from error


def _body(question: str, doc: Docs, top: int, filters: Filters) -> dict[str, Any]:
    return {"question": question, "doc": doc, "top": top, **msgspec.structs.asdict(filters)}


def _decoded(data: bytes, kind: type[Result]) -> Result:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise JobGoneError(f"the job broke off its reply: {error}") from error


def _message(body: bytes) -> str:
    return _decoded(body, dict[str, str]).get("error", "the job refused the question")
