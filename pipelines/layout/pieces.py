"""The parts that layout analysis moves about: unbroken pieces of a line, and tables and figures as wholes.

Distances in this package are in ems, multiples of the type size, so they hold for points and pixels alike.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median_low

from msgspec.structs import replace

from pipelines.layout.geometry import overlap, union
from pipelines.layout.marks import as_script, script_of
from pipelines.layout.patterns import CURRENCY, LIST_MARKER
from pipelines.layout.sheet import Gutter, Rect, Run, Sheet, Token
from pipelines.layout.writing import RIGHT_TO_LEFT, count_words, join_words, logical_order

GAP_EM = 0.8  # No ordinary space is wider,
STRETCHED_EM = 3.0  # and no space of a justified line is wider than this.
TOUCHING_EM = 0.08
MARKER_REACH_EM = 3.0  # From a bullet to its item.
CURRENCY_REACH_EM = 16.0  # Accounts set the sign at the left of a cell and the amount at its right.
DESCENT_EM = 0.2
TICK_BOXES = ("☐", "☒")
DROP_CAP_SCALE = 1.8
PROSE_WORDS = 4
PROSE_WIDTH_EM = 8


class Part:
    def __init__(self, rect: Rect) -> None:
        self.rect = rect
        self.left, self.top, self.right, self.bottom = rect
        self.width, self.height = self.right - self.left, self.bottom - self.top
        self.centre, self.middle = (self.left + self.right) / 2, (self.top + self.bottom) / 2


class Piece(Part):
    """Words on one line, from left to right; if `sideways`, in reading order."""

    def __init__(self, tokens: Sequence[Token], sideways: bool = False) -> None:
        self.tokens, self.sideways = tokens, sideways
        first = tokens[0]
        if len(tokens) == 1:  # As most cells of a table are.
            self.size = first.size
            super().__init__(first.rect)
            return
        sizes = {token.size for token in tokens}
        self.size = first.size if len(sizes) == 1 else median_low([t.size for t in tokens for _ in t.text[:6]])
        # Superscripts and initials do not count for the height, or neighbouring lines would overlap.
        left, top, right, bottom = union([token.rect for token in tokens])
        if not sideways and any(token.rect[1] != top or token.rect[3] != bottom for token in tokens):
            level = [token.rect for token in tokens if 0.85 * self.size <= token.size <= 1.15 * self.size]
            top, bottom = median_low([rect[1] for rect in level]), median_low([rect[3] for rect in level])
        super().__init__((left, top, right, bottom))

    @cached_property
    def words(self) -> Sequence[Token]:
        """The tokens in reading order."""
        if (
            self.sideways
            or (text := "".join([token.text for token in self.tokens])).isascii()
            or not RIGHT_TO_LEFT.search(text)
        ):
            return self.tokens
        return logical_order(self.tokens, lambda token: token.text)

    @cached_property
    def text(self) -> str:
        return join_words(self.words)

    @cached_property
    def bold(self) -> bool:
        lettered = [token for token in self.tokens if any(map(str.isalpha, token.text)) and token.kind != "math"]
        return all(token.bold for token in lettered or self.tokens)

    @cached_property
    def longest(self) -> Token:
        """The word whose style stands for the piece's."""
        return max(self.tokens, key=lambda token: len(token.text))

    @cached_property
    def is_prose(self) -> bool:
        """Whether this could be a line of running text."""
        return (
            self.width >= PROSE_WIDTH_EM * self.size
            and count_words(self.text) >= PROSE_WORDS
            and 2 * sum(map(str.isalpha, self.text)) > len(self.text)
        )


class Island(Part):
    """A figure or a table. Text flows round it."""

    def __init__(self, rect: Rect, lines: Sequence[Piece]) -> None:
        super().__init__(rect)
        self.lines = lines


