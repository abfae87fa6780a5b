"""A content stream in the making, with the clips, masks, groups and patterns that are open."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import pymupdf

from pipelines.documents.pdf.objects import add_object, add_stream

DEEPEST = 27  # PDF/A allows 28 saved graphics states.
MOST_BYTES = 16 << 20  # Of a page's operators. Beyond that an image is smaller, and quicker to make and to show.
EVERYWHERE = "-32000 -32000 32000 32000"
# A resource is named by the letter of its kind and the number of its object.
KINDS = {"F": "Font", "X": "XObject", "G": "ExtGState", "P": "Pattern"}

_RESOURCE = re.compile(r"/([FXGP])(\d+) ")


@dataclass
class Level:
    close: Callable[[str], str]  # Makes, of its operators, those of the level above.
    operators: list[str] = field(default_factory=list)  # Of each thing that is drawn in it.
    depths: list[int] = field(default_factory=list)  # How many graphics states each saves within one another.

    @property
    def depth(self) -> int:
        return max([depth + 1 for depth in self.depths[:-1]] + self.depths[-1:], default=0)


class Content:
    def __init__(self, pdf: pymupdf.Document) -> None:
        self._pdf = pdf
        self._levels = [Level(str)]
        self._states: dict[str, int] = {}
        self._bytes = 0

    @property
    def level(self) -> Level:
        return self._levels[-1]

    def draw(self, operators: str) -> None:
        self._bytes += len(operators)
        if self._bytes > MOST_BYTES:
            raise ValueError("the page has too many paths")
        self._append(operators, 0)

    def open(self, close: Callable[[str], str] = str) -> None:
        self._levels.append(Level(close))

    def take(self) -> str:
        """Ends the innermost level, and gives its operators."""
        level = self._levels.pop()
        if level.depth > DEEPEST:
            raise ValueError("the page's clips and groups lie too deep in one another")
        # Nothing follows the last thing, so it need not save the state. A long chain of clips then saves none.
        return "".join([f"q {operators} Q\n" for operators in level.operators[:-1]] + level.operators[-1:])

    def close(self) -> None:
        level = self.level
        if operators := self.take():
            self._append(level.close(operators), level.depth)

    def state(self, entries: str) -> str:
        if entries not in self._states:
            self._states[entries] = add_object(self._pdf, f"<</Type/ExtGState{entries}>>")
        return f"/G{self._states[entries]} gs"

    def stream(self, operators: str, entries: str) -> int:
        return add_stream(self._pdf, operators.encode(), f"{entries}/Resources{resources_of(operators)}")

    def form(self, operators: str, bounds: str = EVERYWHERE, group: str | None = None) -> int:
        """`group` has the entries of a transparency group, if the form is one."""
        transparency = "" if group is None else f"/Group<</S/Transparency{group}>>"
        return self.stream(operators, f"/Type/XObject/Subtype/Form/BBox[{bounds}]{transparency}")

    def masked(self, operators: str, mask: str, backdrop: str | None = None) -> str:
        """Through the opacity of `mask`, or with a backdrop through its luminosity."""
        kind = "/Alpha" if backdrop is None else f"/Luminosity/BC[{backdrop}]"
        state = self.state(f"/SMask<</Type/Mask/S{kind}/G {self.form(mask, group='/CS/DeviceRGB')} 0 R>>")
        return f"{state} /X{self.form(operators, group='')} Do"  # In a group, or an inner mask would replace this one.

    def _append(self, operators: str, depth: int) -> None:
        self.level.operators.append(operators)
        self.level.depths.append(depth)


def resources_of(operators: str) -> str:
    named = dict.fromkeys(_RESOURCE.findall(operators))
    kinds = {
        kind: "".join(f"/{letter}{xref} {xref} 0 R" for first, xref in named if first == letter)
        for letter, kind in KINDS.items()
    }
    return f"<<{''.join(f'/{kind}<<{names}>>' for kind, names in kinds.items() if names)}>>"
