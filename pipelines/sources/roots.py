"""The places that a caller of the service may name."""

import os
from collections.abc import Sequence
from pathlib import Path

from cluster.errors import ForbiddenError, UsageError
from pipelines.sources.files import relative
from pipelines.storage import s3, uploads
from pipelines.storage.header import FOLDERS, KEY, has_header
from pipelines.storage.storage import Storage


class Roots:
    def __init__(self, named: Sequence[str], corpus: str | None = None) -> None:
        """The uploads of `corpus` are allowed too."""
        self._named, allowed = named, [*named, f"{corpus}/{uploads.FOLDER}"] if corpus else named
        folders = [os.path.abspath(os.path.expanduser(root)) for root in allowed if not s3.is_s3(root)]
        self._real = [*map(os.path.realpath, folders), *(s3.normal(root) for root in allowed if s3.is_s3(root))]
        self._spelt = [*folders, *self._real]
        self._corpora: dict[str, bool] = {}

    def check(self, argument: str) -> None:
        """Of a glob, only as far as can be told without matching it."""
        self._corpora.clear()  # A service makes corpora as it goes.
        if not self.allows(argument):
            raise ForbiddenError(f"{argument!r} is not under a place that this corpus may read from; {self._cure}")

    @property
    def _cure(self) -> str:
        upload = "send the files with `pecia submit --upload`"
        if not self._named:
            return f"the service has no --root for this corpus, so {upload}"
        return f"name a source under {' or '.join(self._named)}, or {upload}"

    def allows(self, address: str) -> bool:
        try:
            if s3.is_s3(address):
                return self._holds(s3.normal(address))
            if not os.path.isabs(address) or ".." in Path(address).parts:
                return False
            # As it is spelt first, so that nothing outside is so much as looked at.
            spelt = os.path.normpath(address)
            return any(_is_under(spelt, root) for root in self._spelt) and self._holds(os.path.realpath(address))
        except (UsageError, ValueError, OSError):
            return False

    def _holds(self, address: str) -> bool:
        return any(_is_under(address, root) and not self._in_corpus(address, root) for root in self._real)

    def _in_corpus(self, address: str, root: str) -> bool:
        folder = root
        for name in relative(address, root).split("/"):
            if name.lower() in (*FOLDERS, KEY):  # Some disks ignore case.
                if (is_corpus := self._corpora.get(folder)) is None:
                    is_corpus = self._corpora[folder] = has_header(Storage(folder))
                if is_corpus:
                    return True
            folder = os.path.join(folder, name)
        return False


def _is_under(address: str, root: str) -> bool:
    return f"{address}/".startswith(f"{root.rstrip('/')}/")