def cut_pieces(sheet: Sheet) -> list[Piece]:
    pieces = [Piece(tokens) for run in sheet.runs for tokens in _split(run)]
    rows = (part for row in rows_of(_join_drop_caps(pieces)) for part in _between_gutters(row, sheet.gutters))
    pieces = [piece for row in rows for piece in _mend(row, sheet.scanned)]
    return pieces + [Piece(tokens, sideways=True) for run in sheet.sideways if (tokens := _printed(run))]


def rows_of(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """Pieces that stand level with each other, from the top down and from left to right."""
    rows: list[list[Piece]] = []
    anchor: Piece | None = None
    for piece in sorted(pieces, key=attrgetter("middle")):
        if anchor and _level(anchor, piece) and not _is_stacked_on(piece, rows[-1]):
            rows[-1].append(piece)
            anchor = piece if piece.size > 1.15 * anchor.size else anchor
        else:
            rows.append([piece])
            anchor = piece
    return [sorted(row, key=attrgetter("left")) for row in rows]


def joined(row: Sequence[Piece]) -> Piece:
    if len(row) == 1:
        return row[0]
    return Piece([token for piece in row for token in piece.tokens])


def body_size(pieces: Iterable[Piece]) -> float:
    """The size in which most of the text is set."""
    sizes: Counter[float] = Counter()
    for piece in pieces:
        sizes[piece.size] += len(piece.text)
    below = 0
    for size in sorted(sizes):
        below += sizes[size]
        if 2 * below > sizes.total():
            return size
    return 1.0


def _level(a: Piece, b: Piece) -> bool:
    return overlap((a.top, a.bottom), (b.top, b.bottom)) >= 0.5 * (a.height if a.height < b.height else b.height)


def _is_stacked_on(piece: Piece, row: Sequence[Piece]) -> bool:
    return piece.middle - row[0].middle > 0.2 * piece.size and any(_stacked(piece, other) for other in row)


def _stacked(a: Piece, b: Piece) -> bool:
    """Whether these are on different lines, though both may be level with a line of another column."""
    em, offset = min(a.size, b.size), abs(a.middle - b.middle)
    if offset <= 0.5 * em:
        return False
    return overlap((a.left, a.right), (b.left, b.right)) > (-em if offset > 0.8 * max(a.size, b.size) else em)


def _printed(run: Run) -> list[Token]:
    return [token for token in run if token.text.strip() and token.size > 0]


def _split(run: Run) -> list[list[Token]]:
    tokens = _printed(run)
    if len(tokens) == 1:
        return [tokens]
    tokens.sort(key=lambda token: token.rect[0])
    groups = [tokens[:1]] if tokens else []
    for before, token in pairwise(tokens):
        gap = token.rect[0] - before.rect[2]
        if gap > GAP_EM * token.size and gap > GAP_EM * before.size and not token.follows:
            groups.append([])
        groups[-1].append(token)
    return groups


def _between_gutters(row: list[Piece], gutters: Sequence[Gutter]) -> list[list[Piece]]:
    if not gutters:
        return [row]
    middle = row[0].middle
    xs = [gutter.x_at(middle) for gutter in gutters if gutter.top <= middle <= gutter.bottom]
    return [list(pieces) for _, pieces in groupby(row, key=lambda piece: sum(x < piece.centre for x in xs))]


def _mend(row: list[Piece], scanned: bool) -> list[Piece]:
    """Join the pieces of a row that only a space parts, and markers to what they mark."""
    if len(row) == 1:
        return row
    row = _with_gaps_filled(row)
    stretched = _stretched_gaps(row)
    groups = [list(row[0].tokens)]
    for index, (before, piece) in enumerate(pairwise(row)):
        em = min(before.size, piece.size)
        gap = (piece.left - before.right) / em
        last, first = groups[-1][-1], piece.tokens[0]
        alone = len(groups[-1]) == 1
        if not scanned and abs(gap) < TOUCHING_EM and not RIGHT_TO_LEFT.search(last.text + first.text):
            groups[-1][-1:] = (_glued(last, first), *piece.tokens[1:])
        elif (
            # OCR finds whole lines, so there even a narrow gap is a border.
            (-1 < gap < (0.2 if scanned else 0.7 * GAP_EM))
            or index in stretched
            or (alone and gap < MARKER_REACH_EM and _is_bullet(last.text) and piece.text[0].isalpha())
            or (gap < MARKER_REACH_EM and last.text in TICK_BOXES and last.kind == "field" and alone)
            or (alone and gap < CURRENCY_REACH_EM and last.text in CURRENCY and _is_amount(piece.tokens[0].text))
            or (gap < 2 and piece.text in ("%", ")", ")%", "%)") and not last.text[-1].isalpha())
        ):
            groups[-1] += piece.tokens
        else:
            groups.append(list(piece.tokens))
    if len(groups) == len(row):
        return row
    return [Piece(sorted(tokens, key=lambda token: token.rect[0])) for tokens in groups]


def _with_gaps_filled(row: list[Piece]) -> list[Piece]:
    """Words that were typed on a patch go into the line whose words the patch hides."""
    filled = row[:1]
    for piece in row[1:]:
        host = filled[-1]
        if piece.left < host.right - piece.size and any(token.follows for token in host.tokens):
            filled[-1] = Piece(sorted((*host.tokens, *piece.tokens), key=lambda token: token.rect[0]))
        else:
            filled.append(piece)
    return filled


def _glued(first: Token, second: Token) -> Token:
    """Either may be raised or lowered beside the other."""
    texts = []
    for token, other in ((first, second), (second, first)):
        script = (
            script_of(token.size, _baseline(token), other.size, _baseline(other)) if token.size < other.size else None
        )
        texts.append(as_script(token.text, script) if script and token.kind != "math" else token.text)
    style = first if len(first.text) > len(second.text) else second
    return replace(style, text="".join(texts), rect=union((first.rect, second.rect)))


def _baseline(token: Token) -> float:
    return token.rect[3] - DESCENT_EM * token.size


def _is_amount(text: str) -> bool:
    return not text[0].isalpha() and text[0] != "%" and not text.startswith(CURRENCY)


def _is_bullet(text: str) -> bool:
    return len(text) == 1 and LIST_MARKER.match(text) is not None


def _stretched_gaps(row: Sequence[Piece]) -> set[int]:
    """Gaps that are the spaces of a justified line: all alike, between single words that are mostly in lower case."""
    gaps = [after.left - before.right for before, after in pairwise(row)]
    found: set[int] = set()
    start = 0
    while start < len(gaps):
        end, em = start + 1, row[start].size
        while end < len(gaps) and len(row[end].tokens) == 1 and abs(gaps[end] - gaps[start]) < 0.06 * em:
            end += 1
        words = row[start : end + 1]
        lower = sum(word.text[0].islower() for word in words)
        if end - start > 1 and gaps[start] < STRETCHED_EM * em and 2 * lower >= len(words):
            found.update(range(start, end))
        start = end
    return found


def _join_drop_caps(pieces: list[Piece]) -> list[Piece]:
    for cap in [piece for piece in pieces if len(piece.tokens) == 1 and len(piece.text) == 1 and piece.text.isupper()]:
        beside = [
            piece
            for piece in pieces
            if cap.size > DROP_CAP_SCALE * piece.size
            and cap.top < piece.middle < cap.bottom
            and -0.3 * cap.width < piece.left - cap.right < 1.5 * piece.size
        ]
        if len(beside) > 1 and any(piece.is_prose for piece in beside):
            line = min(beside, key=lambda piece: piece.top)
            first = line.tokens[0]
            word = replace(first, text=cap.text + first.text, rect=(cap.left, *first.rect[1:]))
            pieces = [piece for piece in pieces if piece not in (cap, line)] + [Piece([word, *line.tokens[1:]])]
    return pieces
