"""Where a document's IIIF resources are. The service's routes and an export's files have the same layout."""

from typing import NamedTuple

MANIFEST, COLLECTION = "manifest.json", "collection.json"
INFO, THUMBNAIL, TEXT, ALTO = "info.json", "thumbnail.jpg", "text.json", "alto.xml"
WHOLE_IMAGE = "full/max/0/default.jpg"


class Addresses(NamedTuple):
    folder: str  # Of the document.
    service: str | None  # The document's folder on the service that searches it.

    @property
    def manifest(self) -> str:
        return f"{self.folder}/{MANIFEST}"

    def page(self, page: int) -> str:
        """The id of its image service, and the folder of its files."""
        return f"{self.folder}/{page_folder(page)}"

    def canvas(self, page: int) -> str:
        """Hits name their canvases, so an export that a service searches takes that service's ids."""
        return f"{self.service or self.folder}/{page_folder(page)}/canvas"

    def search(self, version: int) -> str:
        return f"{self.service}/search/{version}"


def page_folder(page: int) -> str:
    return f"pages/{page}"
