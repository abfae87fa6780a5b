"""What printers put among the lines of a page, and how they set columns."""

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw
from rapidfuzz import fuzz

from pipelines.model.page import Content
from pipelines.readers.ocr.confidence import STAMPED, UNREAD_FRACTION
from tests.scans import LINES, font, grainy, note, ocr_reader, paper, scan_of, settings, text_of, typeset, write
from tests.script_samples import ENGLISH

LOW = settings().low_confidence
WORDS = [word.strip(",.").lower() for word in ENGLISH.split()]


def read(page: Image.Image) -> Content:
    return ocr_reader().read(scan_of(page))


def body_of(content: Content) -> str:
    return " ".join(word for block in content.blocks if block.type != "footer" for word in block.text.split())


@pytest.mark.parametrize("face", ["tiro", "helv", "tibo"])
def test_fractions_stay_fractions(face: str) -> None:
    lines = ["Canal shares stood at 98½ in May", "and rose to 101¼ before they fell", "to 7¾ when the bank closed."]
    content = read(write(paper((704, 260)), lines, face=face))
    assert text_of(content) == " ".join(lines) and content.confidence >= LOW


@pytest.mark.parametrize("face", ["tiro", "helv", "tibo", "tiit", "cour"])
def test_plain_figures_are_no_fractions(face: str) -> None:
    lines = ["In 1912 and 1914 there were 134", "ships, 9812 casks, 1/4 of 738,", "and 12% of 2014 or 7234 bales."]
    content = read(write(paper((760, 260)), lines, face=face))
    assert text_of(content) == " ".join(lines) and UNREAD_FRACTION not in content.doubts


def test_stacked_fraction_is_right_or_flagged() -> None:
    page = write(paper((704, 200)), ["The shares stood at 98", "when the bank closed"])
    left = 62 + round(font(32).getlength("The shares stood at 98"))
    write(write(page, ["3"], (left, 58), 18), ["8"], (left, 79), 18)
    ImageDraw.Draw(page).line((left - 1, 78, left + 10, 78), 0)
    content = read(page)
    assert "98⅜" in text_of(content) or content.confidence < LOW


def test_raised_figures_stay_out_of_their_numbers() -> None:
    html = f"<p>{ENGLISH}</p><p>The quay was built in 1887<sup>12</sup> and holds 10<sup>6</sup> tons of salt.</p>"
    assert text_of(read(typeset(html))).endswith("in 1887¹² and holds 10⁶ tons of salt.")


@pytest.mark.parametrize(("face", "depth"), [("tiro", 2), ("helv", 2), ("tibo", 3)])
def test_drop_cap_starts_its_word(face: str, depth: int) -> None:
    size = round((1.4 * (depth - 1) + 0.7) * 32 / 0.7)
    lines = ["he harbour master kept a ledger", *LINES[1:]]
    page, indent = paper((800, 352)), 68 + round(font(size, face).getlength("T"))
    baseline = 60 + 1.4 * 32 * (depth - 1) + font(32, face).getmetrics()[0]
    ImageDraw.Draw(page).text((60, baseline), "T", 0, font(size, face), anchor="ls")
    write(page, lines[:depth], (indent, 60), face=face)
    write(page, [""] * depth + lines[depth:], face=face)
    assert text_of(read(page)) == " ".join(LINES)


@pytest.mark.parametrize("tick", ["cross", "tick that overshoots"])
def test_tick_boxes_say_whether_they_are_ticked(tick: str) -> None:
    labels = ["Cargo was landed", "Cargo was refused", "Harbour dues paid"]
    page = write(paper((704, 260)), labels, (110, 60))
    draw = ImageDraw.Draw(page)
    for row in range(3):
        draw.rectangle((60, 64 + 45 * row, 86, 90 + 45 * row), outline=0, width=2)
    if tick == "cross":
        draw.line((62, 111, 84, 133), 0, 3), draw.line((62, 133, 84, 111), 0, 3)
    else:
        draw.line((65, 121, 73, 131, 92, 102), 0, 3)
    assert text_of(read(page)) == "☐ {} ☒ {} ☐ {}".format(*labels)


@pytest.mark.parametrize(("text", "face"), [("Plan O D B 0 8 Q", "helv"), ("Ward O D 0 B", "cobo")])
def test_letters_are_no_tick_boxes(text: str, face: str) -> None:
    assert not {"☐", "☒"} & set(text_of(read(write(paper((704, 150)), [text], face=face))))


