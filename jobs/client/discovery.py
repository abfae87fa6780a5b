"""Finds the service that a command is meant for, from its --url and --corpus."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

import msgspec

from cluster.errors import NotFoundError, PeciaError, UsageError
from cluster.ports import is_loopback
from pipelines.job_records.records import latest_job
from pipelines.storage.header import has_header
from pipelines.storage.storage import Storage

# The client is imported only once there is a service to call, which keeps a command on a folder quick.
if TYPE_CHECKING:
    from jobs.client.client import Client
    from serve_apps.api.schemas import CorpusInfo

PROBE_S = 3.0
SERVICE_FILE = "cache/service.json"


class Served(NamedTuple):
    client: "Client"
    name: str


class _Notice(msgspec.Struct):
    url: str


def service_for(url: str | None, corpus: str | None) -> "Client":
    """For commands that need a service."""
    from jobs.client.client import Client

    if corpus and not (url or os.environ.get("PECIA_URL")) and (served := serving(Storage(corpus))):
        return served.client
    return Client(url)


def corpus_at(client: "Client", corpus: str | None) -> "CorpusInfo":
    """`corpus` is a name, or a place whose last part is the name, or None for the only one."""
    corpora = client.corpora()
    names = ", ".join(one.name for one in corpora) or "none"
    if corpus is None:
        if len(corpora) != 1:
            raise UsageError(f"choose a corpus with --corpus; those at {client.url} are: {names}")
        return corpora[0]
    for one in corpora:
        if normalize("NFC", one.name) == normalize("NFC", corpus if _is_name(corpus) else Storage(corpus).name):
            return one
    raise NotFoundError(f"{client.url} has no corpus {corpus!r}; its corpora are: {names}")


def place_of(url: str | None, corpus: str | None) -> Served | Storage:
    """For commands that can do without a service. PECIA_URL does not turn them away from a corpus that is at hand."""
    if corpus == "" or not (corpus or url or os.environ.get("PECIA_URL")):
        raise UsageError("name the corpus's folder with --corpus, or a service with --url")
    if corpus and not url:
        storage = Storage(corpus)
        if not (os.environ.get("PECIA_URL") and _is_name(corpus)) or has_header(storage):
            return storage
    from jobs.client.client import Client

    client = Client(url)
    return Served(client, corpus_at(client, corpus).name)


def serving(storage: Storage) -> Served | None:
    """The service or running job that has this very corpus open, if it answers on this machine."""
    for url in _named_by(storage):
        from jobs.client.client import Client
        from jobs.client.connection import address_of

        with suppress(PeciaError):
            # A corpus may come from anywhere, so it cannot send a question to another host, nor the key to any.
            if is_loopback(address_of(url).host):
                key = None if _is_pecia_url(url) else ""
                with Client(url, key, timeout_s=PROBE_S, retry_s=0) as probe:
                    for one in probe.corpora():
                        if one.location == storage.location:  # A copy of a corpus names the original's service.
                            return Served(Client(url, key, retry_s=PROBE_S), one.name)
    return None


def _named_by(storage: Storage) -> Iterator[str]:
    with suppress(OSError, ValueError):
        yield msgspec.json.decode(storage.read(SERVICE_FILE), type=_Notice).url
    with suppress(OSError):
        if (job := latest_job(storage)) and job.state == "running" and job.api_url:
            yield job.api_url


def _is_pecia_url(url: str) -> bool:
    from jobs.client.connection import address_of

    if not (own := os.environ.get("PECIA_URL")):
        return False
    places = {(one.scheme, one.host.replace("localhost", "127.0.0.1"), one.port) for one in map(address_of, (own, url))}
    return len(places) == 1


def _is_name(corpus: str) -> bool:
    return "/" not in corpus and corpus not in (".", "..")
