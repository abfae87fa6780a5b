"""What the archive's own catalogue says about a document, for the formats that have a place for it."""

from typing import NamedTuple, Self

from pipelines.exports.escaping import escaped
from pipelines.search.catalogue_records import dublin_core
from pipelines.store.state import DocumentState


class Description(NamedTuple):
    name: str  # Pecia's own, from the source's path.
    identifier: str | None
    language: str | None
    fields: dict[str, str]  # Every other column, under its own heading.

    @classmethod
    def of(cls, document: DocumentState) -> Self:
        """Of several copies, the first that the catalogue lists speaks for the document."""
        listed = (one for one in document.sources.values() if one.identifier or one.fields)
        source = next(listed, None) or next(iter(document.sources.values()), None)
        if source is None:
            return cls(document.title, None, None, {})
        return cls(document.title, source.identifier, source.language, source.fields)

    @property
    def title(self) -> str | None:
        return self.dublin_core.get("title")

    @property
    def label(self) -> str:
        """What to call the document in front of a reader."""
        return self.title or self.name

    @property
    def dublin_core(self) -> dict[str, str]:
        own = {"identifier": self.identifier, "language": self.language}
        return dublin_core(self.fields) | {element: value for element, value in own.items() if value}

    @property
    def html_head(self) -> str:
        """Its title, and its Dublin Core as meta elements. They suit XHTML too."""
        tags = [f'<meta name="DC.{name}" content="{escaped(value)}" />' for name, value in self.dublin_core.items()]
        return "\n".join([f"<title>{escaped(self.label)}</title>", *tags])
