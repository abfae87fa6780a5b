"""Formulas put together from the places of their glyphs: scripts, limits, fractions, roots and accents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pipelines.layout.atoms import (
    AXIS_EM,
    GAP_EM,
    LEVEL_EM,
    PAUSES,
    SCRIPT_SCALE,
    Atom,
    Chain,
    built,
    chains_of,
    is_script,
    to_latex,
)
from pipelines.layout.geometry import grown, holds, overlap, touches, union
from pipelines.layout.sheet import Rect

BAR_GAP_EM = 0.7  # From a bar to the ink above or below it.
OVERLINE_GAP_EM = 0.3
BAR_REACH_EM = 2.2
BAR_SLACK_EM = 0.8  # A bar is no longer than this beyond the wider of its two parts.
CENTRED_EM = 0.35
LIMIT_GAP_EM = 0.75
TALL_EM = 1.4
ROOT = "\\surd"
INTEGRALS = ("\\int", "\\iint", "\\oint")
OPENERS = ("(", "[", "\\{", "|", "\\|")
ORDINALS = ("\\text{st}", "\\text{nd}", "\\text{rd}", "\\text{th}")


class Formulas(NamedTuple):
    written: list[Atom]  # Those that plain text cannot hold.
    bars: list[Rect]  # Which they have used.
    unwritten: int  # Matrices, cases and whatever else did not come out as one line.


def find_formulas(atoms: list[Atom], bars: Sequence[Rect]) -> Formulas:
    atoms = _with_limits(_with_accents(atoms))
    used: dict[Rect, Atom] = {}
    for bar in sorted(bars, key=lambda bar: bar[2] - bar[0]):  # The inner ones first.
        near = [atom for atom in atoms if touches(grown(bar, BAR_REACH_EM * atom.size), atom.rect)]
        if made := _root(bar, near) or _fraction(bar, near):
            used[bar], gone = made, set(made.glyphs)
            atoms = [*(atom for atom in atoms if atom.glyphs[0] not in gone), made]
    chains = chains_of(atoms)
    spare = [bar for bar in bars if bar not in used]
    written, unwritten = [], 0
    for chain in filter(_is_mathematics, chains):
        if _is_incomplete(chain, chains, spare):
            unwritten += 1
        elif _needs_latex(chain):
            parts = _trimmed(chain.atoms)
            written.append(built(to_latex(parts), parts, chain.baseline, max(part.size for part in parts)))
    taken = {glyph for formula in written for glyph in formula.glyphs}
    return Formulas(written, [bar for bar, made in used.items() if made.glyphs[0] in taken], unwritten)


def _with_accents(atoms: list[Atom]) -> list[Atom]:
    for accent in [atom for atom in atoms if atom.kind == "accent"]:
        reach = accent.rect[0] - 0.3 * accent.size, accent.rect[2] + 0.1 * accent.size
        under = [
            atom
            for atom in atoms
            if atom.kind == "variable"
            and overlap(reach, atom.rect[::2]) > 0
            and -0.1 < (atom.rect[1] - accent.rect[3]) / atom.size < OVERLINE_GAP_EM
        ]
        atoms = [atom for atom in atoms if atom is not accent]
        if under:
            base = max(under, key=lambda atom: overlap(accent.rect[::2], atom.rect[::2]))
            marked = replace(base, latex=f"{accent.latex}{{{base.latex}}}", glyphs=base.glyphs + accent.glyphs)
            atoms[atoms.index(base)] = marked
    return atoms


def _with_limits(atoms: list[Atom]) -> list[Atom]:
    for operator in [atom for atom in atoms if atom.kind == "operator"]:
        em, (_, top, _, bottom) = operator.size, operator.rect
        small = [
            atom
            for atom in atoms
            if atom.size <= SCRIPT_SCALE * em and touches(grown(operator.rect, 5 * em), atom.rect)
        ]
        slack = 0.35 * (bottom - top) if operator.latex in INTEGRALS else 0.1 * em
        below = _limit(operator, [atom for atom in small if -slack < atom.rect[1] - bottom < LIMIT_GAP_EM * em])
        above = _limit(operator, [atom for atom in small if -slack < top - atom.rect[3] < LIMIT_GAP_EM * em])
        if below or above:
            limits = "".join(f"{sign}{{{to_latex(row)}}}" for sign, row in (("_", below), ("^", above)) if row)
            parts = [operator, *below, *above]
            atoms = [atom for atom in atoms if atom not in parts]
            atoms.append(built(operator.latex + limits, parts, operator.baseline, em))
    return atoms


def _limit(operator: Atom, atoms: Sequence[Atom]) -> list[Atom]:
    left, _, right, _ = operator.rect
    for chain in chains_of(atoms, words=True):
        beside = operator.latex in INTEGRALS and left <= chain.rect[0] <= right + GAP_EM * operator.size
        if beside or _is_centred(chain, operator.rect):
            return chain.atoms
    return []


def _root(bar: Rect, near: Sequence[Atom]) -> Atom | None:
    for sign in near:
        slack = CENTRED_EM * sign.size
        if sign.latex == ROOT and abs(sign.rect[2] - bar[0]) < slack and abs(sign.rect[1] - bar[1]) < slack:
            under = [atom for atom in near if atom is not sign and holds((*bar[:3], sign.rect[3]), atom.rect)]
            if len(chains := chains_of(under, words=True)) == 1:
                (chain,) = chains
                rect = union((bar, sign.rect, chain.rect))
                return built(f"\\sqrt{{{to_latex(chain.atoms)}}}", [sign, *under], chain.baseline, chain.size, rect)
    return None


def _fraction(bar: Rect, near: Sequence[Atom]) -> Atom | None:
    """Or a line over a variable."""
    middle = (bar[1] + bar[3]) / 2
    across = [atom for atom in near if overlap(bar[::2], atom.rect[::2]) > 0.1 * atom.size]
    above = _part(bar, [atom for atom in across if atom.rect[1] + atom.rect[3] < 2 * middle])
    below = _part(bar, [atom for atom in across if atom.rect[1] + atom.rect[3] > 2 * middle])
    parts = [chain for chain in (above, below) if chain]
    if not below or bar[2] - bar[0] > max(c.right - c.rect[0] for c in parts) + BAR_SLACK_EM * below.size:
        return None
    rect = union((bar, *(chain.rect for chain in parts)))
    if above:
        # Its parts may be smaller than the line that it stands in.
        level = [atom.size for atom in near if abs(atom.baseline - AXIS_EM * atom.size - middle) < LEVEL_EM * atom.size]
        size = max(above.size, below.size, *level)
        latex = f"\\frac{{{to_latex(above.atoms)}}}{{{to_latex(below.atoms)}}}"
        made = built(latex, above.atoms + below.atoms, middle + AXIS_EM * size, size, rect)
        # An underlined heading over a line of prose is no fraction, unless it stands in an equation.
        wordless = all(atom.kind != "word" for atom in above.atoms + below.atoms)
        small = max(above.size, below.size) <= SCRIPT_SCALE * size
        return replace(made, mathematical=wordless and (made.mathematical or small))
    if below.rect[1] - middle < OVERLINE_GAP_EM * below.size and below.atoms[0].kind == "variable":
        return built(f"\\overline{{{to_latex(below.atoms)}}}", below.atoms, below.baseline, below.size, rect)
    return None


def _part(bar: Rect, atoms: Sequence[Atom]) -> Chain | None:
    """What is nearest to the bar on one side, if it is centred on it and no wider."""
    chains = chains_of(atoms, words=True)
    chain = max(chains, key=lambda chain: overlap(chain.rect[1::2], bar[1::2]), default=None)
    if chain is None or -overlap(chain.rect[1::2], bar[1::2]) > BAR_GAP_EM * chain.size:
        return None
    fits = chain.right - chain.rect[0] < bar[2] - bar[0] + CENTRED_EM * chain.size
    return chain if fits and _is_centred(chain, bar) else None


def _is_centred(chain: Chain, rect: Rect) -> bool:
    return abs(chain.rect[0] + chain.right - rect[0] - rect[2]) / 2 < CENTRED_EM * chain.size


def _is_mathematics(chain: Chain) -> bool:
    return any(atom.mathematical for atom in chain.atoms)


def _needs_latex(chain: Chain) -> bool:
    """Unicode has raised and lowered figures, which are enough for a unit, a power of ten or a footnote's mark."""
    base = chain.atoms[0]
    for atom in chain.atoms:
        if atom.kind in ("built", "operator"):
            return len(chain.atoms) > 1 or atom.kind == "built"
        if not is_script(atom, chain.atoms[0]):
            base = atom
        elif (
            base.kind == "variable"
            or (base.latex in (")", "]") and any(a.kind == "variable" for a in chain.bases))
            or (atom.kind in ("variable", "word") and atom.latex not in ORDINALS and len(chain.bases) > 1)
        ):
            return True
    return False


