import asyncio
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.layout.markdown import to_text
from pipelines.readers.vision.adapter import load_adapter
from pipelines.readers.vision.loops import LoopWatch
from tests.pdfs import Pdf
from tests.pipelines.readers.vision.scripted import (
    ADAPTER,
    LEDGER_ROW,
    LEDGER_ROWS,
    PARAGRAPHS,
    Scripted,
    diary_reply,
    diary_view,
    ledger_reply,
    ledger_view,
    marker,
    read,
    reader_of,
    viewed,
)

LOOPED = "the model fell into a loop"
ENDLESS = 40_000  # Characters, at which a limit on tokens would end a reply.
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def stopped_at(reply, view, step=4):
    watch = LoopWatch(load_adapter(ADAPTER).parse, view)
    return next((end for end in range(0, len(reply), step) if watch.look(reply[:end]) is not None), None)


def stumbling():
    choose = random.Random(0).choice
    return "".join(f"TILL {choose(['ID', 'NAME', 'TOTAL'])}: 9{choose(',.')}500\n" for _ in range(3000))


LOOPS = {
    "phrase": lambda: "and so on " * 4000,
    "paragraph": lambda: f"{PARAGRAPHS[0]} {PARAGRAPHS[1]}\n" * 100,
    "counting": lambda: "".join(f"Item {n}, " for n in range(5000)),
    "stumbling": stumbling,
    "dots": lambda: ". " * 20_000,
    "line breaks": lambda: "\n" * ENDLESS,
    "spacing in a formula": lambda: marker((0.1, 0.6, 0.9, 0.7), "formula") + "\\quad " * 7000,
    "empty cells": lambda: "<table><tr>" + "<td></td>" * 5000,
    "one place": lambda: f"\n{marker((0.1, 0.1, 0.9, 0.2), 'image')}" * 2000,
    "drifting": lambda: "".join(
        f"\n{marker((0.1, 0.13 + n / 100, 0.9, 0.14 + n / 100))}The horses were tired." for n in range(900)
    ),
    "description": lambda: marker((0.1, 0.6, 0.9, 0.9), "chart") + "".join(f"| {n} | 5 |\n" for n in range(4000)),
}


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_is_stopped_early_and_the_text_before_it_kept(name):
    reader = reader_of(Scripted(diary_reply().rstrip() + " " + LOOPS[name](), "length"))
    content = asyncio.run(reader.read(diary_view(scanned=True)))
    assert content.doubts[0] == LOOPED
    assert content.confidence <= 0.3
    assert len(content.raw) < ENDLESS / 5
    assert PARAGRAPHS[0] in to_text(content.blocks) and PARAGRAPHS[1] in to_text(content.blocks)
    assert len(to_text(content.blocks)) < 2 * sum(map(len, PARAGRAPHS))
    assert reader.engine.running == 0


@seeded
@given(st.text("abcdefgh ,.字", min_size=1, max_size=200), st.booleans(), st.integers(1, 60))
def test_any_unit_that_repeats_or_counts_for_ever_is_stopped(unit, counts, step):
    loop = "".join(f"{unit}x{n if counts else ''}" for n in range(8000 // len(unit)))
    assert stopped_at(diary_reply() + loop, diary_view(scanned=True), step) < 4000


@seeded
@given(st.integers(0, 2**32))
def test_text_that_does_not_repeat_is_no_loop_however_long(seed):
    words = random.Random(seed).choices(" ".join(PARAGRAPHS).split(), k=1500)
    assert stopped_at(diary_reply() + " ".join(words), diary_view(scanned=True), step=50) is None


@pytest.mark.parametrize("scanned", [True, False])
def test_a_ledger_with_equal_rows_survives(scanned):
    content = read(ledger_view(scanned), ledger_reply())
    assert content.doubts == ()
    assert content.blocks[0].text.split("\n") == ["\t".join(LEDGER_ROW)] * LEDGER_ROWS


def test_a_ledger_that_outgrows_its_page_is_a_loop():
    content = read(ledger_view(), Scripted(ledger_reply(rows=1000), "length"))
    assert content.doubts[0] == LOOPED
    assert content.raw.count("<tr>") < 300


def test_contents_with_dot_leaders_and_counting_numbers_survive():
    lines = [f"Chapter {n} {'. ' * 60}{10 * n}" for n in range(1, 41)]
    view = viewed(Pdf().text(72, 100, "\n".join(lines), size=11).scanned())
    content = read(view, marker((0.11, 0.11, 0.9, 0.8)) + "\n".join(lines))
    assert content.doubts == ()
    assert content.blocks[0].text.count("Chapter") == 40


def test_an_empty_form_survives():
    view = viewed(Pdf().table(range(60, 560, 50), 60, [["Name"], *[[]] * 30]).scanned())
    rows = f"<tr><td>Name</td>{'<td></td>' * 8}</tr>" + f"<tr>{'<td></td>' * 9}</tr>" * 30
    assert read(view, f"{marker((0.1, 0.07, 0.84, 0.86), 'table')}<table>{rows}</table>").doubts == ()


def test_equal_labels_survive_where_the_text_layer_has_them():
    pdf, label = Pdf(), "Return to the archive desk"
    for n in range(12):
        pdf.text(72, 100 + 50 * n, label)
    reply = "".join(f"{marker((0.11, (90 + 50 * n) / 792, 0.35, (104 + 50 * n) / 792))}{label}\n" for n in range(12))
    assert read(viewed(pdf), reply).doubts == ()


def test_a_loop_that_the_model_leaves_by_itself_is_still_one():
    first = diary_reply(PARAGRAPHS[:1])
    assert read(diary_view(), first * 4 + diary_reply()).doubts[0] == LOOPED
