"""From the files, folders and globs of a command line to a list of sources."""

import glob
import os
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

from msgspec.structs import replace
from natsort import natsorted, ns

from cluster.errors import UsageError
from pipelines.model.file_kinds import Kind
from pipelines.model.source import Source
from pipelines.sources.files import DiscoveredSource, File, as_text, found_at, parent, relative, spellings
from pipelines.sources.manifest import ManifestRow
from pipelines.sources.places import Places
from pipelines.sources.roots import Roots
from pipelines.storage.s3 import SCHEME


@dataclass
class Discovery:
    found: list[DiscoveredSource] = field(default_factory=list)
    skipped: int = 0  # Files that are neither PDFs nor page images.


def discover(
    arguments: Sequence[str], manifest: Sequence[ManifestRow] = (), volumes: bool = False, roots: Roots | None = None
) -> Discovery:
    """With `volumes`, the page images of each folder make one document. What lies outside `roots` is passed over."""
    finder = _SourceWalker(Places(roots), volumes)
    by_key: dict[str, DiscoveredSource] = {}
    for found in chain(*map(finder.expand, arguments), finder.named_volumes()):
        by_key.setdefault(found.source.key, found)
    for row in manifest:
        for found in finder.at(finder.places.address(row.address)):
            known = by_key.get(found.source.key, found)
            source = replace(known.source, identifier=row.identifier, language=row.language, fields=row.fields)
            by_key[source.key] = replace(found, source=source, described=True)
    if not by_key:
        others = f", only {len(finder.skipped)} other files" if finder.skipped else ""
        raise UsageError(f"no PDFs or page images in {', '.join(arguments) or 'the manifest'}{others}")
    return Discovery(_with_distinct_names(list(by_key.values())), len(finder.skipped))


def found_as(source: Source) -> DiscoveredSource | None:
    """What lies in a known source's place now."""
    finder = _SourceWalker(Places(), volumes=True)
    address = next(filter(finder.places.exists, spellings(source.key)), None)
    found = next((one for one in finder.at(address) if one.source.key == source.key), None) if address else None
    if found is None:
        return None
    return replace(found, files=tuple(file.under(min(source.root, file.root, key=len)) for file in found.files))


def sample(found: Sequence[DiscoveredSource], size: int, seed: int) -> list[DiscoveredSource]:
    """A larger sample with the same seed contains the smaller, so a pilot can grow without wasted work."""
    chosen = sorted(found, key=lambda one: random.Random(f"{seed}:{one.source.name}").random())[:size]
    return natsorted(chosen, key=lambda one: one.source.name)


class _SourceWalker:
    def __init__(self, places: Places, volumes: bool) -> None:
        self.places, self.volumes = places, volumes
        self.skipped: set[File] = set()
        self._named_images: dict[str, set[File]] = {}

    def expand(self, argument: str) -> Iterator[DiscoveredSource]:
        address = self.places.address(argument)
        place = self.places[address]
        file = place.file(address)
        if file and self.volumes and self._kind(file) == "image":
            self._named_images.setdefault(parent(address), set()).add(file)
            return iter(())
        if file:
            return iter([found_at(parent(address), address, [file])])
        if place.is_folder(address):
            return self._among(address, place.below(address))
        root = address
        while glob.has_magic(root):
            root = parent(root)
        if matches := place.matching(root, relative(address, root)) if root != address else []:
            return self._among(root, matches)
        if os.path.exists(address):
            raise UsageError(f"{as_text(address)} is not a regular file")
        raise UsageError(f"no such file or folder: {as_text(argument)}")

    def named_volumes(self) -> Iterator[DiscoveredSource]:
        """Of the images that were named one by one, as a shell does with a glob."""
        for folder, images in self._named_images.items():
            yield from self._among(folder, images)

    def at(self, address: str) -> Iterator[DiscoveredSource]:
        """A file that was named outright is taken whatever it holds, so that the user hears why it fails."""
        place = self.places[address]
        if file := place.file(address):
            return iter([found_at(parent(address), address, [file])])
        if place.is_folder(address):
            return self._among(address, place.below(address))
        raise UsageError(f"no such file or folder: {as_text(address)}")

    def _among(self, root: str, files: Iterable[File]) -> Iterator[DiscoveredSource]:
        ordered = natsorted(files, key=lambda file: (parent(file.address), file.name), alg=ns.IGNORECASE)
        for folder, siblings in groupby(ordered, key=lambda file: parent(file.address)):
            images = []
            for file in siblings:
                kind = self._kind(file)
                if kind is None:
                    self.skipped.add(file)
                elif kind == "image" and self.volumes:
                    images.append(file.under(root))
                else:
                    yield found_at(root, file.address, [file.under(root)])
            if len(images) == 1:  # Such as a TIFF that is a whole book. It keeps its own name.
                yield found_at(root, images[0].address, images)
            elif images:
                yield found_at(parent(root) if folder == root else root, folder, images)

    def _kind(self, file: File) -> Kind | None:
        return None if file.name.startswith(".") else self.places[file.address].kind(file)


def _with_distinct_names(found: list[DiscoveredSource]) -> list[DiscoveredSource]:
    """Equal names from different roots become paths from the folder that those roots share."""
    counts = Counter(one.source.name for one in found)
    roots = [_as_path(one.source.root) for one in found if counts[one.source.name] > 1]
    if not roots:
        return found
    common = os.path.commonpath(roots)
    return [
        replace(one, source=replace(one.source, name=os.path.relpath(_as_path(one.source.key), common)))
        if counts[one.source.name] > 1
        else one
        for one in found
    ]


def _as_path(address: str) -> str:
    return "/" + address.removeprefix(SCHEME).lstrip("/")
