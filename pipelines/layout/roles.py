"""What each paragraph is: heading, caption, footnote, list item, formula, code or form field."""

from collections.abc import Sequence

from pipelines.layout.geometry import overlap
from pipelines.layout.headings import BodyStyle, heading_level, is_heading
from pipelines.layout.paragraphs import Paragraph, is_entry
from pipelines.layout.patterns import CAPTION, EQUATION_NUMBER, LIST_MARKER, NOTE_MARKER
from pipelines.layout.pieces import Island, Part
from pipelines.layout.sheet import Sheet, TokenKind
from pipelines.layout.tables.rules import Rule
from pipelines.layout.tables.table import Table
from pipelines.model.page import BlockType

NOTE_SCALE = 0.94
NOTE_ZONE = 0.45  # Footnotes begin below this fraction of the page.
CAPTION_REACH_EM = 5.0
TITLE_GAP_EM = 2.5
MOST_TITLE_LINES = 5
MOST_NAME_WORDS = 6  # So few may end in a stop and be no sentence, as in "Smith and Sons, Inc."
RELATIONS = frozenset("=≤≥≈≡∑∫∏→∈⊂<>")


def assign_roles(parts: Sequence[Part], sheet: Sheet, em: float, across: Sequence[Rule]) -> None:
    """`parts` are in reading order."""
    paragraphs = [part for part in parts if isinstance(part, Paragraph)]
    body = BodyStyle(parts, em, sheet.scanned, across)
    typed = 2 * sum(_share(p, "code") > 0.5 and len(p.text) for p in paragraphs) > sum(len(p.text) for p in paragraphs)
    _mark_footnotes(paragraphs, sheet, em)
    for before, part, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
        if isinstance(part, Paragraph) and part.role == "paragraph":
            part.role = _role(part, before, after, body, typed)
            part.level = heading_level(part, body) if part.role == "heading" else None


def caption_target(caption: Paragraph, parts: Sequence[Part]) -> int | None:
    """The position in `parts` of the nearest table or figure, preferring the kind that the caption names."""
    label = CAPTION.match(caption.text)
    titled = _titled(caption, parts)
    names_table = bool(label and label["table"])
    choices = []
    for position, part in enumerate(parts):
        if isinstance(part, Island):
            apart_x = -overlap((part.left, part.right), (caption.left, caption.right))
            apart_y = -overlap((part.top, part.bottom), (caption.top, caption.bottom))
            distance = titled[1] if titled and titled[0] == position else max(apart_x, apart_y)
            if distance < CAPTION_REACH_EM * caption.size:
                choices.append((isinstance(part, Table) != names_table, distance, position))
    return min(choices)[2] if choices else None


def _titled(label: Paragraph, parts: Sequence[Part]) -> tuple[int, float] | None:
    """A label such as "Exhibit 2" reaches what follows through the lines of its title.

    Returns the position of that table or figure, and the gap between the label and the title.
    """
    start = next(position for position, part in enumerate(parts) if part is label)
    last: Part = label
    lines = 0
    for position, part in enumerate(parts[start + 1 :], start + 1):
        if not last.top < part.top < last.bottom + TITLE_GAP_EM * label.size:
            return None
        if isinstance(part, Island):
            return (position, parts[start + 1].top - label.bottom) if lines else None
        if not isinstance(part, Paragraph) or part.role == "caption" or is_sentence(part.text):
            return None
        last, lines = part, lines + len(part.lines)
        if lines > MOST_TITLE_LINES:
            return None
    return None


def is_sentence(text: str) -> bool:
    return text.endswith(".") and len(text.split()) > MOST_NAME_WORDS


def _role(paragraph: Paragraph, before: Part | None, after: Part | None, body: BodyStyle, typed: bool) -> BlockType:
    if _share(paragraph, "field"):
        return "form_field"
    if is_entry(paragraph.lines[-1]):
        return "list"
    if CAPTION.match(paragraph.text):
        return "caption"
    if _is_formula(paragraph, body.scanned):
        return "formula"
    if not typed and _share(paragraph, "code") > 0.9 and len(paragraph.lines) > 1:
        return "code"
    if is_heading(paragraph, before, after, body):
        return "heading"
    return "list" if LIST_MARKER.match(paragraph.text) else "paragraph"


def _share(paragraph: Paragraph, kind: TokenKind) -> float:
    return [token.kind for token in paragraph.tokens].count(kind) / len(paragraph.tokens)


def _is_formula(paragraph: Paragraph, scanned: bool) -> bool:
    tokens = paragraph.tokens
    if RELATIONS.isdisjoint(paragraph.text) and not (scanned and _share(paragraph, "math") > 0.5):
        return False
    words = sum(token.kind != "math" and len(token.text) > 3 and token.text.isalpha() for token in tokens)
    marked = _share(paragraph, "math") > 0.3 or EQUATION_NUMBER.fullmatch(tokens[-1].text)
    return bool(marked) and words <= 0.1 * len(tokens)


def _mark_footnotes(paragraphs: Sequence[Paragraph], sheet: Sheet, em: float) -> None:
    """Small type that opens with a marker, and has only small type below it."""

    def below(a: Paragraph, b: Paragraph) -> bool:
        return a.middle > b.middle and overlap((a.left, a.right), (b.left, b.right)) > 0

    # Notes can outweigh the text they annotate, so the text's size is taken from above them.
    upper = [p for p in paragraphs if p.top < NOTE_ZONE * sheet.height and len(p.lines) > 2]
    em = max(em, max(upper, key=lambda p: len(p.lines)).size) if upper else em
    low = [p for p in paragraphs if p.top > NOTE_ZONE * sheet.height]
    large = [p for p in low if p.size > (0.85 if sheet.scanned else NOTE_SCALE) * em]
    notes: list[Paragraph] = []
    for paragraph in low:
        if paragraph in large or any(below(other, paragraph) for other in large) or CAPTION.match(paragraph.text):
            continue
        marked = NOTE_MARKER.match(paragraph.text) and any(map(str.isalpha, paragraph.text))
        if marked or any(below(paragraph, note) and paragraph.top - note.bottom < em for note in notes):
            paragraph.role = "footnote"
            notes.append(paragraph)
