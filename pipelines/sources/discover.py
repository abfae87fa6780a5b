"""From the files, folders and globs of a command line to a list of sources."""

import glob
import os
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, takewhile
from pathlib import Path

from msgspec.structs import replace
from natsort import natsorted, ns

from cluster.errors import UsageError
from pipelines.documents.kinds import HEAD_BYTES, sniff
from pipelines.sources.files import Found, as_text, found_at
from pipelines.sources.manifest import ManifestRow
from pipelines.store.header import FOLDERS as CORPUS_FOLDERS
from pipelines.store.header import KEY as CORPUS_HEADER

IMAGE_SUFFIXES = {".tif", ".tiff", ".jpg", ".jpeg", ".jp2", ".j2k", ".jpx", ".png"}


@dataclass
class Discovery:
    found: list[Found] = field(default_factory=list)
    skipped: int = 0  # Files that are neither PDFs nor page images.


def discover(arguments: Sequence[str], manifest: Sequence[ManifestRow] = (), volumes: bool = False) -> Discovery:
    """With `volumes`, the page images of each folder make one document."""
    finder = _Finder(volumes)
    by_key: dict[str, Found] = {}
    for found in chain(*map(finder.expand, arguments), finder.named_volumes()):
        by_key.setdefault(found.source.key, found)
    for row in manifest:
        for found in finder.at(row.path, row.path.parent):
            known = by_key.get(found.source.key, found)
            source = replace(known.source, identifier=row.identifier, language=row.language, fields=row.fields)
            by_key[source.key] = replace(found, source=source, described=True)
    if not by_key:
        others = f", only {len(finder.skipped)} other files" if finder.skipped else ""
        raise UsageError(f"no PDFs or page images in {', '.join(arguments) or 'the manifest'}{others}")
    return Discovery(_with_distinct_names(list(by_key.values())), len(finder.skipped))


def sample(found: Sequence[Found], size: int, seed: int) -> list[Found]:
    """A larger sample with the same seed contains the smaller, so a pilot can grow without wasted work."""
    chosen = sorted(found, key=lambda one: random.Random(f"{seed}:{one.source.name}").random())[:size]
    return natsorted(chosen, key=lambda one: one.source.name)


class _Finder:
    def __init__(self, volumes: bool) -> None:
        self.volumes = volumes
        self.skipped: set[Path] = set()
        self._named_images: dict[Path, set[Path]] = {}

    def expand(self, argument: str) -> Iterator[Found]:
        if "://" in argument:
            raise UsageError(f"{argument} is not a local path; sources must be on a local or shared disk")
        if not argument:
            raise UsageError("a source is an empty string")
        path = Path(os.path.abspath(os.path.expanduser(argument)))  # Unlike resolve, keeps the names of links.
        if self.volumes and os.path.isfile(path) and _kind(path) == "image":
            self._named_images.setdefault(path.parent, set()).add(path)
            return iter(())
        if os.path.exists(path):  # False, where Path.exists raises, for an overlong name.
            return self.at(path, path.parent)
        matches = [Path(match) for match in glob.glob(str(path), recursive=True)]
        if not matches:
            raise UsageError(f"no such file or folder: {as_text(argument)}")
        root = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
        return self._among(root, {file for match in matches for file in (_walk(match) if match.is_dir() else [match])})

    def named_volumes(self) -> Iterator[Found]:
        """Of the images that were named one by one, as a shell does with a glob."""
        for folder, images in self._named_images.items():
            yield from self._among(folder, images)

    def at(self, path: Path, root: Path) -> Iterator[Found]:
        """A file that was named outright is taken whatever it holds, so that the user hears why it fails."""
        if path.is_dir():
            return self._among(path, _walk(path))
        if not path.is_file():
            raise UsageError(f"{as_text(path)} is not a regular file")
        return iter([found_at(root, path, [path])])

    def _among(self, root: Path, files: Iterable[Path]) -> Iterator[Found]:
        ordered = natsorted(files, key=lambda file: (str(file.parent), file.name), alg=ns.IGNORECASE)
        for folder, siblings in groupby(ordered, key=lambda file: file.parent):
            images = []
            for file in siblings:
                kind = _kind(file)
                if kind is None:
                    self.skipped.add(file)
                elif kind == "image" and self.volumes:
                    images.append(file)
                else:
                    yield found_at(root, file, [file])
            if len(images) == 1:  # Such as a TIFF that is a whole book. It keeps its own name.
                yield found_at(root, images[0], images)
            elif images:
                yield found_at(root.parent if folder == root else root, folder, images)


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"cannot list the folder {as_text(error.filename)}: {error.strerror}")

    seen = set()
    for name, folders, files in os.walk(top, onerror=refuse, followlinks=True):
        folder = Path(name)
        if CORPUS_HEADER in files and "pages" in folders:  # A corpus may lie among its sources.
            folders[:] = set(folders) - set(CORPUS_FOLDERS)
            files = [file for file in files if file not in (CORPUS_HEADER, ".lock")]
        if folder.resolve() in seen:
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(child for child in folders if not child.startswith("."))
        yield from (folder / file for file in files)


def _kind(file: Path) -> str | None:
    """By content. Where that says nothing the name decides, so that a damaged PDF is reported and not skipped."""
    if file.name.startswith(".") or not file.is_file():
        return None
    suffix = file.suffix.lower()
    by_name = "pdf" if suffix == ".pdf" else "image" if suffix in IMAGE_SUFFIXES else None
    try:
        with file.open("rb") as stream:
            # Under another name the signature has to come first: a zip or a mail may have a PDF inside it.
            return sniff(stream.read(HEAD_BYTES if by_name else 12)) or by_name
    except OSError:
        return by_name


def _with_distinct_names(found: list[Found]) -> list[Found]:
    """Equal names from different roots become paths from the folder that those roots share."""
    counts = Counter(one.source.name for one in found)
    roots = [one.source.root for one in found if counts[one.source.name] > 1]
    if not roots:
        return found
    common = os.path.commonpath(roots)
    return [
        replace(one, source=replace(one.source, name=os.path.relpath(one.source.key, common)))
        if counts[one.source.name] > 1
        else one
        for one in found
    ]
