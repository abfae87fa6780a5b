"""Files that callers send, streamed into the corpus's `uploads/`."""

import secrets
import unicodedata
from collections.abc import AsyncIterator, Callable
from os.path import splitext
from typing import Annotated

from anyio import CancelScope
from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from cluster.errors import ConflictError, PeciaError, UsageError
from pipelines.job_records.orders import MOST_NAME_CHARACTERS, Order
from pipelines.job_records.records import JobRecord
from pipelines.storage.storage import Storage
from pipelines.storage.uploads import new_folder
from serve_apps.api.access import CorpusAccess, MayWrite, Served
from serve_apps.api.openapi import BINARY, gives, takes
from serve_apps.api.replies import json_reply
from serve_apps.api.routes.jobs import IdempotencyKey
from serve_apps.api.schemas import Upload

MOST_NAME_BYTES = 240
MOST_SUFFIX_CHARACTERS = 10
PIECE_BYTES = 1 << 20

router = APIRouter(tags=["jobs"])


@router.put(
    "/v1/corpora/{name}/uploads/{filename:path}",
    status_code=201,
    responses=gives(Upload, 201),
    openapi_extra=takes(BINARY),
)
async def upload(
    access: MayWrite,
    service: Served,
    request: Request,
    filename: str,
    read: Annotated[bool, Query(description="Whether to submit a job that reads the file.")] = True,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Store the body as a file, and read it."""
    request.state.body.allow(access.backend.settings.limits.upload_mb, "limits.upload_mb")
    if not await run_in_threadpool(access.backend.takes_jobs):
        raise ConflictError("this is the API of one `pecia run`, which takes no uploads; use `pecia serve`")
    unique = f"{access.by}\n{idempotency_key}".encode() if idempotency_key else secrets.token_bytes()
    folder, name = new_folder(unique), safe_name(filename)
    storage, key = access.storage, f"{folder}/{name}"
    async with service.uploads.turn():
        if repeated := bool(idempotency_key and await run_in_threadpool(storage.names, folder)):
            await _compare(storage, key, request.stream())
        else:
            await _store(storage, key, request.stream())
    source = f"{storage.location}/{key}"
    try:
        job = await run_in_threadpool(_read, access, source, name, idempotency_key) if read else None
    except PeciaError:
        if not repeated:  # The caller never learns where it is.
            await run_in_threadpool(storage.delete, key)
        raise
    access.audit("upload", file=key, job=job and job.id)
    return json_reply(Upload(source, job), 201)


def safe_name(filename: str) -> str:
    """One part of a path, not hidden, and short enough for any file system."""
    name = "".join("_" if c in "/\\" or unicodedata.category(c) == "Cc" else c for c in filename)
    if not name.strip():
        raise UsageError("the address should end with the file's name")
    stem, suffix = splitext(name)
    if len(suffix) > MOST_SUFFIX_CHARACTERS:
        stem, suffix = name, ""
    stem = stem.encode()[: MOST_NAME_BYTES - len(suffix.encode())].decode(errors="ignore")
    return ("_" + stem[1:] if stem.startswith(".") else stem) + suffix


def _read(access: CorpusAccess, source: str, name: str, idempotency_key: str | None) -> JobRecord:
    order = Order((source,), name=name[:MOST_NAME_CHARACTERS])
    return access.backend.submit(access.name, order, access.by, (), idempotency_key)


async def _store(storage: Storage, key: str, body: AsyncIterator[bytes]) -> None:
    writing = storage.writing(key)
    file = await run_in_threadpool(writing.__enter__)
    try:
        await _pour(body, file.write)
    except BaseException as error:  # Cancellation too, which `contextmanager_in_threadpool` would let pass.
        with CancelScope(shield=True):
            await run_in_threadpool(writing.__exit__, type(error), error, error.__traceback__)
        raise
    await run_in_threadpool(writing.__exit__, None, None, None)


async def _compare(storage: Storage, key: str, body: AsyncIterator[bytes]) -> None:
    conflict = ConflictError("this Idempotency-Key was used for another file")
    if not await run_in_threadpool(storage.exists, key):
        raise conflict
    with await run_in_threadpool(storage.open, key) as stored:

        def check(piece: bytes) -> None:
            if stored.read(len(piece)) != piece:
                raise conflict

        await _pour(body, check)
        if stored.tell() != stored.size():
            raise conflict


async def _pour(body: AsyncIterator[bytes], take: Callable[[bytes], object]) -> None:
    """A thread is held only while `take` works, and never while the network is waited for."""
    piece, size = bytearray(), 0
    async for chunk in body:
        piece += chunk
        size += len(chunk)
        if len(piece) >= PIECE_BYTES:
            await run_in_threadpool(take, bytes(piece))
            piece.clear()
    if not size:
        raise UsageError("the file is empty; send its bytes as the body, as `curl -T FILE` does")
    await run_in_threadpool(take, bytes(piece))
