"""`pecia watch`: hands a folder's arrivals to the service in batches, and remembers which job took each."""

import glob
import hashlib
import json
import re
import secrets
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace
from platformdirs import user_state_path

from cluster.errors import ConflictError, ForbiddenError, PeciaError, UsageError
from jobs.cli.output.terminal import Terminal, counted, printable
from jobs.client.client import Client
from jobs.client.discovery import corpus_at
from jobs.watch.arrivals import Tick
from pipelines.job_records.orders import MOST_NAME_CHARACTERS, Order
from pipelines.job_records.records import UNFINISHED
from pipelines.sources.files import File, as_text, relative
from pipelines.sources.roots import Roots
from serve_apps.api.schemas import CorpusInfo

BATCH_FILES = 500
GATHER_S = 30.0  # A job costs seconds to start, so a file waits this long at most for others that are on their way.
AWAY_S = 3.0
REVIEW_S = 15.0


class Receipts:
    """Which job took which files, as they then were. If they are lost, files are submitted again but not reread."""

    def __init__(self, *subject: object) -> None:
        self._file = user_state_path("pecia") / "watch" / f"{_digest(subject)}.jsonl"

    def load(self) -> dict[str, list[str]]:
        receipts = {}
        with suppress(OSError):
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError):  # A line that a kill cut short.
                    receipts.update(json.loads(line))
        return receipts

    def add(self, job_id: str, files: Iterable[File]) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a") as stream:
                stream.write("\n" + json.dumps({job_id: [_mark(file) for file in files]}))


