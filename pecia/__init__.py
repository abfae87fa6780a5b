"""Pecia's public Python API. The packages behind it are internal.

>>> import pecia
>>> pecia.Corpus("corpus").ask("Why was the fog bell rung by hand?").citations
"""

from importlib.util import find_spec as _find_spec
from pathlib import Path as _Path

for _name in ("cluster", "pipelines"):
    _spec = _find_spec(_name)
    if _spec and _spec.origin and _Path(_spec.origin).parent.parent != _Path(__file__).parent.parent:
        raise ImportError(f"{_spec.origin} hides Pecia's own `{_name}` package; rename it, or run from another folder")

from cluster.errors import PeciaError, UsageError  # noqa: E402
from cluster.settings import load_settings  # noqa: E402
from pipelines.answers.writer import AnswerWriter  # noqa: E402
from pipelines.search.corpus import Corpus  # noqa: E402
from pipelines.search.filters import Filters  # noqa: E402
from pipelines.search.results import Answer, Citation, Draft, Hit, Hits, Status  # noqa: E402
from pipelines.store.coverage import Coverage  # noqa: E402

__all__ = [
    "Answer",
    "AnswerWriter",
    "Citation",
    "Corpus",
    "Coverage",
    "Draft",
    "Filters",
    "Hit",
    "Hits",
    "PeciaError",
    "Status",
    "UsageError",
    "load_settings",
]