def test_square_ideographs_are_no_tick_boxes() -> None:
    lines = ["口岸的船回国以后经过港口", "入口旁边有田园和图书馆"]
    assert text_of(read(note(lines, "cjk"))).replace(" ", "") == "".join(lines)


def test_line_numbers_stay_out_of_the_sentences() -> None:
    lines = [" ".join(WORDS[start : start + 7]) for start in range(0, 49, 7)]
    page = write(write(paper((900, 450)), lines, (130, 60)), list(map(str, range(1, 8))))
    assert body_of(read(page)) == " ".join(lines)


def stamped(page: Image.Image, tone: int, places: list[tuple[int, int]]) -> Image.Image:
    stamp = write(paper((430, 90)), ["PORT ARCHIVE"], (5, 5), 58, tone, "helv").rotate(20, expand=True, fillcolor=255)
    for place in places:
        layer = paper(page.size)
        layer.paste(stamp, place)
        page = ImageChops.darker(page, layer)
    return page


def test_pale_watermark_is_taken_out_and_a_pencil_note_is_not() -> None:
    page = paper((1200, 760))
    page.paste(typeset(f"<p>{ENGLISH}</p>"))
    write(page, ["Seen by the clerk of the port"], (60, 680), tone=170)
    content = read(grainy(stamped(page, 180, [(x, y) for x in (60, 620) for y in (0, 190, 380)]), 3))
    assert body_of(content).startswith(ENGLISH) and "Seen by the clerk" in text_of(content)
    assert "ARCHIVE" not in body_of(content)


def test_dark_stamp_across_the_text_flags_the_page() -> None:
    page = paper((1200, 600))
    page.paste(typeset(f"<p>{ENGLISH}</p>"))
    content = read(stamped(page, 0, [(330, 215)]))
    assert content.confidence < LOW and STAMPED in content.doubts


def justified(page: Image.Image, left: int, top: int, count: int, random: np.random.Generator) -> list[str]:
    lines, face, width = [], font(20), 300
    for row in range(count):
        words: list[str] = []
        while face.getlength(" ".join([*words, word := str(random.choice(WORDS))])) < width:
            words.append(word)
        space, x = (width - face.getlength("".join(words))) / (len(words) - 1), float(left)
        for word in words:
            ImageDraw.Draw(page).text((x, top + 24 * row), word, 0, face)
            x += face.getlength(word) + space
        lines.append(" ".join(words))
    return lines


@pytest.mark.parametrize(("ruled", "shear"), [(True, 0), (True, 0.015), (False, 0.01)])
def test_newspaper_is_read_down_its_close_columns_and_then_below_the_rule(ruled: bool, shear: float) -> None:
    page, random, lefts = paper((1040, 1010)), np.random.default_rng(1), (40, 358, 676)
    draw = ImageDraw.Draw(page)
    lines = justified(page, lefts[0], 40, 22, random)
    write(page, ["News From The Northern Ports"], (420, 40), 36, face="tibo")
    lines += ["News From The Northern Ports"]
    lines += [line for left in lefts[1:] for line in justified(page, left, 112, 19, random)]
    draw.line((40, 588, 976, 588), 0, 2)
    lines += [line for left in lefts for line in justified(page, left, 604, 15, random)]
    for x, top, bottom in ((349, 40, 575), (667, 112, 575), (349, 604, 965), (667, 604, 965)) if ruled else ():
        draw.line((x, top, x, bottom), 0, 1)
    page = page.transform(
        page.size, Image.Transform.AFFINE, (1, -shear, 0, 0, 1, 0), Image.Resampling.BICUBIC, None, 255
    )
    assert fuzz.ratio(text_of(read(page)), " ".join(lines)) >= 99


def test_table_of_long_cells_is_still_read_across() -> None:
    random, long_words = np.random.default_rng(2), [word for word in WORDS if len(word) in (6, 7)]
    rows = [[" ".join(random.choice(long_words, 3)).title() for _ in range(2)] for _ in range(14)]
    page = paper((900, 560))
    for left, cells in zip((40, 320), zip(*rows, strict=True), strict=True):
        write(page, cells, (left, 40), 24)
    assert fuzz.ratio(text_of(read(page)), " ".join(cell for row in rows for cell in row)) >= 98


def test_narrow_letters_survive() -> None:
    lines = ["A trillion little bills fill the till,", "illicit Illinois filling in civilities", *LINES[2:]]
    assert text_of(read(note(lines, "helv"))) == " ".join(lines)
