"""The service's routes as typed calls."""

import math
import os
import secrets
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar

import msgspec

from cluster.errors import PeciaError, TooLargeError, UsageError
from cluster.settings import Lane, Quality, absolute
from jobs.client.connection import Connection, UnavailableError, segment
from pipelines.answers.events import read_events
from pipelines.job_records.orders import Order
from pipelines.job_records.records import UNFINISHED, Action, JobRecord
from pipelines.search.filters import Filters, Where, checked_docs
from pipelines.search.results import EVENT_TYPES, Answer, AnswerEvent, Hits, PageText, Status, Turn
from serve_apps.api.schemas import (
    MB,
    Corpora,
    CorpusInfo,
    Jobs,
    Parsed,
    Refusal,
    Removal,
    Restriction,
    ServiceInfo,
    Upload,
    Verification,
)

POLL_S = 1.0
AWAY_S = 300.0  # A service may take this long to restart under someone who waits for a job.
LARGE_UPLOAD_MB = 20
PIECE_BYTES = 1 << 20

Docs = str | Sequence[str] | None
Job = JobRecord | str  # Or its id.
File = str | os.PathLike[str]
Result = TypeVar("Result")


class Client:
    """Calls a Pecia service, and raises the errors that it raised. Safe to share between threads.

    `url`, `key` and `ca_file` default to PECIA_URL (or else http://127.0.0.1:8000), PECIA_KEY and PECIA_CA_FILE.
    A call that meets a busy service is sent again for up to `retry_s`, and so is one that breaks off, if that is safe.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        ca_file: File | None = None,
        timeout_s: float = 600,
        retry_s: float = 60,
    ) -> None:
        self._http = Connection(url, key, ca_file, timeout_s, retry_s)
        self.url = self._http.url

    def live(self) -> bool:
        return self._healthy("live")

    def ready(self) -> bool:
        """Whether a question would be answered without first loading models."""
        return self._healthy("ready")

    def service(self) -> ServiceInfo:
        return self._http.call(ServiceInfo, "GET", "service")

    def corpora(self) -> list[CorpusInfo]:
        return self._http.call(Corpora, "GET", "corpora").corpora

    def search(
        self, corpus: str, question: str, doc: Docs = None, top: int = 10, filters: Filters | None = None
    ) -> Hits:
        """This and the next four are those of `Corpus`, after the corpus's name."""
        return self._http.call(Hits, "POST", _in(corpus, "search"), body=_question(question, doc, top, filters))

    def search_all(
        self,
        corpus: str,
        question: str,
        doc: Docs = None,
        top: int = 100,
        filters: Filters | None = None,
        after: str | None = None,
    ) -> Hits:
        body = _question(question, doc, top, filters) | {"all": True, "after": after}
        return self._http.call(Hits, "POST", _in(corpus, "search"), body=body)

    def ask(
        self,
        corpus: str,
        question: str,
        doc: Docs = None,
        top: int = 5,
        filters: Filters | None = None,
        *,
        history: Sequence[Turn] = (),
    ) -> Answer:
        return self._http.call(Answer, "POST", _in(corpus, "ask"), body=_question(question, doc, top, filters, history))

    def stream(
        self,
        corpus: str,
        question: str,
        doc: Docs = None,
        top: int = 5,
        filters: Filters | None = None,
        *,
        follow: bool = False,
        history: Sequence[Turn] = (),
    ) -> Iterator[AnswerEvent]:
        body = _question(question, doc, top, filters, history) | {"stream": True, "follow": follow}
        return self._events(self._http.stream("POST", _in(corpus, "ask"), body=body), EVENT_TYPES, Answer)

    def status(self, corpus: str) -> Status:
        return self._http.call(Status, "GET", _in(corpus, "status"))

    def page_text(self, corpus: str, doc: str, page: int) -> PageText:
        return self._http.call(PageText, "GET", _in(corpus, "page"), params={"doc": doc, "page": page})

    def page_image(self, corpus: str, doc: str, page: int, side: int = 1800) -> bytes:
        """As a JPEG, no longer than `side` pixels either way."""
        route = f"documents/{self.page_text(corpus, doc, page).doc_id}/pages/{page}/image"
        return self._http.fetch("GET", _in(corpus, route), params={"side": side})

    def submit(
        self,
        corpus: str,
        order: Order | File | Sequence[File],
        *,
        passwords: Sequence[str] = (),
        idempotency_key: str | None = None,
    ) -> JobRecord:
        """`order` may be just the sources. Paths are the service's; relative ones start from the current folder."""
        order = order if isinstance(order, Order) else Order(tuple(map(os.fspath, _several(order))))
        body = msgspec.to_builtins(order) | {
            "sources": [absolute(os.fspath(source)) for source in _several(order.sources)],
            "manifest": order.manifest and absolute(order.manifest),
            "passwords": _several(passwords),
        }
        return self._http.call(JobRecord, "POST", _in(corpus, "jobs"), body=body, headers=_once(idempotency_key))

    def upload(
        self, corpus: str, file: File, *, name: str | None = None, read: bool = True, idempotency_key: str | None = None
    ) -> Upload:
        """Streams a file into the corpus. With `read=False` there is no job, and `source` can be given to `submit`."""
        with _opened(file) as stream:
            size = os.fstat(stream.fileno()).st_size
            # A refusal is read only after the whole body has gone, so a large file is worth a question first.
            if size > LARGE_UPLOAD_MB * MB and size > (limit_mb := self.service().limits.upload_mb) * MB:
                raise TooLargeError(f"{file} is larger than {limit_mb:g} MB, which is the service's limits.upload_mb")
            return self._http.call(
                Upload,
                "PUT",
                _in(corpus, f"uploads/{segment(name or Path(file).name)}"),
                params={"read": read},
                content=_Pieces(stream, size),
                headers={"Content-Length": str(size), **_once(idempotency_key)},
            )

    def parse(
        self,
        file: File | bytes,
        *,
        lanes: Sequence[Lane] = (),
        quality: Quality | None = None,
        languages: Sequence[str] = (),
        passwords: Sequence[str] = (),
    ) -> Parsed:
        """The pages of one file. The service stores nothing."""
        if not isinstance(file, bytes):
            with _opened(file) as stream:
                file = stream.read()
        params = _given(lanes=_several(lanes), quality=quality, languages=_several(languages))
        form = {"password": _several(passwords)}
        return self._http.call(Parsed, "POST", "parse", params=params, files={"file": file}, data=form)

    def jobs(self, corpus: str | None = None, limit: int | None = None) -> list[JobRecord]:
        """Newest first. With no corpus, those of all that the key may see."""
        path = "jobs" if corpus is None else _in(corpus, "jobs")
        return self._http.call(Jobs, "GET", path, params=_given(limit=limit)).jobs

    def job(self, job: Job) -> JobRecord:
        return self._http.call(JobRecord, "GET", _of(job))

    def logs(self, job: Job, skip: int = 0) -> str:
        """Without the first `skip` characters."""
        return self._http.fetch("GET", f"{_of(job)}/logs", params={"skip": skip}).decode(errors="replace")

    def events(self, job: Job) -> Iterator[JobRecord]:
        """The job whenever it changes, until it ends, over one connection."""
        chunks = self._http.stream("GET", f"{_of(job)}/events")
        return self._events(chunks, {"progress": JobRecord, "end": JobRecord}, JobRecord)

    def follow(self, job: Job, timeout_s: float | None = None) -> Iterator[JobRecord]:
        """The job every second, until it ends. Unlike `events`, this outlasts a restart of the service."""
        seen_at = time.monotonic()
        deadline = seen_at + (math.inf if timeout_s is None else timeout_s)
        while True:
            try:
                record, seen_at = self.job(job), time.monotonic()
            except UnavailableError:
                if time.monotonic() - seen_at > AWAY_S:
                    raise
            else:
                yield record
                if record.state not in UNFINISHED:
                    return
            if (left_s := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"the job has not ended after {timeout_s:g} s")
            time.sleep(min(POLL_S, left_s))

    def wait(self, job: Job, timeout_s: float | None = None) -> JobRecord:
        """The job as it ended, however that was: see its `state`. Raises TimeoutError after `timeout_s`."""
        return deque(self.follow(job, timeout_s), maxlen=1)[0]

    def pause(self, job: Job) -> JobRecord:
        return self._control(job, "pause")

    def resume(self, job: Job, passwords: Sequence[str] = ()) -> JobRecord:
        return self._control(job, "resume", passwords)

    def cancel(self, job: Job) -> JobRecord:
        """What was read stays searchable."""
        return self._control(job, "cancel")

    def retry(self, job: Job, passwords: Sequence[str] = ()) -> JobRecord:
        return self._control(job, "retry", passwords)

    def remove(self, corpus: str, doc: str | Sequence[str]) -> Removal:
        """Removes all these documents, or none if one is unknown."""
        return self._http.call(Removal, "POST", _in(corpus, "remove"), body={"docs": _several(doc)}, repeatable=False)

    def restrict(
        self, corpus: str, doc: str | Sequence[str], until: str | None = None, *, lift: bool = False
    ) -> Restriction:
        """`until` is the last closed day or year. Without it, they are closed for good."""
        body = {"docs": _several(doc), "until": until, "lift": lift}
        return self._http.call(Restriction, "POST", _in(corpus, "restrict"), body=body, repeatable=False)

    def verify(self, corpus: str, *, repair: bool = False, sources: bool = False) -> Verification:
        """With `sources`, their checksums too."""
        body = {"repair": repair, "sources": sources}
        return self._http.call(Verification, "POST", _in(corpus, "verify"), body=body, repeatable=False)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _healthy(self, check: str) -> bool:
        try:
            self._http.fetch("GET", f"health/{check}", repeatable=False)
        except UnavailableError:
            return False
        return True

    def _control(self, job: Job, action: Action, passwords: Sequence[str] = ()) -> JobRecord:
        body = {"passwords": _several(passwords)}
        return self._http.call(JobRecord, "POST", f"{_of(job)}/{action}", body=body, repeatable=False)

    def _events(self, chunks: Iterator[bytes], kinds: Mapping[str, type[Result]], last: type) -> Iterator[Result]:
        event = None
        for name, data in read_events(chunks):
            if name == "error":
                raise PeciaError(self._http.decoded(data, Refusal).error)
            if name in kinds:
                yield (event := self._http.decoded(data, kinds[name]))
        if not isinstance(event, last):
            raise UnavailableError(f"{self.url} broke off its reply")


