"""Pecia's public Python API. The packages behind it are internal.

>>> import pecia
>>> pecia.Corpus("corpus").ask("Why was the fog bell rung by hand?").citations
>>> client = pecia.Client()
>>> client.wait(client.submit("corpus", "/archive")).state
"""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from pathlib import Path as _Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cluster.errors import (
        BusyError,
        ConflictError,
        ForbiddenError,
        NotFoundError,
        PeciaError,
        TooLargeError,
        UsageError,
    )
    from cluster.settings import load_settings
    from jobs.client.client import Client
    from jobs.client.connection import UnavailableError
    from pipelines.answers.writer import AnswerWriter
    from pipelines.corpus import Corpus
    from pipelines.job_records.orders import Order
    from pipelines.job_records.records import JobRecord
    from pipelines.search.filters import Filters
    from pipelines.search.results import Answer, Citation, Draft, Hit, Hits, Mention, PageText, Record, Status, Turn
    from pipelines.store.coverage import Coverage
    from serve_apps.api.schemas import CorpusInfo, Parsed, ParsedPage, Removal, ServiceInfo, Upload, Verification

__all__ = [
    "Answer",
    "AnswerWriter",
    "BusyError",
    "Citation",
    "Client",
    "ConflictError",
    "Corpus",
    "CorpusInfo",
    "Coverage",
    "Draft",
    "Filters",
    "ForbiddenError",
    "Hit",
    "Hits",
    "JobRecord",
    "Mention",
    "NotFoundError",
    "Order",
    "PageText",
    "Parsed",
    "ParsedPage",
    "PeciaError",
    "Record",
    "Removal",
    "ServiceInfo",
    "Status",
    "TooLargeError",
    "Turn",
    "UnavailableError",
    "Upload",
    "UsageError",
    "Verification",
    "load_settings",
]

# Each name is imported on first use, so that a client never loads the search stack.
_HOMES = {
    "cluster.errors": (
        "BusyError",
        "ConflictError",
        "ForbiddenError",
        "NotFoundError",
        "PeciaError",
        "TooLargeError",
        "UsageError",
    ),
    "cluster.settings": ("load_settings",),
    "jobs.client.client": ("Client",),
    "jobs.client.connection": ("UnavailableError",),
    "pipelines.answers.writer": ("AnswerWriter",),
    "pipelines.corpus": ("Corpus",),
    "pipelines.search.filters": ("Filters",),
    "pipelines.search.results": (
        "Answer",
        "Citation",
        "Draft",
        "Hit",
        "Hits",
        "Mention",
        "PageText",
        "Record",
        "Status",
        "Turn",
    ),
    "pipelines.store.coverage": ("Coverage",),
    "pipelines.job_records.orders": ("Order",),
    "pipelines.job_records.records": ("JobRecord",),
    "serve_apps.api.schemas": (
        "CorpusInfo",
        "Parsed",
        "ParsedPage",
        "Removal",
        "ServiceInfo",
        "Upload",
        "Verification",
    ),
}


def _check_not_hidden(*packages: str) -> None:
    for name in packages:
        spec = _find_spec(name)
        if spec and spec.origin and _Path(spec.origin).parent.parent != _Path(__file__).parent.parent:
            raise ImportError(
                f"{spec.origin} hides Pecia's own `{name}` package; rename it, or run from another folder"
            )


_check_not_hidden("cluster", "pipelines")

if not TYPE_CHECKING:  # Or a type checker would take any name for one of this module's.

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                _check_not_hidden(home.partition(".")[0])
                return getattr(_import_module(home), name)
        raise AttributeError(f"module 'pecia' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
