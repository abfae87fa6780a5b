"""HTTP calls to the service: its address and key, retries, and its refusals as errors."""

import json
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from time import monotonic, sleep
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from cluster.errors import (
    BusyError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    PeciaError,
    TooLargeError,
    UsageError,
)
from cluster.ports import is_loopback
from serve_apps.api.schemas import Refusal

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_S = 5.0
RETRY_GAP_S = 1

Result = TypeVar("Result")


class UnavailableError(PeciaError):
    """The service, or its storage, does not answer."""


_HUNG_UP = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)
_ERRORS: dict[int, type[PeciaError]] = {
    400: UsageError,
    401: ForbiddenError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: TooLargeError,
    502: UnavailableError,
    503: UnavailableError,
    504: UnavailableError,
}


class Connection:
    def __init__(
        self, url: str | None, key: str | None, ca_file: str | os.PathLike[str] | None, timeout_s: float, retry_s: float
    ) -> None:
        address = address_of(url or os.environ.get("PECIA_URL") or DEFAULT_URL)
        key = (os.environ.get("PECIA_KEY", "") if key is None else key).strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise UsageError("the key holds a character that no key has; give the key alone, without its name")
        self.url, self._retry_s = str(address).rstrip("/"), retry_s
        self._http = httpx.Client(
            base_url=f"{self.url}/v1/",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout_s, connect=CONNECT_S),
            verify=address.scheme == "https" and _trust(ca_file or os.environ.get("PECIA_CA_FILE")),
            trust_env=not is_loopback(address.host),  # A proxy has a loopback of its own.
        )

    def close(self) -> None:
        self._http.close()

    def call(self, kind: type[Result], method: str, path: str, **options: Any) -> Result:
        return self.decoded(self.fetch(method, path, **options), kind)

    def fetch(self, method: str, path: str, **options: Any) -> bytes:
        with self._reply(method, path, stream=False, **options) as reply:
            return reply.content

    def stream(self, method: str, path: str, **options: Any) -> Iterator[bytes]:
        with self._reply(method, path, stream=True, **options) as reply:
            yield from reply.iter_bytes()

    def decoded(self, data: bytes, kind: type[Result]) -> Result:
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise PeciaError(f"{self.url} does not reply as this version of Pecia does: {error}") from None

    @contextmanager
    def _reply(
        self, method: str, path: str, *, stream: bool, body: object = None, repeatable: bool = True, **options: Any
    ) -> Iterator[httpx.Response]:
        """A 429 means that nothing was done. After any other failure, only a `repeatable` call is sent again."""
        if body is not None:  # In ASCII, so that text that is not valid Unicode reaches the check that names it.
            headers = {"Content-Type": "application/json", **options.get("headers", {})}
            options |= {"content": json.dumps(body), "headers": headers}
        deadline, reached = monotonic() + self._retry_s, False
        while True:
            try:
                with closing(
                    self._http.send(self._http.build_request(method, path, **options), stream=stream)
                ) as reply:
                    if reply.is_success:
                        repeatable = False  # The caller may have had a part of it.
                        yield reply
                        return
                    error, wait_s = self._refusal(reply), _retry_after_s(reply)
            except httpx.TransportError as cause:
                if not reached and isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout):
                    raise self._unreachable(cause) from cause
                if not reached and isinstance(cause, _HUNG_UP) and (secure := self._tls_address()):
                    raise UsageError(f"the service at {self.url} speaks TLS; try {secure}") from cause
                error, wait_s = UnavailableError(f"{self.url} stopped answering: {cause}"), RETRY_GAP_S
            passing = isinstance(error, BusyError) or (repeatable and isinstance(error, UnavailableError))
            if not passing or monotonic() + wait_s > deadline:
                raise error
            reached = True
            sleep(wait_s)

    def _refusal(self, reply: httpx.Response) -> PeciaError:
        try:
            message = self.decoded(reply.read(), Refusal).error
        except PeciaError:  # As from a proxy, or from some other server.
            message = f"{self.url} replied {reply.status_code} {reply.reason_phrase}"
        if reply.status_code == 429:
            return BusyError(message, _retry_after_s(reply))
        return _ERRORS.get(reply.status_code, PeciaError)(message)

    def _tls_address(self) -> str | None:
        """A TLS port hangs up on plain HTTP as a restarting service does, so only trying TLS tells them apart."""
        address = httpx.URL(self.url)
        if address.scheme == "https":
            return None
        secure = str(address.copy_with(scheme="https", port=address.port or 80))
        try:  # No key goes with it, so the certificate need not be trusted.
            httpx.get(f"{secure}/v1/health/live", verify=False, timeout=CONNECT_S, trust_env=self._http.trust_env)
        except httpx.HTTPError:
            return None
        return secure

    def _unreachable(self, cause: Exception) -> PeciaError:
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return UsageError(f"cannot trust {self.url}: {cause}; name its authority's PEM file in PECIA_CA_FILE")
        return UnavailableError(f"no service answers at {self.url} ({cause}); start `pecia serve`, or set PECIA_URL")


def address_of(url: str) -> httpx.URL:
    """Any route after the host is dropped, since `pecia run` prints its address with one."""
    try:
        address = httpx.URL(re.sub(r"/v1(/.*)?$", "", url.strip()) if "://" in url else f"http://{url.strip()}")
        if address.scheme in ("http", "https") and address.host and not (address.userinfo or address.query):
            return address
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise UsageError(f"the service's address should be like {DEFAULT_URL}")


def segment(text: str) -> str:
    """Text as one part of a URL's path. Dots too are escaped, or `..` would lead to another route."""
    return quote(text.encode(errors="backslashreplace"), safe="").replace(".", "%2E")


def _trust(ca_file: str | os.PathLike[str] | None) -> ssl.SSLContext | bool:
    try:
        return ssl.create_default_context(cafile=os.path.expanduser(ca_file)) if ca_file else True
    except OSError as error:
        raise UsageError(f"cannot read certificates from {ca_file}: {error.strerror}") from None


def _retry_after_s(reply: httpx.Response) -> int:
    seconds = reply.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else RETRY_GAP_S
