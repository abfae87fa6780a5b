"""The names of restricted files, to keep them out of what was written before they were closed, such as a job's log."""

import re
import unicodedata
from collections.abc import Iterable

from pipelines.store.catalogue import Catalogue

WITHHELD = "(restricted)"


class HiddenNames:
    """They are matched word by word, so that "log.pdf" is not found in "catalog.pdf"."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names = set(filter(None, map(_words, names)))
        self._lengths: dict[str, set[int]] = {}  # By first word.
        for words in self._names:
            self._lengths.setdefault(words[0], set()).add(len(words))

    @classmethod
    def of(cls, whole: Catalogue, seen: Catalogue) -> "HiddenNames":
        """A name that an open file has too gives nothing away, and nor does a bare number."""
        hidden = {name for name in _names(whole) - _names(seen) if not name.isdecimal()}
        return cls(hidden | (whole.documents.keys() - seen.documents.keys()))

    def __bool__(self) -> bool:
        return bool(self._names)

    def screened(self, text: str) -> str:
        """A line that names one goes whole, since the rest of it is about that file."""
        return "\n".join(WITHHELD if self._are_in(line) else line for line in text.split("\n"))

    def _are_in(self, line: str) -> bool:
        words = _words(line)
        spans = ((start, length) for start, word in enumerate(words) for length in self._lengths.get(word, ()))
        return any(words[start : start + length] in self._names for start, length in spans)


class AnyName(HiddenNames):
    """For a corpus that cannot say which of its files are restricted."""

    def __bool__(self) -> bool:
        return True

    def _are_in(self, line: str) -> bool:
        return bool(line)


def _names(catalogue: Catalogue) -> set[str]:
    paths = [(state.source.name, key) for key, state in catalogue.sources.items()]
    paths += [(file.name, file.path) for files in catalogue.skipped.values() for file in files]
    return {one for name, path in paths for one in (name, path, path.rpartition("/")[2])}


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", unicodedata.normalize("NFC", text)))
