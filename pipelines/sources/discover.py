"""From the files, folders and globs of a command line to a list of sources."""

import glob
import os
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby

from msgspec.structs import replace
from natsort import natsorted, ns

from cluster.errors import UsageError
from pipelines.model.file_kinds import Kind
from pipelines.model.restrictions import closed_until
from pipelines.model.source import SkippedFile, Source
from pipelines.sources.disk import LEADS_OUT
from pipelines.sources.files import DiscoveredSource, File, as_text, found_at, parent, relative, spellings
from pipelines.sources.manifest import ManifestRow
from pipelines.sources.places import Places
from pipelines.sources.roots import Roots
from pipelines.sources.volumes import masters_of
from pipelines.storage.s3 import SCHEME

MISSING_NAMED = 5

IsVolume = Callable[[str], bool]  # Takes a folder.


@dataclass
class Discovery:
    found: list[DiscoveredSource] = field(default_factory=list)
    skipped: dict[str, list[SkippedFile]] = field(default_factory=dict)  # By folder, glob or manifest.


def discover(
    arguments: Sequence[str],
    manifest: Sequence[ManifestRow] = (),
    volumes: bool = False,
    roots: Roots | None = None,
    is_known_volume: IsVolume = lambda _: False,
) -> Discovery:
    """With `volumes`, the page images of each folder make one document, as they always do in a known volume.

    What lies outside `roots` is passed over.
    """
    finder = _SourceWalker(Places(roots), lambda folder: volumes or is_known_volume(folder))
    by_key: dict[str, DiscoveredSource] = {}
    for found in chain(*map(finder.expand, arguments), finder.named_volumes()):
        by_key.setdefault(found.source.key, found)
    for row in manifest:
        for found in finder.listed(row):
            known = by_key.get(found.source.key, found)
            source = replace(known.source, identifier=row.identifier, language=row.language, fields=row.fields)
            by_key[source.key] = replace(found, source=source, described=True, sets_restriction=row.sets_restriction)
    if not by_key:
        raise UsageError(f"no PDFs or page images in {', '.join(arguments) or 'the manifest'}{_only(finder.skipped)}")
    return Discovery(_with_distinct_names(list(by_key.values())), finder.skipped)


def _only(skipped: dict[str, list[SkippedFile]]) -> str:
    files = [file for files in skipped.values() for file in files]
    if missing := [file.name for file in files if file.missing]:
        more = f" and {len(missing) - MISSING_NAMED:,} more" if missing[MISSING_NAMED:] else ""
        return f"; no such file or folder: {', '.join(missing[:MISSING_NAMED])}{more}"
    return f", only {len(files)} other files" if files else ""


def found_as(source: Source) -> DiscoveredSource | None:
    """What lies in a known source's place now."""
    finder = _SourceWalker(Places(), lambda _: True)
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
    def __init__(self, places: Places, is_volume: IsVolume) -> None:
        self.places, self._is_volume = places, is_volume
        self.skipped: dict[str, list[SkippedFile]] = {}
        self._named_images: dict[str, set[File]] = {}

    def expand(self, argument: str) -> list[DiscoveredSource]:
        address = self.places.address(argument)
        place = self.places[address]
        file = place.file(address)
        if file and self._kind(file) == "image" and self._is_volume(parent(address)):
            self._named_images.setdefault(parent(address), set()).add(file)
            return []
        if file:
            return [found_at(parent(address), address, [file])]
        if place.is_folder(address):
            return self._among(address, place.below(address), address)
        root = address
        while glob.has_magic(root):
            root = parent(root)
        if matches := place.matching(root, relative(address, root)) if root != address else []:
            return self._among(root, matches, address)
        if os.path.exists(address):
            raise UsageError(f"{as_text(address)} is not a regular file")
        raise UsageError(f"no such file or folder: {as_text(argument)}")

    def named_volumes(self) -> list[DiscoveredSource]:
        """Of the images that were named one by one, as a shell does with a glob."""
        return [one for folder, images in self._named_images.items() for one in self._among(folder, images, folder)]

    def listed(self, row: ManifestRow) -> list[DiscoveredSource]:
        """What lies below a manifest's folder is named from there."""
        address, folder = row.address, parent(row.manifest)
        root = folder if address.startswith(f"{folder.rstrip('/')}/") else None
        skipped = self.skipped.setdefault(as_text(row.manifest), [])
        before, found = len(skipped), []
        if not self.places.allows(address):
            self._skip(row.manifest, root or parent(address), address, *LEADS_OUT)
        elif self.places.exists(address):
            found = self.at(address, root, row.manifest)
        else:
            self._skip(
                row.manifest, root or parent(address), address, "the manifest lists it, but it is not there", True
            )
        skipped[before:] = [replace(file, restricted_until=closed_until(row.fields)) for file in skipped[before:]]
        return found

    def at(self, address: str, root: str | None = None, asked: str | None = None) -> list[DiscoveredSource]:
        """A file that was named outright is taken whatever it holds, so that the user hears why it fails."""
        place = self.places[address]
        if file := place.file(address):
            return [found_at(root or parent(address), address, [file.under(root or parent(address))])]
        if place.is_folder(address):
            return self._among(root or address, place.below(address), asked or address)
        raise UsageError(f"no such file or folder: {as_text(address)}")

    def _among(self, root: str, files: Iterable[File], asked: str) -> list[DiscoveredSource]:
        """`asked` is the folder, glob or manifest that led here."""
        self.skipped.setdefault(as_text(asked), [])
        for address, why in self.places.take_passed_over().items():
            self._skip(asked, root, address, *why)
        found = []
        ordered = natsorted(files, key=lambda file: (parent(file.address), file.name), alg=ns.IGNORECASE)
        for folder, siblings in groupby(ordered, key=lambda file: parent(file.address)):
            images = []
            for file in siblings:
                kind = self._kind(file)
                if kind is None:
                    reason = "it is hidden" if file.name.startswith(".") else "it is neither a PDF nor a page image"
                    self._skip(asked, root, file.address, reason)
                elif kind == "image" and self._is_volume(folder):
                    images.append(file.under(root))
                else:
                    found.append(found_at(root, file.address, [file.under(root)]))
            masters = masters_of(images)
            for copy in (image for image in images if masters[image] != image):
                self._skip(asked, root, copy.address, f"it is a copy of {as_text(masters[copy].name)}")
            pages = [image for image in images if masters[image] == image]
            if len(pages) == 1:  # Such as a TIFF that is a whole book. It keeps its own name.
                found.append(found_at(root, pages[0].address, pages))
            elif pages:
                found.append(found_at(parent(root) if folder == root else root, folder, pages))
        return found

    def _skip(self, asked: str, root: str, address: str, reason: str, missing: bool = False) -> None:
        file = SkippedFile(as_text(relative(address, root)), as_text(address), reason, missing)
        self.skipped.setdefault(as_text(asked), []).append(file)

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
