"""From a reply to a page's content, with its confidence and the reasons to doubt it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from pipelines.model.page import Block, Content
from pipelines.readers.vision.align import aligned
from pipelines.readers.vision.elements import Parser, assemble
from pipelines.readers.vision.letters import count_letters
from pipelines.readers.vision.loops import find_loop
from pipelines.readers.vision.matching import Matching
from pipelines.readers.vision.passages import Findings, check_passages
from pipelines.readers.vision.reply import Reply
from pipelines.readers.vision.restore import with_skipped_blocks
from pipelines.readers.vision.run_on import whole_reading
from pipelines.readers.vision.view import View

# Factors of confidence. Each takes the surest reading below the default of `reading.low_confidence`.
_FAULTY = 0.3
_DOUBTED = 0.75
_DISPUTED_BLAME = 0.25  # The part of a dispute with OCR that counts against the model, which is mostly the better.

_UNSURE = 0.9  # A likelihood below this is worth a word to the reviewer.
_MIN_WRITING = 20  # Letters. On a page with fewer, finding nothing is no reason to ask again.


class Judgement(NamedTuple):
    content: Content
    faulty: bool  # The reply is broken in a way that another attempt may mend.
    contradicted: bool  # The layer or the ink speaks against it.


def judge(reply: Reply, parse: Parser, view: View) -> Judgement:
    elements = parse(reply.text)
    whole = whole_reading(elements, view)
    loop = None if whole else find_loop(reply.text, elements, view)
    elements = whole or (elements if loop is None else parse(reply.text[:loop]))
    # Only the content counts. The tokens of a box are uncertain even when it is right.
    blocks = assemble(replace(e.block, confidence=reply.likelihood(e.start, e.end)) for e in elements)
    matching = Matching(blocks, view.layer) if view.layer else None
    blocks = _corroborated(blocks, matching) if matching else blocks
    weights = [count_letters(block) + 1 for block in blocks]
    likelihood = sum(b.confidence * weight for b, weight in zip(blocks, weights, strict=True)) / max(sum(weights), 1)

    findings, disputed = check_passages(blocks, view, matching) if blocks else Findings([], False)
    blamed = {n for finding in findings for n in finding.blocks}
    blocks = tuple(replace(b, confidence=b.confidence * _FAULTY) if n in blamed else b for n, b in enumerate(blocks))

    fault = None if whole else _fault(reply, looped=loop is not None, empty=not blocks)
    doubts = [*filter(None, [fault]), *(finding.doubt for finding in findings)]
    doubts += ["part of the image file is missing"] * view.truncated
    confidence = likelihood * (_FAULTY if fault else _DOUBTED if doubts else 1)
    disputed = disputed and not fault
    confidence *= math.prod(1 - finding.share * (_DISPUTED_BLAME if disputed else 1) for finding in findings)
    if blocks and likelihood < _UNSURE:
        doubts.append("the model was unsure of its words")

    if matching:
        blocks = aligned(blocks, matching)
        blocks = with_skipped_blocks(blocks, matching) if disputed else blocks
    content = Content(blocks, confidence, tuple(doubts), rotation=view.rotation, raw=reply.text, disputed=disputed)
    bare = not blocks and reply.finished and loop is None and view.ink.least.sum() < _MIN_WRITING
    return Judgement(content, bool(fault) and not bare, bool(findings))


def _corroborated(blocks: Sequence[Block], matching: Matching) -> tuple[Block, ...]:
    """A word that a second reader has too is right, however unlikely the model found it. A table's shape may not be."""
    surer = []
    for n, block in enumerate(blocks):
        share = 0.0 if block.type == "table" else min(1.0, matching.letters_borne_out(n) / max(count_letters(block), 1))
        surer.append(replace(block, confidence=share + (1 - share) * block.confidence))
    return tuple(surer)


def _fault(reply: Reply, looped: bool, empty: bool) -> str | None:
    if looped:
        return "the model fell into a loop"
    if not reply.finished:
        return "the model's reply was cut off"
    if empty:
        return "the model's reply holds no page" if reply.text.strip() else "the model found nothing on a page with ink"
    return None
