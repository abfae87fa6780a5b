"""A file that is attached to a PDF, as a source of its own. `letters.pdf#minutes.pdf` is named after its holder."""

from msgspec.structs import replace

from pipelines.model.source import AttachedFile, Source
from pipelines.sources.files import DiscoveredSource


def attached_source(holder: Source, attached: AttachedFile) -> Source:
    """It has its holder's stamp, since it changes only with that, and its catalogue fields but for the identifier."""
    return replace(
        holder,
        path=f"{holder.path}/{attached.name}",
        name=f"{holder.name}#{attached.name}",
        size=attached.size,
        identifier=None,
        within=(*holder.within, attached.key),
    )


def found_inside(holder: DiscoveredSource, source: Source) -> DiscoveredSource:
    """`holder` is the file that holds the source, directly or not."""
    return DiscoveredSource(source, (replace(holder.files[0], within=source.within),), described=holder.described)


def outermost(source: Source) -> Source:
    """The file on disk or on S3 in which it lies. Only its place and its stamp are right."""
    return replace(source, path=source.path.rsplit("/", len(source.within))[0], within=())
