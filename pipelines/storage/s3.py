"""S3, behind one module. The standard AWS_* variables say where the store is and who asks."""

import io
import os
import re
import socket
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import obstore
from obstore import exceptions
from obstore.store import S3Store

from cluster.errors import UsageError
from pipelines.storage.errors import OutageError, StoreError

if TYPE_CHECKING:
    from typing_extensions import Buffer

SCHEME = "s3://"
PART_BYTES = 8 << 20
LONGEST_PAUSE_S = 2.0
SILENCE_S = (10.0, 60.0)  # The least and most that one request is waited for. Sending its body counts.
# Without one of these sets, obstore would ask the cloud's metadata address for credentials.
CREDENTIALS = (
    {"AWS_ACCESS_KEY_ID"},
    {"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"},
    {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"},
    {"AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"},
)
INSTANCE_CREDENTIALS = "PECIA_S3_INSTANCE_CREDENTIALS"

_ADDRESS = re.compile(r"s3://([\w.-]+)((?:/[^/\x00-\x1f\x7f\ud800-\udfff]+)*)/*", re.IGNORECASE)
_STATUS = re.compile(r"status code: (\d{3})")  # obstore gives it in no other way.
_PASSING_STATUSES = (408, 409, 429)
_PASSING_CODES = ("RequestTimeout", "ConditionalRequestConflict")  # S3 sends them as 400 and 409, and means "again".

Result = TypeVar("Result")


class Object(NamedTuple):
    key: str
    size: int
    etag: str


class ChangedError(FileNotFoundError):
    """The object is not the one that the request was conditional on."""


class _OddKeyError(StoreError):
    """A listing holds a key that is no address."""


def is_s3(location: str) -> bool:
    return location[: len(SCHEME)].lower() == SCHEME


def is_address(text: str) -> bool:
    """S3 also allows keys with empty parts, dots for parts and control characters, which servers treat differently."""
    match = _ADDRESS.fullmatch(text)
    return match is not None and not {".", ".."} & {match[1], *match[2].split("/")}


def split(address: str) -> tuple[str, str]:
    """The bucket, and the key or prefix without slashes round it."""
    match = _ADDRESS.fullmatch(address)
    if not match or not is_address(address):
        raise UsageError(f"{address!r} is not an address such as s3://bucket/prefix")
    return match[1], match[2].lstrip("/")


def normal(address: str) -> str:
    return (SCHEME + "/".join(split(address))).rstrip("/")


class Bucket:
    """Each call is tried for `patience_s`, and then raises OutageError. A missing object is a FileNotFoundError."""

    def __init__(self, name: str, patience_s: float) -> None:
        self.name, self._patience_s = name, patience_s

    def head(self, key: str) -> Object | None:
        try:
            meta = self._ask(key, lambda: obstore.head(self._store, key))
        except FileNotFoundError:
            return None
        return Object(key, meta["size"], _etag(meta["e_tag"]))

    def get(self, key: str, span: tuple[int, int] | None = None, etag: str | None = None) -> tuple[Object, bytes]:
        """A span may run past the end."""
        options: obstore.GetOptions = {"range": span} if span else {}
        if etag:
            options["if_match"] = f'"{etag}"'

        def fetch() -> tuple[Object, bytes]:
            result = obstore.get(self._store, key, options=options)
            return Object(key, result.meta["size"], _etag(result.meta["e_tag"])), bytes(result.bytes())

        try:
            return self._ask(key, fetch)
        except OutageError:
            raise
        except StoreError:
            if span and (found := self.head(key)) and not found.size:  # An empty object has no range.
                return found, b""
            raise

    def put(self, key: str, data: bytes) -> None:
        self._ask(key, lambda: obstore.put(self._store, key, data, use_multipart=False))

    def swap(self, key: str, data: bytes, etag: str | None) -> str:
        """Writes only over the object with this ETag or, given none, where there is none. Returns the new ETag."""
        mode: obstore.PutMode = {"e_tag": f'"{etag}"'} if etag else "create"
        try:
            return _etag(self._ask(key, lambda: obstore.put(self._store, key, data, mode=mode))["e_tag"])
        except ChangedError:
            found, held = self.get(key)
            if held != data:
                raise
            return found.etag  # An earlier try arrived, and only its reply was lost.

    @contextmanager
    def writing(self, key: str) -> Iterator[io.RawIOBase]:
        upload = _MultipartUpload(partial(self._ask, key, once=True), lambda: self._multipart(key))
        yield upload
        if upload.parts:
            self._ask(key, upload.parts.close, once=True)
        else:
            self.put(key, bytes(upload.first))

    def delete(self, keys: list[str]) -> None:
        self._ask(keys[0], lambda: obstore.delete(self._store, keys))

    def children(self, prefix: str) -> tuple[list[Object], list[str]]:
        """The objects and the folders directly below."""
        try:
            found = self._ask(prefix, lambda: obstore.list_with_delimiter(self._store, prefix))
        except _OddKeyError:
            return self._list_with_odd_keys(prefix, "/")
        objects = [Object(one["path"], one["size"], _etag(one["e_tag"])) for one in found["objects"]]
        return [one for one in objects if one.key != prefix], list(found["common_prefixes"])

    def below(self, prefix: str) -> list[Object]:
        """Also those that have no address, and so cannot be read."""
        try:
            found = self._ask(prefix, lambda: obstore.list(self._store, prefix).collect())
        except _OddKeyError:
            return self._list_with_odd_keys(prefix, "")[0]
        return [Object(one["path"], one["size"], _etag(one["e_tag"])) for one in found if one["path"] != prefix]

    def has_below(self, prefix: str) -> bool:
        try:
            first = self._ask(prefix, lambda: next(obstore.list(self._store, prefix, chunk_size=2), ()))
        except _OddKeyError:
            return True
        return any(one["path"] != prefix for one in first)

    def _list_with_odd_keys(self, prefix: str, delimiter: str) -> tuple[list[Object], list[str]]:
        from pipelines.storage.s3_listing import listing_pages

        pages = list(listing_pages(self.name, prefix, delimiter, _is_signed(os.environ)))
        entries = (one for page in pages for one in page.get("Contents", ()) if not one["Key"].endswith("/"))
        folders = (one["Prefix"] for page in pages for one in page.get("CommonPrefixes", ()))
        objects = [Object(one["Key"], one["Size"], _etag(one.get("ETag"))) for one in entries]
        return objects, [folder.removesuffix("/") for folder in folders if not folder.endswith("//")]

    @property
    def _store(self) -> S3Store:
        variables = {(k, v) for k, v in os.environ.items() if v and (k.startswith("AWS_") or k == INSTANCE_CREDENTIALS)}
        return _connect(self.name, self._patience_s, frozenset(variables))

    def _multipart(self, key: str) -> "obstore.WritableFile":
        store = Bucket(self.name, max(self._patience_s, SILENCE_S[1]))._store  # Parts are large, and come only once.
        return obstore.open_writer(store, key, buffer_size=PART_BYTES, max_concurrency=2)

    def _ask(self, key: str, request: Callable[[], Result], once: bool = False) -> Result:
        """obstore retries by itself, but not a conditional put or a reply that breaks off.

        Errors name the machine, since each node of a cluster has variables and a network of its own.
        """
        deadline, address = time.monotonic() + self._patience_s, f"{SCHEME}{self.name}/{key}".rstrip("/")
        while True:
            try:
                return request()
            except exceptions.InvalidPathError as error:
                raise _OddKeyError(f"cannot use {address}: {_first_line(error)}") from error
            except (exceptions.BaseError, OSError, ValueError) as error:
                lost_race = isinstance(error, exceptions.PreconditionError | exceptions.AlreadyExistsError)
                if lost_race and not _may_pass(error):
                    raise ChangedError(f"{address} has changed") from None
                if isinstance(error, FileNotFoundError) and "NoSuchBucket" not in str(error):
                    raise FileNotFoundError(f"{address} does not exist") from None
                if refusal := _refusal(error):
                    raise StoreError(f"cannot use {address} from {socket.gethostname()}: {refusal}") from error
                if once or time.monotonic() >= deadline:
                    raise OutageError(
                        f"the store that holds {address} has not answered for {self._patience_s:g} s; "
                        f"check it, and AWS_ENDPOINT_URL on {socket.gethostname()}, and try again"
                    ) from error
            time.sleep(min(LONGEST_PAUSE_S, self._patience_s / 10))


class Ranges(io.RawIOBase):
    """One version of an object, as a file."""

    def __init__(self, bucket: Bucket, found: Object) -> None:
        self._bucket, self._object, self._position = bucket, found, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._object.size)[whence]
        return self._position

    def readinto(self, buffer: "Buffer", /) -> int:
        view, (key, size, etag) = memoryview(buffer), self._object
        end = min(size, self._position + min(len(view), PART_BYTES))
        data = self._bucket.get(key, (self._position, end), etag)[1] if end > self._position else b""
        view[: len(data)] = data
        self._position += len(data)
        return len(data)