class _Pieces:
    """A file's first `size` bytes, from the start again for each try."""

    def __init__(self, stream: BinaryIO, size: int) -> None:
        self._stream, self._size = stream, size

    def __iter__(self) -> Iterator[bytes]:
        self._stream.seek(0)
        while left := self._size - self._stream.tell():
            if not (piece := self._stream.read(min(left, PIECE_BYTES))):
                raise UsageError(f"{self._stream.name} shrank while it was being sent")
            yield piece


def _opened(file: File) -> BinaryIO:
    try:
        return Path(file).expanduser().open("rb")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None


def _in(corpus: str, route: str) -> str:
    return f"corpora/{segment(corpus)}/{route}"


def _of(job: Job) -> str:
    return f"jobs/{segment(job if isinstance(job, str) else job.id)}"


def _once(idempotency_key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": segment(idempotency_key or secrets.token_hex(16))}


def _several(items: Any) -> list[Any]:
    """A string is a sequence too, but never meant as one."""
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _question(
    question: str, doc: Docs, top: int, filters: Filters | None, history: Sequence[Turn] = ()
) -> dict[str, Any]:
    filters = filters or Filters()
    types = sorted(Where.checked(filters).types)
    body = {"question": question, "doc": None if doc is None else checked_docs(doc), "top": top}
    body |= {"history": msgspec.to_builtins(history)} if history else {}
    return body | msgspec.structs.asdict(filters) | {"fields": dict(filters.fields), "types": types}
