"""Finds the passages that a model made up or left out, by a text layer or OCR, and by the ink."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines.layout.geometry import holds
from pipelines.layout.writing import UNSPACED
from pipelines.model.page import Block, Box
from pipelines.readers.vision.ink import CELLS, InkMap, cells, covered
from pipelines.readers.vision.letters import count_letters
from pipelines.readers.vision.matching import Matching, PrintedWord
from pipelines.readers.vision.numbers import changed_numbers
from pipelines.readers.vision.view import View

_PASSAGE_WORDS = 6
_PASSAGE_LETTERS = 20
MAX_MATCHED = 0.3  # Of a passage's letters. Common words match by chance.
PROSE_LETTERS = 200  # So much running text is not the lettering of a figure.
_LAYER_COVER = 0.5  # Of the ink in a box, for the layer to speak for that box.
SURE_SHARE = 0.8  # Of the letters that OCR read there.
_MOSTLY = 0.5
_QUOTED_CHARACTERS = 50

_MAX_LETTERS_A_MARK = 1.5  # Over the ink's higher estimate.
_MAX_MARKS_A_LETTER = 1.6  # Over its lower one, since worn letters fall apart.
_MARKS_AN_IDEOGRAPH = 3
_MIN_UNREAD_LETTERS = 40
_MIN_UNREAD_SHARE = 0.03
_MARGINS = 3, 5  # Cells at the sides, for the facing page, and at the ends, for running heads that models skip.


class Discrepancy(NamedTuple):
    doubt: str
    share: float  # Of the page's text.
    blocks: tuple[int, ...] = ()  # Those at fault.


class Findings(NamedTuple):
    found: list[Discrepancy]
    disputed: bool  # OCR contradicts the model, and the ink shows nothing invented and not much left out.


def check_passages(blocks: Sequence[Block], view: View, matching: Matching | None) -> Findings:
    invented, dropped = _without_ink(blocks, view.ink, matching), _unread_ink(blocks, view.ink)
    added = left_out = changed = None
    if matching:
        added = _beyond(view.layer_noise, _not_in_layer(blocks, matching, view))
        left_out = _beyond(view.layer_noise, _not_in_reading(blocks, matching, view))
        changed = None if view.layer_noise else _changed_numbers(blocks, matching, view)
    refuted = invented or (dropped and dropped.share >= _MOSTLY)
    disputed = view.by_ocr and any((added, left_out, changed)) and not refuted
    return Findings([finding for finding in (added or invented, left_out or dropped, changed) if finding], disputed)


def _beyond(noise: float, finding: Discrepancy | None) -> Discrepancy | None:
    return finding if finding and finding.share > noise else None


def _not_in_layer(blocks: Sequence[Block], matching: Matching, view: View) -> Discrepancy | None:
    faulty: dict[int, str] = {}
    letters = 0
    for n, (block, tokens) in enumerate(zip(blocks, matching.tokens, strict=True)):
        words = [token for token in tokens if token.key]
        stray = [words[i] for i in _passages([(token.key, bool(token.matches)) for token in words])]
        if stray and (view.ink.is_bare(block.box) or _layer_speaks_for(block.box, matching, view)):
            faulty[n] = block.text[stray[0].start : stray[-1].end]
            letters += sum(len(token.key) for token in stray)
    if not faulty:
        return None
    total = sum(len(token.key) for tokens in matching.tokens for token in tokens)
    quoted = _quoted(next(iter(faulty.values())))
    return Discrepancy(f"the model wrote words that {view.witness} lacks: {quoted}", letters / total, tuple(faulty))


def _layer_speaks_for(box: Box, matching: Matching, view: View) -> bool:
    """It does not for the text in a picture, which a model is right to read, nor where OCR was unsure."""
    if any(block.type == "figure" and holds(box, block.box) for block in view.layer):
        return False
    words = [matching.printed[place] for place in matching.inside(box)]
    letters, sure = sum(len(word.key) for word in words), sum(len(word.key) for word in words if word.sure)
    covers = letters >= _LAYER_COVER * int(view.ink.least[cells(box)].sum())
    return bool(letters) and covers and sure >= SURE_SHARE * letters


def _not_in_reading(blocks: Sequence[Block], matching: Matching, view: View) -> Discrepancy | None:
    figures = [block.box for block in blocks if block.type == "figure"]
    formulas = [block.box for block in blocks if block.type == "formula"]
    # The layer has the symbols of inline mathematics as short words, where the model has LaTeX.
    mathematical = [b.box for b, tokens in zip(blocks, matching.tokens, strict=True) if any(t.is_math for t in tokens)]

    def is_due(word: PrintedWord) -> bool:
        is_prose = word.block.type == "paragraph" and len(word.block.text) >= PROSE_LETTERS
        is_symbol = len(word.key) <= 3 or not word.key.isalpha()
        excused = [*formulas, *(() if is_prose else figures), *(mathematical if is_symbol else ())]
        is_margin = word.block.type in ("header", "footer")
        return word.taken or not (is_margin or not word.sure or any(holds(box, word.box) for box in excused))

    due = list(filter(is_due, matching.printed))
    missed = [due[n] for n in _passages([(word.key, word.taken) for word in due])]
    if not missed:
        return None
    share = sum(len(word.key) for word in missed) / sum(len(word.key) for word in due)
    source = "that OCR read" if view.by_ocr else "of the text layer"
    return Discrepancy(f"the model left out words {source}: {_quoted(' '.join(word.text for word in missed))}", share)


def _passages(words: Sequence[tuple[str, bool]]) -> list[int]:
    """The positions of the unmatched words that stand in a stretch of mostly unmatched ones."""
    found: set[int] = set()
    for start in (n for n, (_, matched) in enumerate(words) if not matched):
        letters = matched_letters = 0
        for end in range(start, len(words)):
            letters += len(words[end][0])
            matched_letters += len(words[end][0]) * words[end][1]
            if letters >= _PASSAGE_LETTERS and end - start + 1 >= min(_PASSAGE_WORDS, len(words)):
                if matched_letters <= MAX_MATCHED * letters:
                    found.update(n for n in range(start, end + 1) if not words[n][1])
                break
    return sorted(found)


def _changed_numbers(blocks: Sequence[Block], matching: Matching, view: View) -> Discrepancy | None:
    changes = list(changed_numbers(blocks, matching))
    if not changes:
        return None
    doubt = f"the model wrote {_quoted(changes[0].said)} where {view.witness} has {_quoted(changes[0].printed)}"
    if others := len(changes) - 1:
        doubt += f", and {others} more {'figure differs' if others == 1 else 'figures differ'}"
    return Discrepancy(
        doubt, len(changes) / sum(map(len, matching.tokens)), tuple({change.block for change in changes})
    )


def _without_ink(blocks: Sequence[Block], ink: InkMap, matching: Matching | None) -> Discrepancy | None:
    sharing: defaultdict[Box, list[int]] = defaultdict(list)
    for n, block in enumerate(blocks):
        sharing[block.box].append(n)
    letters = [count_letters(block) for block in blocks]
    faulty, surplus = [], 0.0
    for box, positions in sharing.items():
        said, room = sum(letters[n] for n in positions), ink.room([box])
        seen = sum(matching.letters_borne_out(n) for n in positions) if matching else 0
        if said >= max(_MAX_LETTERS_A_MARK * room, seen) + _PASSAGE_LETTERS:
            faulty += positions
            surplus += said - room
    if not faulty:
        return None
    doubt = f"the model wrote more than the ink in that place can hold: {_quoted(blocks[faulty[0]].text)}"
    return Discrepancy(doubt, surplus / sum(letters), tuple(faulty))


def _unread_ink(blocks: Sequence[Block], ink: InkMap) -> Discrepancy | None:
    """Each block accounts for as many marks as it has letters, spread over the writing in its box."""
    side, end = _MARGINS
    writing = ink.least.astype(np.float32)
    unread = np.zeros_like(writing)
    unread[end:-end, side:-side] = writing[end:-end, side:-side]
    total = float(unread.sum())
    for block in blocks:
        if marks := writing[cells(block.box)].sum():
            said = len("".join(block.text.split())) + (_MARKS_AN_IDEOGRAPH - 1) * len(UNSPACED.findall(block.text))
            unread[cells(block.box)] -= writing[cells(block.box)] * _MAX_MARKS_A_LETTER * said / marks
    unread = unread.clip(min=0)
    in_figures = covered(block.box for block in blocks if block.type == "figure")
    if unread[in_figures].sum() < max(2 * PROSE_LETTERS, total / 2):  # Else a page of text was called a picture.
        unread[in_figures] = 0
    missed = float(unread.sum())
    if missed < max(_MIN_UNREAD_LETTERS, _MIN_UNREAD_SHARE * total):
        return None
    part = ("top", "middle", "bottom")[int(unread.sum(axis=1).argmax()) * 3 // CELLS]
    return Discrepancy(f"the model left writing unread near the {part} of the page", missed / total)


def _quoted(text: str) -> str:
    text = " ".join(text[: 2 * _QUOTED_CHARACTERS].split())
    return f"“{text[:_QUOTED_CHARACTERS]}{'…' * (len(text) > _QUOTED_CHARACTERS)}”"