class _MultipartUpload(io.RawIOBase):
    """Holds a small object back, to send it in one request. Parts make no object until they are closed."""

    def __init__(self, ask: Callable[[Callable[[], int]], int], begin: "Callable[[], obstore.WritableFile]") -> None:
        self._ask, self._begin, self._size = ask, begin, 0
        self.first = bytearray()
        self.parts: obstore.WritableFile | None = None

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: "Buffer", /) -> int:
        self.first += data
        self._size += (size := memoryview(data).nbytes)
        if self.parts or len(self.first) > PART_BYTES:
            parts = self.parts = self.parts or self._begin()
            self._ask(lambda: parts.write(bytes(self.first)))
            self.first.clear()
        return size


@lru_cache(maxsize=32)
def _connect(bucket: str, patience_s: float, variables: frozenset[tuple[str, str]]) -> S3Store:
    endpoints = [value for name, value in variables if name.startswith("AWS_ENDPOINT")]
    silence = timedelta(seconds=min(max(patience_s, SILENCE_S[0]), SILENCE_S[1]))
    try:
        return S3Store(
            bucket,
            skip_signature=not _is_signed(dict(variables)),
            client_options={
                "allow_http": any(endpoint.startswith("http://") for endpoint in endpoints),
                "connect_timeout": min(silence, timedelta(seconds=5)),
                "read_timeout": silence,
                "timeout": timedelta(minutes=10),
            },
            retry_config={
                "max_retries": 10_000,
                "retry_timeout": timedelta(seconds=patience_s),
                "backoff": {"max_backoff": timedelta(seconds=min(LONGEST_PAUSE_S, max(patience_s / 4, 0.2)))},
            },
        )
    except (exceptions.BaseError, ValueError) as error:
        raise UsageError(f"the AWS_* variables are not usable: {_first_line(error)}") from None


