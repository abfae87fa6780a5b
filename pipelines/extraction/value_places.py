"""Where on a page a label's value may stand."""

import re
from collections.abc import Iterator, Sequence

from pipelines.answers.cells import YEAR
from pipelines.extraction.entries import Entries, Entry
from pipelines.extraction.labels import COLON, NAMES_A_CODE, NUMBERING
from pipelines.layout.tables.entries import is_figure
from pipelines.model.page import Block, Word

SMALL_PRINT = 0.75
LEAST_NAME_WORDS = 3

_ADDRESS = re.compile(r"(?:Unit|Suite|Flat|P\.?O\.? Box) \d|\d+[a-z]?,? (?:[A-Z][\w.]* )+(?:St|Road|Rd|Ave|Lane|Way)")


def value_places(entries: Entries, label: Entry, is_text: bool, has_shape: bool) -> Iterator[Sequence[Word]]:
    """The likeliest first. With `has_shape`, the value can be told by its looks from what else may stand there."""
    colon = next((n for n, word in enumerate(label.words) if COLON.search(word.text)), None)
    if colon is not None:
        last = label.words[colon]
        after = [Word(COLON.split(last.text, 1)[1], last.box), *label.words[colon + 1 :]]
        if words := [word for word in after if word.text]:
            yield words
            return
    if label.text.startswith("("):  # Printed forms put these under the blank.
        is_defined_term = label.text[1:2] in '"“'  # Of a contract, at the start of a line.
        if not is_defined_term and (over := entries.neighbour(label, above=True)):
            yield over.words
        return
    row = entries.row_of(label)
    if colon is not None or _has_value_beside(label, row, is_text):
        yield from (one.words for one in row if one.place == label.place + 1 and not _is_box(entries, one, label))
    elif not is_text and label.block.type == "table" and len(row) == 2 and row[0] is label:
        yield row[1].words  # As a bill's total, past the empty columns of its items.
    if label.line == 1 and _is_key_figures(label.block) and (over := entries.neighbour(label, above=True)):
        yield over.words
    under = entries.neighbour(label, above=False)
    if not under or _is_box(entries, under, label):
        return
    if label.block.type == "table":
        has_value_under = _is_only_value(entries, under, label) or _is_smaller(entries, label.words, under.words)
    else:  # Under a section's heading stands its first line.
        has_value_under = colon is not None or not is_text or (len(under.words) == 1 and _has_digits(under.text))
    if has_value_under or has_shape:
        yield under.words


def _is_only_value(entries: Entries, entry: Entry, heading: Entry) -> bool:
    """Under a column's heading stand many values, unless it has only one, or a header or an address comes next."""
    if any(is_figure(one.text) for one in entries.row_of(heading)):
        return False
    if heading.block.text.strip().count("\n") == 1:
        return True
    after = entries.neighbour(entry, above=False)
    if after and not _has_digits(entry.text) and _ADDRESS.match(after.text):
        return True
    return _has_digits(entry.text) and not (after and any(_has_digits(one.text) for one in entries.row_of(after)))


def _is_box(entries: Entries, entry: Entry, label: Entry) -> bool:
    """Whether it has a label of its own, numbered like this one or in smaller type than the rest of it."""
    first, *rest = entries.lines_of(entry.words)
    is_numbered = all(NUMBERING.match(one.text) for one in (entry, label))
    return is_numbered or (bool(rest) and _is_smaller(entries, first, rest[0]))


def _is_smaller(entries: Entries, words: Sequence[Word], others: Sequence[Word]) -> bool:
    return entries.height_of(words) < SMALL_PRINT * entries.height_of(others)


def _has_digits(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _opens_form(label: Entry, row: Sequence[Entry]) -> bool:
    """A form's first row passes for a header. But no code heads a column, and no name one of unlike values."""
    beside = next((one.text for one in row if one.place == label.place + 1), "")
    if NAMES_A_CODE.search(label.text):
        return _has_digits(beside) and beside == beside.upper() and not YEAR.fullmatch(beside)
    values = [line.partition("\t")[2] for line in label.block.text.split("\n")[1:]]
    is_mixed = len(set(map(_has_digits, filter(None, values)))) == 2
    return len(row) == 2 and is_mixed and sum(word.istitle() for word in beside.split()) >= LEAST_NAME_WORDS


def _is_key_figures(block: Block) -> bool:
    """Two rows, with a label under each figure."""
    first, *rest = block.text.split("\n")
    return block.type == "table" and len(rest) == 1 and all(map(is_figure, first.split("\t")))


def _has_value_beside(label: Entry, row: Sequence[Entry], is_text: bool) -> bool:
    """In a table's header, or among headings, what stands beside a label is only another label."""
    if label.block.type != "table":
        is_last_pair = len(row) == label.place + 2 and all(COLON.search(one.text) for one in row[:-2])
        return is_last_pair and label.block.type != "heading"
    width, html = label.block.text.partition("\n")[0].count("\t") + 1, label.block.html
    is_header = label.line == 0 and ("<th" in html if html else width > 2)
    are_in_turn = label.place % 2 == width % 2 == 0 and not any(
        is_figure(one.text) for one in row if one.place % 2 == 0
    )
    is_heading = is_header and is_text and not _opens_form(label, row)
    return (are_in_turn or row[-1].place == label.place + 1) and not is_heading
