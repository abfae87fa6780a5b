"""One batch of documents, wherever it runs. It needs the corpus's files, but not its catalogue."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import NamedTuple, Self, TypeVar

import msgspec
from msgspec import Struct

from cluster.errors import PeciaError, last_line
from cluster.settings import AnswerSettings, EmbedderSettings
from pipelines.answers.endpoint_writer import EndpointWriter
from pipelines.answers.writer import StructuredWriter
from pipelines.extraction.fields import Field
from pipelines.extraction.like_tables import like_tables
from pipelines.extraction.pages import DocumentPages
from pipelines.extraction.quoted import quoted_values
from pipelines.extraction.request import TABLE
from pipelines.extraction.values import Value, in_scale
from pipelines.extraction.wording import wording_of
from pipelines.extraction.written import checked_value, prompt_for, reply_to
from pipelines.search.embedder import Embedder
from pipelines.search.filters import Where
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import OutageError, Storage
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState
from pipelines.store.tables.faiss_index import Vectors

ENDPOINT_REQUESTS = 32

Result = TypeVar("Result")
Pending = Callable[[], Sequence[object]]  # Gives a document's results, once the model has replied.


class Method(NamedTuple):
    """How fields are found."""

    name: str  # Results of one method never stand in for another's.
    reader: str | None = None  # The extractive model, which is used where there is no writer.
    writer: Callable[[], StructuredWriter] | None = None  # Called where the work is done.
    requests_at_once: int = 1  # Of the writer.

    @classmethod
    def of(cls, settings: AnswerSettings, served: Callable[[], StructuredWriter] | None, requests_at_once: int) -> Self:
        """`served` is Pecia's own answer model, where one runs."""
        name = f"{settings.model} {settings.revision} {settings.sampling}"
        if served:
            return cls(name, None, served, requests_at_once)
        if settings.endpoint and settings.written is not False:
            return cls(f"{name} {settings.endpoint}", None, partial(EndpointWriter, settings), ENDPOINT_REQUESTS)
        return cls(f"quoted {settings.reader}", settings.reader)


class Task(NamedTuple):
    corpus: str
    embedder: EmbedderSettings
    where: Where
    method: Method


class Item(Struct):
    document: DocumentState
    fields: list[Field]  # Those that are due.


class Outcome(Struct):
    doc_id: str
    results: list[bytes] = []  # One for each field.
    error: str | None = None
    is_outdated: bool = False  # Its pages were not where they should be, perhaps because a job has sealed them.
    is_models_fault: bool = False


class _ModelError(Exception):
    pass


def extract_batch(task: Task, items: Sequence[Item]) -> list[Outcome]:
    """Prompts go out while later documents are still searched, so that the model has a batch to work on."""
    contents = Contents(Storage(task.corpus))
    with ThreadPoolExecutor(task.method.requests_at_once) as requests:
        started = [_attempt(item, partial(_start, task, contents, item, requests)) for item in items]
        return [
            one if isinstance(one, Outcome) else _attempt(item, partial(_finish, item, one))
            for item, one in zip(items, started, strict=True)
        ]


def _start(task: Task, contents: Contents, item: Item, requests: ThreadPoolExecutor) -> Pending:
    def pages() -> DocumentPages:
        return DocumentPages(contents, item.document, task.where, partial(_vector, task.embedder))

    document, writer = pages(), task.method.writer
    if item.fields[0].type == TABLE:
        return partial(list, [like_tables(item.fields[0].description, document)])
    if not document.numbers:
        return partial(list, [Value()] * len(item.fields))
    if writer is None:
        return partial(_as_asked, item.fields, quoted_values(item.fields, document, task.method.reader))
    prompts = [prompt_for(field, document) for field in item.fields]
    replies = [requests.submit(reply_to, prompt, writer()) for prompt in prompts]

    def values() -> list[Value]:
        if error := next(filter(None, (reply.exception() for reply in replies)), None):
            raise _ModelError(last_line(error) or type(error).__name__)
        again = pages()  # The first one's index is not kept waiting in memory.
        found = [checked_value(prompt, reply.result(), again) for prompt, reply in zip(prompts, replies, strict=True)]
        return _as_asked(item.fields, found)

    return values


def _as_asked(fields: Sequence[Field], values: Sequence[Value]) -> list[Value]:
    return [in_scale(value, wording_of(field).scale) for field, value in zip(fields, values, strict=True)]


def _finish(item: Item, pending: Pending) -> Outcome:
    return Outcome(item.document.doc_id, [msgspec.msgpack.encode(result) for result in pending()])


def _attempt(item: Item, work: Callable[[], Result]) -> Result | Outcome:
    """One bad document never loses its batch."""
    doc_id = item.document.doc_id
    try:
        return work()
    except OutageError:
        raise
    except _ModelError as error:
        return Outcome(doc_id, error=f"the answer model failed: {error}", is_models_fault=True)
    except PeciaError as error:
        return Outcome(doc_id, error=str(error), is_outdated=isinstance(error, OutdatedError))
    except Exception as error:
        logging.getLogger(__name__).exception("cannot extract from %s", doc_id)
        return Outcome(doc_id, error=f"{type(error).__name__}: {last_line(error)}")


@lru_cache(maxsize=1024)
def _vector(embedder: EmbedderSettings, field: Field) -> Vectors:
    return _embedder(embedder).question(field.wanted)


@lru_cache(maxsize=1)
def _embedder(settings: EmbedderSettings) -> Embedder:
    return Embedder(settings)