def _is_signed(environment: Mapping[str, str]) -> bool:
    names = {name for name, value in environment.items() if value}
    has_credentials = environment.get(INSTANCE_CREDENTIALS) == "1" or any(needed <= names for needed in CREDENTIALS)
    return has_credentials and environment.get("AWS_SKIP_SIGNATURE", "").lower() not in ("1", "true")


def _refusal(error: Exception) -> str | None:
    """Why trying again would not help. None if it may."""
    text = str(error)
    if _may_pass(error):
        return None
    if "RequestTimeTooSkewed" in text:
        return "this machine's clock is too far from the store's; set it right"
    status = int(match[1]) if (match := _STATUS.search(text)) else None
    if status in (401, 403) or isinstance(error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError):
        return f"access is denied; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or set {INSTANCE_CREDENTIALS}=1"
    if "NoSuchBucket" in text:
        return "there is no such bucket"
    if "redirect" in text:
        return "the bucket is in another region; set AWS_REGION"
    lasting = status is not None and status < 500 and status not in _PASSING_STATUSES
    return _first_line(error) if lasting or not isinstance(error, exceptions.GenericError | OSError) else None


def _may_pass(error: Exception) -> bool:
    return any(f"<Code>{code}</Code>" in str(error) for code in _PASSING_CODES)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def _etag(quoted: str | None) -> str:
    return (quoted or "").strip('"')
