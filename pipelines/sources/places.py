"""One way to look at disks and S3."""

import os

from cluster.errors import UsageError
from pipelines.model.source import Source
from pipelines.sources.attached import outermost
from pipelines.sources.disk import Folders, PassedOver, anywhere
from pipelines.sources.files import spellings
from pipelines.sources.objects import Objects
from pipelines.sources.roots import Roots
from pipelines.storage import s3


class Places:
    def __init__(self, roots: Roots | None = None) -> None:
        self._roots = roots
        self.allows = allows = roots.allows if roots else anywhere
        self._folders, self._objects = Folders(allows), Objects(allows)

    def __getitem__(self, address: str) -> Folders | Objects:
        return self._objects if s3.is_s3(address) else self._folders

    def address(self, argument: str) -> str:
        """What was typed, in full. Raises ForbiddenError if it is outside the roots."""
        if self._roots:
            self._roots.check(argument)
        if s3.is_s3(argument):
            return s3.normal(argument)
        if "://" in argument:
            raise UsageError(f"{argument} is neither a local path nor an s3:// address")
        if not argument:
            raise UsageError("a source is an empty string")
        return os.path.abspath(os.path.expanduser(argument))  # Unlike resolve, keeps the names of links.

    def take_passed_over(self) -> dict[str, PassedOver]:
        """What the listings since the last call met beside files, by address."""
        taken, self._folders.passed_over = self._folders.passed_over, {}
        return taken

    def is_gone(self, source: Source) -> bool:
        """False while its mount or store may be away."""
        return all(self[address].is_gone(address) for address in spellings(outermost(source).key))

    def exists(self, address: str) -> bool:
        return bool(self[address].file(address)) or self[address].is_folder(address)
