"""What a file says of a page beside its print. It holds whichever lane reads the page."""

from msgspec.structs import replace

from pipelines.model.page import HIDDEN_TEXT, Content, PageFacts, Route

STAND_IN_CONFIDENCE = 0.7  # Of a page that stands in for what a viewer would show.


def with_notes(content: Content, facts: PageFacts | None, route: Route) -> Content:
    """Adds comments and form data, and the doubts that come from the file. Doing so twice changes nothing."""
    notes, warnings = (facts.notes, facts.warnings) if facts else ((), ())
    doubts = (*warnings, HIDDEN_TEXT) if HIDDEN_TEXT in route.reasons else warnings
    if not notes and not doubts:
        return content
    return replace(
        content,
        blocks=(*content.blocks, *(note for note in notes if note not in content.blocks)),
        confidence=min(content.confidence, STAND_IN_CONFIDENCE) if warnings else content.confidence,
        doubts=tuple(dict.fromkeys((*content.doubts, *doubts))),
    )
