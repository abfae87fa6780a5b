"""Sources on a local or shared disk."""

import glob
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cluster.errors import UsageError
from pipelines.model.file_kinds import HEAD_BYTES, Kind, kind_by_name, sniff
from pipelines.sources.errors import AWAY_ERRNOS, CHANGED, SourcesAwayError, SourceUnavailableError
from pipelines.sources.export_folders import EXPORT_MARK, export_folder_of
from pipelines.sources.files import File, as_text
from pipelines.storage.header import KEY as CORPUS_HEADER
from pipelines.storage.header import OWN_NAMES


class PassedOver(NamedTuple):
    reason: str
    missing: bool = False


# The same words whether or not anything is there.
LEADS_OUT = PassedOver("a link leads from it to a place that this corpus may not read from", True)
EXPORTED = PassedOver("`pecia export` made this folder; name it to have it read")


class Folders:
    """Passes over whatever `allows` refuses."""

    def __init__(self, allows: Callable[[str], bool]) -> None:
        self._allows = allows
        self.passed_over: dict[str, PassedOver] = {}  # What listings met beside files. The caller empties it.

    def file(self, address: str) -> File | None:
        try:
            status = os.stat(address)
        except ValueError:
            return None
        except OSError as error:
            _raise_if_away(address, error)
            return None
        return File(os.fsencode(address), status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None

    def is_folder(self, address: str) -> bool:
        return os.path.isdir(address)  # False, where Path.is_dir raises, for an overlong name.

    def subfolders(self, folder: str) -> list[str]:
        try:
            with os.scandir(folder) as entries:
                return [entry.path for entry in entries if entry.is_dir() and self._allows(entry.path)]
        except OSError as error:
            raise UsageError(f"cannot list the folder {as_text(folder)}: {error.strerror}") from None

    def below(self, folder: str) -> list[File]:
        return self._files(self._walk(folder))

    def matching(self, root: str, pattern: str) -> list[File]:
        matches = (os.path.normpath(match) for match in glob.iglob(os.path.join(root, pattern), recursive=True))
        paths: set[str] = set()
        for match in matches:
            if self._allows(match) and (folder := export_folder_of(match, root)):
                self.passed_over[folder] = EXPORTED
            else:
                paths.update(self._walk(match) if os.path.isdir(match) else [match])
        return self._files(paths)

    def kind(self, file: File) -> Kind | None:
        """By content. Where that says nothing the name decides, so that a damaged PDF is reported and not skipped."""
        by_name = kind_by_name(file.name)
        with suppress(OSError), open(file.address, "rb") as stream:
            # Under another name the signature has to come first: a zip or a mail may have a PDF inside it.
            return sniff(stream.read(HEAD_BYTES if by_name else 12)) or by_name
        return by_name

    def read(self, address: str) -> bytes:
        if os.path.exists(address) and not (os.path.isfile(address) or self._allows is anywhere):
            raise IsADirectoryError(0, "it is not a regular file")  # A pipe would hold the service up for ever.
        return Path(address).read_bytes()

    def is_gone(self, address: str) -> bool:
        """False where a mount may be away: its mount point is then the nearest folder that exists, and is empty."""
        try:
            os.stat(address)
        except (FileNotFoundError, NotADirectoryError):
            return self.holds_anything(next(str(folder) for folder in Path(address).parents if os.path.exists(folder)))
        except OSError:
            pass
        return False

    def holds_anything(self, folder: str) -> bool:
        try:
            with os.scandir(folder) as entries:
                return any(entries)
        except OSError as error:
            return isinstance(error, PermissionError)

    def _admits(self, path: str) -> bool:
        if self._allows(path):
            return True
        if self._allows(os.path.dirname(path)) and os.path.islink(path):
            self.passed_over[path] = LEADS_OUT
        return False

    def _files(self, paths: Iterable[str]) -> list[File]:
        files = []
        for path in filter(self._admits, paths):
            if file := self.file(path):
                files.append(file)
            elif os.path.exists(path):
                self.passed_over[path] = PassedOver("it is not a regular file")
            elif os.path.islink(path) and not os.path.basename(path).startswith("."):
                self.passed_over[path] = PassedOver("it links to something that is not there; is that mounted?", True)
        return files

    def _walk(self, top: str) -> Iterator[str]:
        def refuse(error: OSError) -> None:
            _raise_if_away(error.filename, error)
            raise UsageError(f"cannot list the folder {as_text(error.filename)}: {error.strerror}")

        seen = set()
        for folder, folders, files in os.walk(top, onerror=refuse, followlinks=True) if self._allows(top) else ():
            if CORPUS_HEADER in files and "pages" in folders:  # A corpus may lie among its sources.
                folders[:], files = set(folders) - OWN_NAMES, list(set(files) - OWN_NAMES)
            if EXPORT_MARK in files and folder != top:
                self.passed_over[folder] = EXPORTED
                folders.clear()
                continue
            if (real := os.path.realpath(folder)) in seen:
                folders.clear()
                continue
            seen.add(real)
            allowed = sorted(one for one in folders if self._admits(os.path.join(folder, one)))
            self.passed_over |= {
                os.path.join(folder, one): PassedOver("it is hidden") for one in allowed if one[0] == "."
            }
            folders[:] = [one for one in allowed if one[0] != "."]
            yield from (os.path.join(folder, file) for file in files)


def anywhere(address: str) -> bool:
    return True


@contextmanager
def watched(files: Sequence[File]) -> Iterator[None]:
    """Checks the files afterwards too, since a parser takes a mount that vanishes under it for a damaged file."""
    _check(files)
    try:
        yield
    except Exception as error:
        _check(files)
        if isinstance(error, OSError):
            _raise_if_away(files[0].root, error)
        raise
    _check(files)


def _check(files: Sequence[File]) -> None:
    for file in files:
        try:
            now = File.at(file.address)
            if (now.size, now.version) == (file.size, file.version):
                with open(file.address, "rb", buffering=0) as stream:
                    stream.read(1)
                continue
        except OSError as error:
            _raise_if_away(file.root, error)
            if not Folders(anywhere).holds_anything(file.root):
                raise SourcesAwayError(f"{as_text(file.root)} is missing or empty; is it mounted?", file.root) from None
            raise SourceUnavailableError(f"the file cannot be read: {error.strerror}") from None
        raise SourceUnavailableError(CHANGED)


def _raise_if_away(place: str, error: OSError) -> None:
    if error.errno in AWAY_ERRNOS:
        raise SourcesAwayError(f"{as_text(place)} cannot be reached: {error.strerror}", place) from None
