"""Content Search within one document. Version 2 is current, but Mirador and Universal Viewer read only version 1."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlencode
from zlib import crc32

from pipelines.exports.document import ExportDocument
from pipelines.exports.iiif.addresses import Addresses
from pipelines.exports.iiif.annotations import target, text_annotation
from pipelines.exports.iiif.images import Size
from pipelines.exports.iiif.values import Json, inert
from pipelines.search.results import Hit, Hits

PAGES_PER_REPLY = 50
CONTEXT_CHARACTERS = 80
WHOLE_PAGE = (0.0, 0.0, 1.0, 1.0)
SEARCH_1 = "http://iiif.io/api/search/1/context.json"
SEARCH_2 = "http://iiif.io/api/search/2/context.json"
PRESENTATION_2 = "http://iiif.io/api/presentation/2/context.json"


class SearchQuery(NamedTuple):
    text: str
    after: str | None
    ignored: Sequence[str]  # Parameters of the standard that were given and have no effect.


class _Match(NamedTuple):
    url: str
    text: str
    before: str
    after: str
    targets: dict[str, str]  # By the id of its annotation, one for each line that it runs over.


def search_services(addresses: Addresses) -> list[Json]:
    return [
        {"@id": addresses.search(1), "@type": "SearchService1", "profile": "http://iiif.io/api/search/1/search"},
        {"id": addresses.search(2), "type": "SearchService2"},
    ]


def search_1(document: ExportDocument, addresses: Addresses, query: SearchQuery, found: Hits) -> Json:
    matches, service = list(_matches(document, addresses, query, found)), addresses.search(1)
    layer = {"@type": "sc:Layer", "first": _url(service, query.text), "ignored": query.ignored}
    resources = [
        {
            "@id": url,
            "@type": "oa:Annotation",
            "motivation": "sc:painting",
            "resource": {"@type": "cnt:ContentAsText", "chars": inert(match.text)},
            "on": on,
        }
        for match in matches
        for url, on in match.targets.items()
    ]
    hits = [
        {
            "@type": "search:Hit",
            "annotations": list(match.targets),
            "match": inert(match.text),
            "before": inert(match.before),
            "after": inert(match.after),
        }
        for match in matches
    ]
    return {
        "@context": [PRESENTATION_2, SEARCH_1],
        "@id": _url(service, query.text, query.after),
        "@type": "sc:AnnotationList",
        "within": layer,
        **({"next": _url(service, query.text, found.next)} if found.next else {}),
        "resources": resources,
        "hits": hits,
    }


def search_2(document: ExportDocument, addresses: Addresses, query: SearchQuery, found: Hits) -> Json:
    matches, service = list(_matches(document, addresses, query, found)), addresses.search(2)
    first, this = _url(service, query.text), _url(service, query.text, query.after)
    reply: Json = {"@context": SEARCH_2, "id": this, "type": "AnnotationPage"}
    if found.next or query.after:
        reply["partOf"] = {"id": f"{first}#all", "type": "AnnotationCollection", "first": _page_reference(first)}
    if found.next:
        reply["next"] = _page_reference(_url(service, query.text, found.next))
    if query.ignored:
        reply["ignored"] = query.ignored
    reply["items"] = [text_annotation(url, match.text, on) for match in matches for url, on in match.targets.items()]
    reply["annotations"] = [_page_reference(f"{this}#context") | {"items": list(map(_in_context, matches))}]
    return reply


def _in_context(match: _Match) -> Json:
    quote = {"prefix": inert(match.before), "exact": inert(match.text), "suffix": inert(match.after)}
    selector = [{"type": "TextQuoteSelector", **quote}]
    targets = [{"type": "SpecificResource", "source": url, "selector": selector} for url in match.targets]
    on = targets if len(targets) > 1 else targets[0]
    return {"id": match.url, "type": "Annotation", "motivation": "contextualizing", "target": on}


def _page_reference(url: str) -> Json:
    return {"id": url, "type": "AnnotationPage"}


def _url(service: str, text: str, after: str | None = None) -> str:
    return f"{service}?{urlencode({'q': text, 'after': after} if after else {'q': text})}"


def _matches(document: ExportDocument, addresses: Addresses, query: SearchQuery, found: Hits) -> Iterator[_Match]:
    for hit, page in zip(found.hits, document.pages([hit.page for hit in found.hits]), strict=True):
        if page.facts:
            yield from _matches_on_page(hit, query, addresses.canvas(hit.page), Size.of(page.facts))


def _matches_on_page(hit: Hit, query: SearchQuery, canvas: str, size: Size) -> Iterator[_Match]:
    """Words that cannot be placed, such as a phrase that runs from one block into the next, mark the whole page."""
    hits = f"{canvas}/hits/{crc32(query.text.encode()):08x}"  # Those of another query need other ids.
    if not hit.mentions:
        yield _Match(hits, query.text, "", "", {f"{hits}#page": target(canvas, WHOLE_PAGE, size)})
    for position, mention in enumerate(hit.mentions, 1):
        url, start, end = f"{hits}#{position}", mention.start, mention.start + len(mention.text)
        boxes = mention.boxes or (WHOLE_PAGE,)
        targets = {f"{url}-{line}": target(canvas, box, size) for line, box in enumerate(boxes, 1)}
        before, after = hit.text[max(start - CONTEXT_CHARACTERS, 0) : start], hit.text[end : end + CONTEXT_CHARACTERS]
        yield _Match(url, mention.text, before, after, targets)
