"""From words on a sheet to typed blocks in reading order."""

from pipelines.layout.sheet import Sheet
from pipelines.page import Block, Line, Word


def analyse(sheet: Sheet) -> tuple[Block, ...]:
    blocks = []
    for run in filter(None, sheet.runs):
        w, h = sheet.width, sheet.height
        words = tuple(
            Word(t.text, (t.rect[0] / w, t.rect[1] / h, t.rect[2] / w, t.rect[3] / h), t.confidence) for t in run
        )
        left, top, right, bottom = zip(*(word.box for word in words), strict=True)
        line = Line(" ".join(word.text for word in words), (min(left), min(top), max(right), max(bottom)), words)
        blocks.append(Block("paragraph", line.text, line.box, sum(t.confidence for t in run) / len(run), (line,)))
    return tuple(blocks)
