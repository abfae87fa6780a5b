"""METS 1.12 for a deposit: a document's description, its files, its pages in order, and what read them."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from xml.etree.ElementTree import Element

from pipelines.exports.bagit import PayloadFile
from pipelines.exports.context import SOFTWARE, VERSION, ExportContext
from pipelines.exports.description import Description
from pipelines.exports.document import ExportDocument
from pipelines.exports.page import ExportPage
from pipelines.exports.xml import SCHEMA_INSTANCE, add, xml_file
from pipelines.model.reading import Reading

NAMESPACE = "http://www.loc.gov/METS/"
ROOT = {
    "xmlns": NAMESPACE,
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:dc": "http://purl.org/dc/elements/1.1/",
    "xmlns:mods": "http://www.loc.gov/mods/v3",
    "xmlns:premis": "http://www.loc.gov/premis/v3",
    "xmlns:xsi": SCHEMA_INSTANCE,
    "xsi:schemaLocation": f"{NAMESPACE} http://www.loc.gov/standards/mets/mets.xsd",
}
MEDIA_TYPES = {"pdf": "application/pdf", "text": "text/plain", "alto": "application/alto+xml"}


class _Event(NamedTuple):
    """What made a page's text. Pages that have it in common share one record."""

    type: str
    detail: str
    agents: tuple[tuple[str, str], ...]  # Each with its role.


class Mets:
    """It keeps a few elements for each page, and none of its text."""

    def __init__(self, document: ExportDocument) -> None:
        self._document, description = document, document.description
        self._root = Element("mets", ROOT, OBJID=description.identifier or document.doc_id, LABEL=description.label)
        header = add(self._root, "metsHdr", CREATEDATE=_moment(datetime.now(UTC)))
        add(add(header, "agent", ROLE="CREATOR", TYPE="OTHER", OTHERTYPE="SOFTWARE"), "name", f"{SOFTWARE} {VERSION}")
        add(header, "altRecordID", document.doc_id, TYPE=SOFTWARE)
        _describe(self._root, description)
        self._administration = add(self._root, "amdSec")
        files = add(self._root, "fileSec")
        self._groups = {use: add(files, "fileGrp", USE=use) for use in MEDIA_TYPES}
        structure = add(self._root, "structMap", TYPE="physical")
        self._whole = add(structure, "div", TYPE="document", LABEL=description.label, DMDID="dublin_core mods")
        for use in ("pdf", "text"):
            add(self._whole, "fptr", FILEID=use)
        self._sources: dict[tuple[str, str], str] = {}  # The id of each, by its name and checksum.
        self._events: dict[_Event, tuple[str, datetime, datetime]] = {}  # Its id, and when it began and ended.
        if len(document.state.inspection.file_pages) == 1:  # A volume's id is the checksum of no file.
            self._whole.set("ADMID", self._source(document.title, document.doc_id))

    def add_page(self, page: ExportPage, alto: PayloadFile) -> None:
        records = [self._event(page.reading)] if page.reading and not page.missing else []
        image = page.facts.image if page.facts else None
        if image and image.file and image.checksum and image.checksum != self._document.doc_id:
            records.append(self._source(image.file, image.checksum))
        self._file("alto", f"alto_{page.number}", alto)
        division = add(
            self._whole,
            "div",
            ID=f"page_{page.number}",
            TYPE="page",
            ORDER=page.number,
            ORDERLABEL=page.facts and page.facts.label,
            LABEL=page.note,
            ADMID=" ".join(records),
        )
        add(division, "fptr", FILEID=f"alto_{page.number}")

    def finish(self, pdf: PayloadFile, text: PayloadFile, context: ExportContext) -> Path:
        self._file("pdf", "pdf", pdf)
        self._file("text", "text", text)
        for event, (id_, first, last) in self._events.items():  # The schema has these after all the sources.
            _record_event(self._administration, id_, event, first, last)
        return xml_file(self._root, context)

    def _file(self, use: str, id_: str, file: PayloadFile) -> None:
        fixity = {"SIZE": file.size, "CHECKSUM": file.sha256, "CHECKSUMTYPE": "SHA-256"}
        element = add(self._groups[use], "file", ID=id_, MIMETYPE=MEDIA_TYPES[use], **fixity)
        add(element, "FLocat", LOCTYPE="URL").set("xlink:href", quote(file.name))

    def _source(self, name: str, sha256: str) -> str:
        if (name, sha256) not in self._sources:
            id_ = self._sources[name, sha256] = f"source_{len(self._sources) + 1}"
            _record_source(self._administration, id_, name, sha256)
        return self._sources[name, sha256]

    def _event(self, reading: Reading) -> str:
        event, at = _event_of(reading), reading.at
        id_, first, last = self._events.get(event, (f"event_{len(self._events) + 1}", at, at))
        self._events[event] = id_, min(first, at), max(last, at)
        return id_


def _describe(root: Element, description: Description) -> None:
    """Dublin Core has a place for few columns, so MODS has them all as notes."""
    core = _wrapped(add(root, "dmdSec", ID="dublin_core"), "DC")
    for element, value in ({"title": description.label} | description.dublin_core).items():
        add(core, f"dc:{element}", value)
    mods = add(_wrapped(add(root, "dmdSec", ID="mods"), "MODS"), "mods:mods")
    add(add(mods, "mods:titleInfo"), "mods:title", description.label)
    if description.identifier:
        add(mods, "mods:identifier", description.identifier, type="local")
    for heading, value in description.fields.items():
        add(mods, "mods:note", value, displayLabel=heading)


def _event_of(reading: Reading) -> _Event:
    content, detail = reading.content, f"Text read in the {reading.lane} lane"
    agents = [(f"{SOFTWARE} {VERSION}", "executing program")]
    if content.model:
        agents.append((f"{content.model} {content.revision}".strip(), "model"))
    if person := reading.corrected_by:  # Such a page has only the correction's time, so the two are one event.
        return _Event("modification", f"{detail}, and then checked by a person", (*agents, (person, "implementer")))
    return _Event("creation", detail, tuple(agents))


def _record_source(parent: Element, id_: str, name: str, sha256: str) -> None:
    """Not a PREMIS object, whose xsi:type fails wherever a file is validated against the METS schema alone."""
    source = add(_wrapped(add(parent, "sourceMD", ID=id_), "MODS"), "mods:mods")
    add(source, "mods:identifier", name, type="filename")
    add(source, "mods:identifier", sha256, type="sha256")


def _record_event(parent: Element, id_: str, event: _Event, first: datetime, last: datetime) -> None:
    record = add(_wrapped(add(parent, "digiprovMD", ID=id_), "PREMIS:EVENT"), "premis:event")
    _identifier(record, "event", "local", id_)
    add(record, "premis:eventType", event.type)
    add(record, "premis:eventDateTime", "/".join(dict.fromkeys(map(_moment, (first, last)))))
    add(add(record, "premis:eventDetailInformation"), "premis:eventDetail", event.detail)
    for agent, role in event.agents:
        add(_identifier(record, "linkingAgent", "name", agent), "premis:linkingAgentRole", role)


def _identifier(parent: Element, of: str, kind: str, value: str) -> Element:
    identifier = add(parent, f"premis:{of}Identifier")
    add(identifier, f"premis:{of}IdentifierType", kind)
    add(identifier, f"premis:{of}IdentifierValue", value)
    return identifier


def _wrapped(section: Element, kind: str) -> Element:
    return add(add(section, "mdWrap", MDTYPE=kind), "xmlData")


def _moment(at: datetime) -> str:
    return at.isoformat(timespec="seconds")