def _is_incomplete(chain: Chain, chains: Sequence[Chain], bars: Sequence[Rect]) -> bool:
    """Whether it holds a glyph of unknown meaning, or something stands within it that found no place in it."""
    em = chain.size
    tall = [atom for atom in chain.atoms if atom.kind == "sign" and atom.rect[3] - atom.rect[1] > TALL_EM * em]
    if any(atom.unknown for atom in chain.atoms):
        return len(chain.atoms) > 1 or bool(tall)
    if any(_is_loose_bar(bar, chain) for bar in bars):
        return True
    if not tall and not _needs_latex(chain):
        return False
    rect = chain.rect
    brackets = [(*a.rect[:2], a.rect[2] + TALL_EM * em, a.rect[3]) for a in tall if a.latex in OPENERS]
    limits = [grown(atom.rect, 0.3 * em) for atom in chain.bases if atom.kind == "operator"]
    for other in chains:
        first = other.atoms[0]
        if LEVEL_EM * em < abs(other.baseline - chain.baseline) < 4 * em:
            if any(holds(zone, first.rect) for zone in brackets) or (first.kind != "word" and holds(rect, first.rect)):
                return True
            if other.size <= SCRIPT_SCALE * em and any(touches(zone, other.rect) for zone in limits):
                return True
    return False


def _is_loose_bar(bar: Rect, chain: Chain) -> bool:
    """One that stands on the formula's axis, within it or next to it, and found no parts."""
    em = chain.size
    on_axis = abs((bar[1] + bar[3]) / 2 - chain.baseline + AXIS_EM * em) < LEVEL_EM * em
    return (
        on_axis
        and -CENTRED_EM * em < overlap(bar[::2], (chain.atoms[0].rect[0], chain.right))
        and chain.atoms[-1].kind == "sign"
    )


def _trimmed(atoms: list[Atom]) -> list[Atom]:
    """Without the punctuation of the sentence round it."""
    start, end = 0, len(atoms)
    while atoms[end - 1].latex in PAUSES and end > 1:
        end -= 1
    signs = [atom.latex for atom in atoms[:end]]
    opened = signs.count("(") + signs.count("[") - signs.count(")") - signs.count("]")
    if opened < 0 and signs[-1] == ")" and end > 1:
        end -= 1
    if opened > 0 and signs[0] == "(" and end > 1:
        start = 1
    return atoms[start:end]
