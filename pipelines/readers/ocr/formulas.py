"""Writes a formula that stands on one line as LaTeX, taking its subscripts and superscripts from the ink."""

import statistics
import unicodedata
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import regex
from msgspec.structs import replace

from pipelines.imaging.ink import Marks, Pixels, find_marks
from pipelines.model.page import Block
from pipelines.readers.ocr.recognition.transcript import Character, Transcript
from pipelines.readers.ocr.strip import own_ink
from pipelines.readers.ocr.words import is_text

_ON_THE_AXIS = "=≡≈≠≤≥<>+×()[]"  # Their middles are level, a quarter of an em above the baseline.
_SCRIPT_SIGNS = "+-−*∞"
# In heights of a capital, downwards from the axis.
_SUPERSCRIPT_FOOT = 0.1  # A letter on the baseline ends at 0.37.
_SUBSCRIPT_HEAD, _SUBSCRIPT_FOOT = -0.2, 0.48  # A small letter on the baseline starts at -0.3.

_ATOM = regex.compile(r"\p{Latin}{4,}|sin|cos|tan|log|ln|exp|lim|max|min|det|\(\d+\)|\d+(?:\.\d+)?|\S")
_FUNCTIONS = ("sin", "cos", "tan", "log", "ln", "exp", "lim", "max", "min", "det", "sinh", "cosh", "tanh")
_NAMED = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho σsigma τtau "
    "υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega ∂partial ∇nabla "
    "∑sum ∏prod ∫int ∞infty √surd ×times ÷div ·cdot ±pm ∓mp ≈approx ≠neq ≤leq ≥geq ≡equiv ∝propto ∈in ∉notin ⊂subset "
    "∪cup ∩cap ∀forall ∃exists →to ⇒Rightarrow ∠angle ⊥perp …ldots ~sim ^wedge \\backslash"
)
_COMMANDS = {entry[0]: f"\\{entry[1:]}" for entry in _NAMED.split()} | {sign: f"\\{sign}" for sign in "{}%#&$_"}
_COMMANDS["−"] = "-"


def with_latex(block: Block, lines: Sequence[Transcript], pixels: Pixels) -> Block:
    """Rewrites a formula from the lines that lie in it. Its box is in fractions of `pixels`."""
    if block.type != "formula":
        return block
    height, width = pixels.shape
    left, top, right, bottom = block.box
    inside = [
        line
        for line in lines
        if left <= line.strip.x / width <= right and top <= line.strip.y / height <= bottom and is_text(line)
    ]
    middles = np.array([(row.box[1] + row.box[3]) / 2 * height for row in block.lines])
    inside.sort(key=lambda line: (abs(middles - line.strip.y).argmin(), line.strip.x))
    return replace(block, text=" ".join(_to_latex(line, pixels) for line in inside) or block.text)


def _to_latex(line: Transcript, pixels: Pixels) -> str:
    scripts = _scripts(line, find_marks(own_ink(pixels, line.strip).view(np.uint8)))
    latex = ""
    for script, group in groupby(line.characters, key=lambda character: scripts.get(character, "")):
        text = unicodedata.normalize("NFKC", "".join(character.text for character in group))
        if atoms := " ".join(map(_atom, _ATOM.findall(text))):
            if not script:
                latex += f" {atoms}"
            else:  # LaTeX refuses two like scripts on one base.
                latex += f"{' {}' if latex.endswith('}') else ''}{script}{{{atoms}}}"
    return latex.strip()


def _atom(text: str) -> str:
    if text in _FUNCTIONS:
        return f"\\{text}"
    return f"\\text{{{text}}}" if len(text) > 1 and text.isalpha() else _COMMANDS.get(text, text)


def _scripts(line: Transcript, marks: Marks) -> dict[Character, str]:
    """`^` or `_` for each character that is raised or lowered."""
    printed = [character for character in line.characters if not character.text.isspace()]
    extents = _extents(printed, marks, line.strip.length)
    middles = [(top + bottom) / 2 for character, (top, bottom) in extents.items() if character.text in _ON_THE_AXIS]
    heights = [bottom - top for character, (top, bottom) in extents.items() if character.text.isalnum()]
    if not middles or not heights:
        return {}
    axis, capital = statistics.median(middles), float(np.quantile(heights, 0.85))
    scripts = {}
    for character, (top, bottom) in extents.items():
        head, foot = (top - axis) / capital, (bottom - axis) / capital
        if character is printed[0] or not (character.text.isalnum() or character.text in _SCRIPT_SIGNS):
            continue
        if foot < _SUPERSCRIPT_FOOT and head + foot < 2 * _SUBSCRIPT_HEAD:
            scripts[character] = "^"
        elif head > _SUBSCRIPT_HEAD and foot > _SUBSCRIPT_FOOT:
            scripts[character] = "_"
    return scripts


def _extents(printed: Sequence[Character], marks: Marks, length: float) -> dict[Character, tuple[int, int]]:
    """The top and the bottom of the largest mark that is nearest to each character."""
    if not printed:
        return {}
    positions = np.array([character.position * length for character in printed])
    owners = abs((marks.left + marks.width / 2)[:, None] - positions).argmin(axis=1)
    return {
        printed[owners[mark]]: (int(marks.top[mark]), int(marks.top[mark] + marks.height[mark]))
        for mark in np.argsort(marks.area)
    }
