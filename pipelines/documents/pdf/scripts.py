"""Superscripts, subscripts and footnote marks, written as such so that they never fuse with a number."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from pipelines.documents.pdf.spans import LEVEL, Char, Line, Span, has_true_size, is_painted, respell
from pipelines.layout.geometry import union
from pipelines.layout.marks import SCRIPT_SCALE, as_script, script_of

LONGEST_SCRIPT = 16  # Characters, as in a list of references.
REACH_EM = 0.6
ATTACHED_EM = -0.25, 0.35  # From the end of a glyph to its script.
TOUCHING_EM = 0.15
TALL_EM = 0.7
LEVEL_PT = 0.4


def mark_scripts(lines: Sequence[Line]) -> list[Line]:
    """Returns the lines less those that were only another's script."""
    level = [line for line in lines if line["dir"][0] > LEVEL and not line["wmode"]]
    adopted = _adopt_strays(level)
    for line in level:
        if len(line["spans"]) > 1:
            _mark(line)
    return [line for line in lines if id(line) not in adopted]


def _mark(line: Line) -> None:
    spans = [(span, _printed(span)) for span in line["spans"] if span["text"].strip() and is_painted(span)]
    baselines = [chars[0]["origin"][1] for _, chars in spans]
    if len(spans) < 2 or max(baselines) - min(baselines) < LEVEL_PT:
        return
    base, right = 1, spans[0][1][-1]["bbox"][2]
    for position, (span, chars) in enumerate(spans):
        size = _size(spans[base][0])
        # The number that opens a footnote stays as it is, unless it touches the first word.
        gap = (chars[0]["bbox"][0] if position else spans[1][1][0]["bbox"][0]) - right
        near = gap < (REACH_EM if position else TOUCHING_EM) * size and len(chars) <= LONGEST_SCRIPT
        script = script_of(_size(span), baselines[position], size, baselines[base]) if size > 0 else None
        if script and near and (span["size"] <= SCRIPT_SCALE[1] * size or _is_mark(chars, gap / size)):
            for char, letter in zip(span["chars"], as_script(span["text"], script), strict=True):
                char["c"] = letter
            respell(span)
        elif position or not script:
            base = position
        right = chars[-1]["bbox"][2]


def _is_mark(chars: Sequence[Char], gap_em: float) -> bool:
    """At full size, only a short number that touches its word is taken for one."""
    return gap_em < TOUCHING_EM and len(chars) <= 3 and all(char["c"].isdecimal() for char in chars)


def _size(span: Span) -> float:
    """The height of its tallest glyphs stands in for a size that means nothing."""
    size: float = span["size"]
    return size if has_true_size(span) else max(char["origin"][1] - char["bbox"][1] for char in span["chars"]) / TALL_EM


def _printed(span: Span) -> Sequence[Char]:
    text: str = span["text"]
    chars: list[Char] = span["chars"]
    return chars[len(text) - len(text.lstrip()) : len(text.rstrip())]


def _adopt_strays(lines: Sequence[Line]) -> set[int]:
    """Browsers and office suites may draw a script after its whole line. Returns the ids of those put back."""
    hosts = sorted(lines, key=lambda line: line["spans"][0]["origin"][1])
    baselines = [line["spans"][0]["origin"][1] for line in hosts]
    adopted: set[int] = set()
    for line, baseline in zip(hosts, baselines, strict=True):
        span = line["spans"][0]
        if len(span["text"]) > LONGEST_SCRIPT or len(line["spans"]) > 1:
            continue
        size = span["size"]
        above = hosts[bisect_left(baselines, baseline - 0.8 * size) : bisect_left(baselines, baseline - 0.1 * size)]
        below = hosts[bisect_right(baselines, baseline + 0.1 * size) : bisect_right(baselines, baseline + 1.2 * size)]
        for host in (*below, *above):
            beside = host["bbox"][0] < span["bbox"][0] < host["bbox"][2] + size
            if beside and id(host) not in adopted and span["text"].strip() and _splice(span, host):
                adopted.add(id(line))
                break
    return adopted


def _splice(stray: Span, host: Line) -> bool:
    left, _, right, _ = stray["bbox"]
    for position, span in enumerate(host["spans"]):
        em, chars = span["size"], span["chars"]
        if stray["size"] > SCRIPT_SCALE[1] * em or not is_painted(span):
            continue
        if not script_of(stray["size"], stray["origin"][1], em, chars[-1]["origin"][1]):
            continue
        before = [n for n, char in enumerate(chars) if char["bbox"][0] < left - 0.1 * em and not char["c"].isspace()]
        if not before or not ATTACHED_EM[0] * em < left - chars[before[-1]]["bbox"][2] < ATTACHED_EM[1] * em:
            continue
        head, tail = chars[: before[-1] + 1], chars[before[-1] + 1 :]
        following = next((char for char in tail if not char["c"].isspace()), None)
        if following and following["bbox"][0] < right - TOUCHING_EM * em:
            continue
        if following and following["bbox"][0] - right < TOUCHING_EM * em:  # The gap was only the script's place.
            tail = tail[tail.index(following) :]
        host["spans"][position : position + 1] = [_part(span, head), stray, *([_part(span, tail)] if tail else [])]
        return True
    return False


def _part(span: Span, chars: list[Char]) -> Span:
    part = {**span, "chars": chars, "origin": chars[0]["origin"], "bbox": union(char["bbox"] for char in chars)}
    respell(part)
    return part