class Submitter:
    """`order` has the folder as its one source, and the options for every job."""

    def __init__(
        self,
        client: Client,
        corpus: str | None,
        order: Order,
        passwords: Sequence[str],
        upload: bool,
        terminal: Terminal,
    ) -> None:
        self._client, self._corpus, self._order, self._passwords = client, corpus, order, passwords
        self._folder, self._upload, self._terminal = order.sources[0], upload, terminal
        self._waiting: dict[str, File] = {}  # By path.
        self._unfinished: dict[str, list[File]] = {}  # By job.
        self._retried: set[File] = set()
        self._uploads: dict[File, str] = {}
        self._run_id, self._jobs_made = secrets.token_hex(8), 0

    def run(self, ticks: Iterable[Tick]) -> None:
        corpus, taken, away = None, set[str](), False
        idle_at = reviewed_at = time.monotonic()
        for tick in ticks:
            idle_at = idle_at if self._waiting else time.monotonic()
            self._waiting |= {file.address: file for file in tick.arrived if _mark(file) not in taken}
            try:
                if corpus is None:
                    corpus, taken = self._begin()
                    self._waiting = {path: file for path, file in self._waiting.items() if _mark(file) not in taken}
                if self._unfinished and time.monotonic() - reviewed_at >= REVIEW_S:
                    self._review(corpus)
                    reviewed_at = time.monotonic()
                due = tick.quiet or time.monotonic() - idle_at >= GATHER_S
                while len(self._waiting) >= (1 if due else BATCH_FILES):
                    self._hand_over(corpus, list(islice(self._waiting.values(), BATCH_FILES)))
                away = False
            except UsageError:
                raise
            except PeciaError as error:
                if not away:
                    self._say(f"Waiting for the service: {error}")
                away = True
                time.sleep(AWAY_S)

    def _begin(self) -> tuple[CorpusInfo, set[str]]:
        """A receipt counts only while its job is known and has not failed, so a corpus made anew gets everything."""
        corpus = self._checked_corpus()
        sound = {job.id for job in self._client.jobs(corpus.name) if job.state not in ("failed", "interrupted")}
        taken = {mark for job_id, marks in self._receipts(corpus).load().items() if job_id in sound for mark in marks}
        self._say(f"Watching {as_text(self._folder)} for {corpus.name} at {self._client.url} until Ctrl-C.")
        return corpus, taken

    def _checked_corpus(self) -> CorpusInfo:
        corpus = corpus_at(self._client, self._corpus)
        if not corpus.may_write:
            raise ForbiddenError(f"this key may read {corpus.name!r}, but not write to it")
        if not self._client.service().takes_jobs:
            raise ConflictError(f"{self._client.url} is a single `pecia run`, which takes no jobs; use `pecia serve`")
        if not (self._upload or Roots(corpus.roots).allows(self._folder)):
            raise ForbiddenError(f"{self._folder} is not under a --root of {corpus.name!r}; add one, or use --upload")
        return corpus

    def _receipts(self, corpus: CorpusInfo) -> Receipts:
        return Receipts(self._folder, corpus.location, self._upload)

    def _review(self, corpus: CorpusInfo) -> None:
        """One file that is taken away before its job starts fails the job, so the others get a second one."""
        for job in self._client.jobs(corpus.name):
            files = self._unfinished.pop(job.id, []) if job.state not in UNFINISHED else []
            if files and job.state == "failed":
                self._say(f"Job {job.id} failed: {job.error}")
                self._waiting = {file.address: file for file in files if file not in self._retried} | self._waiting
                self._retried.update(files)

    def _hand_over(self, corpus: CorpusInfo, batch: list[File]) -> None:
        """Afterwards none of the batch is waiting. One that has changed meanwhile will arrive again."""
        try:
            if files := [file for file in batch if _is_still(file)]:
                self._submit(corpus, files)
        except UsageError as error:
            self._checked_corpus()  # Or each file would be blamed for it.
            if len(batch) == 1:
                self._say(f"Passing over {as_text(batch[0].address)}: {error}")
            else:
                self._hand_over(corpus, batch[: len(batch) // 2])
                self._hand_over(corpus, batch[len(batch) // 2 :])
        for file in batch:
            self._waiting.pop(file.address, None)
            self._uploads.pop(file, None)

    def _submit(self, corpus: CorpusInfo, files: list[File]) -> None:
        sources = tuple(self._sent(corpus, file) if self._upload else _pattern(self._folder, file) for file in files)
        first, others = as_text(relative(files[0].address, self._folder)), len(files) - 1
        name = (f"{first} and {others:,} more" if others else first)[-MOST_NAME_CHARACTERS:]
        once = _digest((self._run_id, self._jobs_made, sources))
        order = replace(self._order, sources=sources, name=name)
        job = self._client.submit(corpus.name, order, passwords=self._passwords, idempotency_key=once)
        self._jobs_made += 1
        self._unfinished[job.id] = files
        self._receipts(corpus).add(job.id, files)
        self._terminal.out.print(f"{job.id}  {counted(len(files), 'file')}: {printable(name)}")

    def _sent(self, corpus: CorpusInfo, file: File) -> str:
        if file not in self._uploads:
            sent = self._client.upload(corpus.name, file.address, read=False, idempotency_key=_mark(file))
            self._uploads[file] = sent.source
        return self._uploads[file]

    def _say(self, text: str) -> None:
        self._terminal.err.print(printable(text))


def _pattern(folder: str, file: File) -> str:
    """A document is named from where its glob begins. So this is a glob that begins at `folder`, for this file only."""
    path = relative(file.address, folder)
    if glob.has_magic(folder) or ("/" not in path and path == as_text(path)):
        return file.address
    pattern = re.sub("[\udc80-\udcff]", "?", glob.escape(path))  # JSON cannot carry bytes that are not UTF-8.
    if not glob.has_magic(pattern.partition("/")[0]):
        pattern = re.sub(r"[^!^\]]", r"[\g<0>]", pattern, count=1)
    return str(Path(folder, pattern))


def _is_still(file: File) -> bool:
    with suppress(OSError):
        return File.at(file.address) == file
    return False


def _mark(file: File) -> str:
    return _digest((file.raw_address, file.size, file.version))


def _digest(facts: tuple[object, ...]) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
