"""The service without Ray: real corpora and real HTTP, with jobs that do as a test says."""

import asyncio
import hashlib
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

import uvicorn
from msgspec.structs import replace

from cluster.errors import ConflictError
from cluster.settings import load_settings
from pipelines.corpus import Corpus
from pipelines.extraction.worker import Method
from pipelines.indexing.in_process import finish_indexing
from pipelines.job_records.records import UNFINISHED, JobRecord
from pipelines.model.page import PageFacts
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.sources.roots import Roots
from pipelines.storage.header import has_header, write_header
from pipelines.storage.storage import Storage
from pipelines.store.writer import Writer
from serve_apps.api.app import make_api
from serve_apps.api.keys import VARIABLE, Keys, load_keys
from tests.corpora import TEXT_ROUTE, content_of
from tests.extraction import in_this_process


class ScriptedBackend:
    """Serves these folders, and makes those that are no corpus yet. `overrides` are sections of the settings.

    A job starts in the state `first_state` and stays so until `update`. `parse` takes a page from each line.
    """

    dashboard_url = None
    lanes = ("text", "ocr")

    def __init__(self, *folders, writer=None, **overrides) -> None:
        self.settings = load_settings(overrides={"search": {"reranker": None}} | overrides)
        self._storages = {storage.name: storage for storage in map(Storage, folders)}
        for storage in self._storages.values():
            if not has_header(storage):
                write_header(storage, self.settings.search.embedder)
        self._corpora = {
            name: Corpus(storage.location, self.settings, writer=writer, served=True)
            for name, storage in self._storages.items()
        }
        self._lock = threading.Lock()
        self.records: dict[str, JobRecord] = {}
        self.printed: dict[str, str] = {}  # Logs, by job.
        self.passwords: list[str] = []  # All that were given.
        self.parsed = []  # Orders.
        self.first_state, self.is_ready, self.is_service = "running", True, True

    def takes_jobs(self):
        return self.is_service

    def ready(self):
        return self.is_ready

    def corpora(self):
        return self._storages

    def corpus(self, name):
        return self._corpora[name]

    def jobs(self, corpus):
        return [job for job in reversed([*self.records.values()]) if job.corpus == corpus]

    def job(self, corpus, job_id):
        return next((job for job in self.jobs(corpus) if job.id == job_id), None)

    async def job_change(self, corpus, known):
        await asyncio.sleep(0.01)

    def submit(self, corpus, order, by, passwords=(), idempotency_key=None):
        if not self.is_service:
            raise ConflictError("this is one job's API, which takes no others")
        roots = Roots(self.settings.serve.roots_of(corpus), self._storages[corpus].location)
        for source in order.sources:
            roots.check(source)
        with self._lock:
            for job in self.jobs(corpus) if idempotency_key else ():
                if (job.submitted_by, job.idempotency_key) == (by, idempotency_key):
                    if job.order != order:
                        raise ConflictError("that idempotency key was used for another order")
                    return job
            job = JobRecord(
                list(order.sources),
                name=order.name or "job",
                corpus=corpus,
                order=order,
                submitted_by=by,
                idempotency_key=idempotency_key,
            )
            job.id += f"{len(self.records):x}"
            self.records[job.id] = job
            self.passwords += passwords
            return self.update(job.id, state=self.first_state)

    def update(self, job_id, **fields) -> JobRecord:
        job = self.records[job_id] = replace(self.records[job_id], **fields)
        job.save(self._storages[job.corpus])
        return job

    def control(self, corpus, job_id, action, passwords=()):
        if (self.records[job_id].state in UNFINISHED) == (action == "retry"):
            raise ConflictError(f"cannot {action} a job that is {self.records[job_id].state}")
        self.passwords += passwords
        return self.update(job_id, state={"pause": "paused", "cancel": "cancelled"}.get(action, "running"))

    def logs(self, corpus, job_id):
        return self.printed.get(job_id, "")

    def commit(self, corpus, entries):
        """Embeds and seals before it returns, with the corpus's real embedder."""
        with self._lock, Writer(self._storages[corpus]) as writer:
            taken = writer.commit(entries)
            finish_indexing(writer, self._storages[corpus])
        return taken

    def extractor(self, needs_model):
        return Method.of(self.settings.answers, None, 1), in_this_process

    def parse(self, data, order, passwords=()):
        self.parsed.append(order)
        self.passwords += passwords
        doc_id = hashlib.sha256(data).hexdigest()
        if not data.isascii():
            return Inspection(doc_id, len(data), error="it is not a PDF or a page image", error_code="unknown_kind"), []
        lines = enumerate(data.decode().splitlines(), 1)
        readings = [Reading(page, "text", TEXT_ROUTE, content_of(line), PageFacts(595, 842)) for page, line in lines]
        return Inspection(doc_id, len(data), (len(readings),)), readings

    def isolated(self, step, *arguments):
        return step(*arguments)


def keys_from(text: str) -> Keys:
    """Such as "ann 0123456789abcdef write *; bob fedcba9876543210 read lights"."""
    with mock.patch.dict(os.environ, {VARIABLE: text}):
        return load_keys(load_settings().serve)


@contextmanager
def serving(backend, keys: str = "", port: int = 0, **options) -> Iterator[str]:
    """Gives the address, such as http://127.0.0.1:40123. `options` are uvicorn's."""
    api = make_api(backend, keys_from(keys))
    server = uvicorn.Server(uvicorn.Config(api, log_config=None, timeout_graceful_shutdown=1, **options))
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http{'s' * ('ssl_certfile' in options)}://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def until(condition, patience_s: float = 30):
    """Waits for something that another thread does, and returns it."""
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result
