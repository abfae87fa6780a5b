"""The folder that takes an export. Files appear in it whole, and never in place of a source or a part of the corpus."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from cluster.errors import PeciaError, UsageError
from pipelines.exports.bagit import INFO, are_of_one_document, unlisted_files
from pipelines.exports.context import Output, Problem
from pipelines.exports.names import IMAGE_ENDING, SOURCE_ENDING
from pipelines.sources.export_folders import EXPORT_MARK, MARK_TEXT, export_folder_of
from pipelines.store.catalogue import Catalogue

SOURCE_REFUSAL = "would replace or change a source; export to another folder"
OPEN_COPY_REFUSAL = (
    "is among the sources, where a job would read a restricted document's export as an open one; export to a new folder"
)


class Folder:
    def __init__(self, path: Path, corpus: str, catalogue: Catalogue, takes_restricted: bool = False) -> None:
        self.path, self._corpus, self._sources = Path(os.path.realpath(path)), corpus, list(catalogue.sources)
        self._roots = {state.source.root for state in catalogue.sources.values()}
        self._takes_restricted = takes_restricted
        self.adds_sources = False  # Whether it has put a PDF or an image where the next job will find it.
        if self.path.is_relative_to(corpus):
            raise UsageError(f"{path} is inside the corpus; export to another folder")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """On the same disk, so that a finished file only needs renaming."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            scratch = TemporaryDirectory(prefix=".pecia-", dir=self.path, ignore_cleanup_errors=True)
        except OSError as error:
            raise UsageError(f"cannot write to the folder {self.path}: {error.strerror}") from None
        with scratch as name:
            yield Path(name)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Names the folder in an error of its disk."""
        try:
            yield
        except OSError as error:
            raise PeciaError(f"cannot write to {self.path}: {error.strerror or error}") from error

    def hide_from_jobs(self) -> None:
        """Only an empty folder is marked, since files that are there already may be sources to come."""
        with suppress(OSError):  # `scratch` says why it cannot be written.
            if self._root_of(self.path) and not (self.path.exists() and any(self.path.iterdir())):
                self.path.mkdir(parents=True, exist_ok=True)
                (self.path / EXPORT_MARK).write_text(MARK_TEXT)

    def take(self, output: Output) -> Problem | None:
        target = self.path / output.name
        try:
            is_new_source = _is_readable(output) and self._is_among_sources(target.parent)
            refusal = self._refusal(target) or self._bag_refusal(output, target)
            if is_new_source and self._takes_restricted:
                refusal = refusal or OPEN_COPY_REFUSAL
            if not refusal:
                target.parent.mkdir(parents=True, exist_ok=True)
                self.adds_sources = self.adds_sources or is_new_source
                _move(output, target)
                return None
        except OSError as error:
            refusal = f"cannot be written: {error.strerror}"
        shutil.rmtree(output.path) if output.path.is_dir() else output.path.unlink()
        return Problem(output.document or output.name, f"{target} {refusal}")

    def _refusal(self, target: Path) -> str | None:
        parent = Path(os.path.realpath(target.parent))
        if not parent.is_relative_to(self.path):
            return "is behind a link that leads out of the folder"
        if parent.is_relative_to(self._corpus):
            return "is inside the corpus; export to another folder"
        # An image that joined a volume's folder would become one of its pages.
        if self._is_source(target) or (IMAGE_ENDING.search(target.name) and self._is_source(parent)):
            return SOURCE_REFUSAL
        return None

    def _bag_refusal(self, output: Output, target: Path) -> str | None:
        """A bag replaces its earlier self whole, as a file left over from that would make it invalid."""
        if not (output.path.is_dir() and os.path.lexists(target)):
            return None
        if target.is_symlink() or not target.is_dir():
            return "is there already, and is no bag; export to another folder"
        if stray := next(iter(unlisted_files(target)), None):
            return f"holds {stray}, which is no part of a bag that Pecia wrote; export to another folder"
        if (target / INFO).exists() and not are_of_one_document(output.path, target):
            return "is the bag of another document; export to another folder"
        if any(map(self._is_source, [target, *target.rglob("*")])):
            return SOURCE_REFUSAL
        return None

    def _is_source(self, path: Path) -> bool:
        return (identity := _identity(path)) is not None and identity in self._identities

    def _root_of(self, folder: Path) -> Path | None:
        """The outermost folder of sources that holds this one."""
        return next((one for one in reversed([folder, *folder.parents]) if one in self._real_roots), None)

    def _is_among_sources(self, folder: Path) -> bool:
        root = self._root_of(folder)
        return root is not None and not export_folder_of(str(folder), str(root))

    @cached_property
    def _real_roots(self) -> set[Path]:
        return {Path(os.path.realpath(root)) for root in self._roots if os.path.isabs(root)}

    @cached_property
    def _identities(self) -> set[tuple[int, int] | None]:
        return set(map(_identity, self._sources))


def _is_readable(output: Output) -> bool:
    """Whether a job would take it, or a file in it, for a source."""
    return any(SOURCE_ENDING.search(one.name) for one in output.files())


def _move(output: Output, target: Path) -> None:
    path = output.path
    for one in output.files():
        with one.path.open("rb") as file:
            os.fsync(file.fileno())
    earlier = path.with_suffix(".earlier")
    if path.is_dir() and target.exists():  # A folder cannot be renamed over another.
        target.rename(earlier)
    path.replace(target)
    shutil.rmtree(earlier, ignore_errors=True)


def _identity(path: Path | str) -> tuple[int, int] | None:
    """The same for every name of a file, through links and on disks that ignore case."""
    with suppress(OSError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return None
