"""A whole page from a seed: headings in one house style, text that could be taken for them, and tables."""

from dataclasses import replace
from random import Random

from tests.typeset.model import SourcePage, SourceText, TextLook
from tests.typeset.tables import make_table
from tests.typeset.words import phrase, prose, sentence, title

COLOURS = ("1F4E79", "2E74B5", "A02020", "2F6B3A")
MAJOR_LOOKS = (
    TextLook(1.6, bold=True),
    TextLook(1.4, sans=True),
    TextLook(1.2, bold=True),
    TextLook(1.2, small_caps=True, centred=True),
    TextLook(1.1, bold=True, sans=True),
    TextLook(bold=True, centred=True),
    TextLook(bold=True),
)
MINOR_LOOKS = (
    TextLook(1.15),
    TextLook(1.1, bold=True),
    TextLook(bold=True),
    TextLook(bold=True),
    TextLook(bold=True, italic=True),
    TextLook(italic=True),
    TextLook(underline=True),
    TextLook(small_caps=True),
    TextLook(0.9, bold=True, sans=True),
)


def make_page(seed, slides=False):
    """`slides` says whether the typesetter can turn one page to landscape."""
    rng = Random(seed)
    if slides and rng.random() < 0.12:
        return _slide(rng)
    page = SourcePage(columns=rng.choice([1, 1, 2]), font=rng.randrange(4), size_pt=rng.choice([9, 10, 10, 11]))
    page.leading, page.justified = rng.choice([1.15, 1.2, 1.35]), rng.random() < 0.5
    body, headings = TextLook(after_pt=rng.choice([3, 6, 9])), _HouseStyle(rng)
    tables = rng.choice([0, 1, 1, 1, 2])
    sections = rng.randint(2, 3) + (page.columns - 1) * 2 + (tables == 0)
    with_table = rng.sample(range(sections), tables)
    if rng.random() < 0.5:
        page.parts.append(SourceText("paragraph", prose(rng, 2), body))
    for section in range(sections):
        page.parts += headings.opening(first=section == 0)
        if section not in with_table or rng.random() < 0.8:
            lead = f"{phrase(rng, 2)}." if rng.random() < 0.15 else ""
            page.parts.append(SourceText("paragraph", prose(rng, rng.randint(2, 4)), body, lead))
        if section in with_table:
            page.parts += _captioned(rng, make_table(rng, page.columns > 1, 12 // tables), body)
        elif rng.random() < 0.6:
            page.parts += _aside(rng, body)
    return page


class _HouseStyle:
    def __init__(self, rng):
        self.rng, self.numbers = rng, [rng.randint(1, 8), 0]
        colour = rng.choice(COLOURS) if rng.random() < 0.35 else "000000"
        spacing = {"colour": colour, "before_pt": rng.choice([6, 10, 14]), "after_pt": rng.choice([0, 3, 6])}
        self.looks = [replace(rng.choice(looks), **spacing) for looks in (MAJOR_LOOKS, MINOR_LOOKS)]
        self.numbering = rng.choice(["", "", "", "decimal", "decimal", "letters"])
        self.capitals, self.wording = rng.random() < 0.25, rng.choice([title, phrase])

    def opening(self, first):
        levels = self.rng.choice([[0], [0, 1]] if first else [[0], [1], [1], [0, 1]])
        return [self._heading(level) for level in levels]

    def _heading(self, level):
        major, minor = self.numbers = [self.numbers[0], self.numbers[1] + 1] if level else [self.numbers[0] + 1, 0]
        labels = {
            "": ("", ""),
            "decimal": (f"{major}", f"{major}.{minor}"),
            "letters": ("I" * (major % 3 + 1) + ".", f"{chr(ord('A') + minor - 1)}."),
        }
        text = self.wording(self.rng, self.rng.choice([1, 2, 2, 3, 4, 5, 9]))
        text = text.upper() if self.capitals and not level else text
        return SourceText("heading", f"{labels[self.numbering][level]} {text}".strip(), self.looks[level])


def _captioned(rng, table, body):
    look = replace(body, bold=rng.random() < 0.5, centred=rng.random() < 0.4, after_pt=4)
    caption = SourceText("caption", f"Table {rng.randint(1, 9)}{rng.choice('.:')} {phrase(rng, 5)}", look)
    note = SourceText("paragraph", f"Source: {title(rng, 3)}.", replace(body, scale=0.8))
    return rng.choice([[table], [caption, table], [caption, table, note], [table, caption]])


def _aside(rng, body):
    """What is short or stands out, and is no heading."""
    items = [SourceText("item", phrase(rng, rng.randint(2, 8)), replace(body, after_pt=2)) for _ in range(3)]
    steps = [SourceText("paragraph", f"{number}. {sentence(rng, 7)}", body) for number in (1, 2, 3)]
    fields = [SourceText("paragraph", title(rng, 2), body, f"{title(rng, 1)}:") for _ in range(3)]
    quotation = SourceText("paragraph", sentence(rng, 9), replace(body, italic=True, centred=True))
    warning = SourceText("paragraph", sentence(rng, 10), replace(body, bold=True))
    opener = SourceText("paragraph", sentence(rng, 5)[:-1] + ":", body)
    return rng.choice([[opener, *items], steps, fields, [quotation], [warning]])


def _slide(rng):
    page = SourcePage(font=rng.randrange(4), size_pt=rng.choice([14, 16]), slide=True)
    look = TextLook(rng.choice([1.4, 2]), bold=rng.random() < 0.5, colour=rng.choice(COLOURS), after_pt=16)
    page.parts.append(SourceText("heading", title(rng, rng.randint(2, 6)), look))
    for _ in range(rng.randint(0, 3)):
        page.parts.append(SourceText("item", phrase(rng, rng.randint(3, 9)), TextLook(after_pt=6)))
    page.parts.append(make_table(rng, narrow=True, most_rows=5))
    return page
