"""Text as IIIF's JSON holds it."""

import re
from typing import Any

from pipelines.exports.escaping import writable

Json = dict[str, Any]

PRESENTATION = "http://iiif.io/api/presentation/3/context.json"
WORD_JOINER = "\u2060"  # It is invisible.

_STARTS_MARKUP = re.compile(r"<(?=[A-Za-z/!?])|&(?=#|[A-Za-z][A-Za-z0-9])")


def inert(text: str) -> str:
    """Looks the same whether a viewer takes it for HTML or for text.

    Mirador takes even text/plain for HTML, and would fetch its images. Escaping would show in viewers that do not.
    """
    return _STARTS_MARKUP.sub(rf"\g<0>{WORD_JOINER}", writable(text))


def language_map(text: str, language: str = "none") -> Json:
    return {language: [inert(text)]}


def labelled(label: str, value: str) -> Json:
    return {"label": language_map(label), "value": language_map(value)}
