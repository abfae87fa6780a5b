"""Gives a model's blocks lines and word boxes. The text stays the model's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from pipelines.layout.geometry import holds, union
from pipelines.layout.writing import HYPHENS
from pipelines.model.page import Block, Box, Content, Line, Word
from pipelines.readers.vision.elements import WHOLE_PAGE
from pipelines.readers.vision.letters import folded
from pipelines.readers.vision.matching import Matching, ModelWord, PrintedWord, part_of

_MIN_MATCHED = 0.5  # Of a block's letters. With fewer, most of its boxes would be guesses.


def align(content: Content, words: Sequence[Block]) -> Content:
    """`words` are the blocks of the same page's text layer or OCR reading. A block that they lack is left as it is.

    A word's confidence is the share of its letters that `words` bear out. With none, its box is a guess.
    """
    return replace(content, blocks=aligned(content.blocks, Matching(content.blocks, words)))


def aligned(blocks: Sequence[Block], matching: Matching) -> tuple[Block, ...]:
    return tuple(_with_lines(*pair, matching.printed) for pair in zip(blocks, matching.tokens, strict=True))


def _with_lines(block: Block, tokens: Sequence[ModelWord], printed: Sequence[PrintedWord]) -> Block:
    matched = sum(len(token.key) for token in tokens if token.matches)
    if not matched or matched < _MIN_MATCHED * sum(len(token.key) for token in tokens):
        return block
    hyphens: dict[int, str] = {}  # By where the first half of a broken word ends.
    if block.type != "table":
        tokens = [half for token in tokens for half in _halves(token, block.text, printed, hyphens)]
    places = list(_places(block.text, tokens, printed))

    def spelt(start: int, end: int) -> str:
        return block.text[start:end] + hyphens.get(end, "")

    lines = []
    for _, group in groupby(zip(tokens, places, strict=True), lambda pair: _line_of(block, pair[0], pair[1][0])):
        pairs = [(token, box) for token, (_, box) in group]
        words = tuple(Word(spelt(t.start, t.end), box, t.likeness if t.key else 1.0) for t, box in pairs)
        lines.append(Line(spelt(pairs[0][0].start, pairs[-1][0].end), union(w.box for w in words), words))
    bounds = union(line.box for line in lines)
    misplaced = block.box == WHOLE_PAGE or not any(holds(block.box, line.box) for line in lines)
    return replace(block, lines=tuple(lines), box=bounds if misplaced else block.box)


def _halves(token: ModelWord, text: str, printed: Sequence[PrintedWord], hyphens: dict[int, str]) -> list[ModelWord]:
    """Two for a word that is broken over two lines, whose hyphen is noted if the model left it out."""
    first = [place for place in token.matches if printed[place].line == printed[token.matches[0]].line]
    if len(first) == len(token.matches) or not printed[first[-1]].text.endswith(HYPHENS):
        return [token]
    letters = sum(len(printed[place].key) for place in first)
    cut = next((n for n in range(token.start, token.end) if len(folded(text[token.start : n + 1])) > letters), None)
    if cut is None or cut == token.start:
        return [token]
    if not text[:cut].endswith(HYPHENS):
        hyphens[cut] = printed[first[-1]].text[-1]
    return [
        ModelWord(token.key[:letters], token.start, cut, False, first, token.likeness),
        ModelWord(token.key[letters:], cut, token.end, False, token.matches[len(first) :], token.likeness),
    ]


def _line_of(block: Block, token: ModelWord, printed_line: int) -> int:
    """A table's lines are its rows."""
    return block.text.count("\n", 0, token.start) if block.type == "table" else printed_line


def _places(text: str, tokens: Sequence[ModelWord], printed: Sequence[PrintedWord]) -> Iterator[tuple[int, Box]]:
    """The printed line and the box of each token."""
    found = _found(tokens, printed)
    for is_found, group in groupby(range(len(tokens)), found.__contains__):
        positions = list(group)
        if is_found:
            yield from (found[n] for n in positions)
            continue
        before, after = found.get(positions[0] - 1), found.get(positions[-1] + 1)
        if before and after and before[0] == after[0] and before[1][2] < after[1][0]:
            space = before[1][2], min(before[1][1], after[1][1]), after[1][0], max(before[1][3], after[1][3])
            start, end = tokens[positions[0] - 1].end, tokens[positions[-1] + 1].start
            for token in (tokens[n] for n in positions):
                shares = (token.start - start) / (end - start), (token.end - start) / (end - start)
                yield before[0], (_along(space, shares[0]), space[1], _along(space, shares[1]), space[3])
            continue
        for n in positions:  # With no room to put it in, a token takes its neighbour's place.
            starts_line = before and "\n" in text[tokens[positions[0] - 1].end : tokens[n].start]
            neighbour = (after or before) if starts_line else (before or after)
            assert neighbour
            yield neighbour


def _found(tokens: Sequence[ModelWord], printed: Sequence[PrintedWord]) -> dict[int, tuple[int, Box]]:
    """A token that spans two lines stands on the first. Tokens that share a printed word divide its box."""
    shared, used = Counter[int](), Counter[int]()
    for token in tokens:
        if len(token.matches) == 1:
            shared[token.matches[0]] += len(token.key)
    found = {}
    for n, token in enumerate(tokens):
        if not token.matches:
            continue
        place = token.matches[0]
        line = printed[place].line
        box = union(printed[other].box for other in token.matches if printed[other].line == line)
        if len(token.matches) == 1:
            box = part_of(box, used[place] / shared[place], (used[place] + len(token.key)) / shared[place])
            used[place] += len(token.key)
        found[n] = line, box
    return found


def _along(box: Box, share: float) -> float:
    return box[0] + share * (box[2] - box[0])
