"""The parts of a formula, and how those on one line are strung together with their sub- and superscripts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pipelines.layout.latex import joined
from pipelines.layout.sheet import Rect

# An operator is large and takes limits. A word is prose, unless it is a script or has one.
AtomKind = Literal["variable", "digit", "sign", "operator", "accent", "word", "built"]

AXIS_EM = 0.25  # Fraction bars, operators and tall brackets are centred this far above the baseline.
GAP_EM = 0.62
ALIGNED_GAP_EM = 1.2  # Beside the signs at which equations are aligned.
TIGHT_EM = 0.13
SCRIPT_GAP_EM = 0.3
SPACE_EM = 0.22
LEVEL_EM = 0.16
SCRIPT_SCALE = 0.88
HIGHEST_EM, LOWEST_EM = 0.7, 0.45  # Of a script's baseline. Beyond them lie those of the lines above and below.
REACH_EM = 1.6  # Not even the script of a tall bracket lies further from the baseline.
LEAST_SHIFT_EM = 0.08
RELATIONS = ("=", "\\leq", "\\geq", "\\approx", "\\equiv")
PAUSES = (".", ",", ";", ":")


@dataclass(eq=False)
class Atom:
    latex: str
    rect: Rect  # As wide as it advances, and as high as its ink.
    baseline: float
    size: float
    kind: AtomKind
    glyphs: tuple[int, ...] = ()  # The caller's numbers for what it was made of.
    mathematical: bool = False  # It would not stand in prose.
    unknown: bool = False  # Its font does not say what it is.


@dataclass(eq=False)
class Chain:
    """Atoms from left to right. The first sets the baseline and the size."""

    atoms: list[Atom]
    right: float
    size: float
    baseline: float
    bases: list[Atom] = field(default_factory=list)  # Those that are no scripts.

    @property
    def rect(self) -> Rect:
        return bounds(self.atoms)


def bounds(atoms: Iterable[Atom]) -> Rect:
    left, top, right, bottom = zip(*(atom.rect for atom in atoms), strict=True)
    return min(left), min(top), max(right), max(bottom)


def built(latex: str, parts: Sequence[Atom], baseline: float, size: float, rect: Rect | None = None) -> Atom:
    glyphs = tuple(glyph for part in parts for glyph in part.glyphs)
    mathematical, unknown = any(part.mathematical for part in parts), any(part.unknown for part in parts)
    return Atom(latex, rect or bounds(parts), baseline, size, "built", glyphs, mathematical, unknown)


def chains_of(atoms: Iterable[Atom], words: bool = False) -> list[Chain]:
    """With `words`, prose is strung in too, as it is within a fraction."""
    chains: list[Chain] = []
    open_: list[Chain] = []
    for atom in sorted(atoms, key=lambda atom: atom.rect[0]):
        x, y = atom.rect[0], atom.baseline
        open_ = [chain for chain in open_ if x - chain.right <= ALIGNED_GAP_EM * chain.size]
        takers = [
            chain for chain in open_ if abs(chain.baseline - y) < REACH_EM * chain.size and _takes(chain, atom, words)
        ]
        if takers:
            chain = min(takers, key=lambda chain: abs(chain.baseline - atom.baseline))
            chain.atoms.append(atom)
            chain.right = max(chain.right, atom.rect[2])
        else:
            chain = Chain([atom], atom.rect[2], atom.size, atom.baseline)
            chains.append(chain)
            open_ = [other for other in open_ if abs(other.baseline - atom.baseline) > LEVEL_EM * atom.size]
            open_.append(chain)
        if not is_script(atom, chain.atoms[0]):
            chain.bases.append(atom)
    return chains


def is_script(atom: Atom, base: Atom) -> bool:
    small = atom.size <= SCRIPT_SCALE * base.size
    return small and abs(atom.baseline - base.baseline) >= LEAST_SHIFT_EM * base.size


def to_latex(atoms: Sequence[Atom]) -> str:
    """Of atoms that stand from left to right."""
    parts: list[str] = []
    scripts: list[Atom] = []
    first, last = atoms[0], None
    for atom in atoms:
        if is_script(atom, first):
            scripts.append(atom)
            continue
        spaced = last and not scripts and atom.rect[0] - last.rect[2] > SPACE_EM * first.size
        if last and spaced and ("word" in (last.kind, atom.kind) or last.kind == atom.kind == "digit"):
            parts.append("\\ " if {last.kind, atom.kind} <= {"word", "digit", "variable"} else "")
        parts += [_scripts(scripts, first), atom.latex]
        scripts, last = [], atom
    return joined([*parts, _scripts(scripts, first)])


def _scripts(scripts: Sequence[Atom], base: Atom) -> str:
    below = [atom for atom in scripts if atom.baseline > base.baseline]
    above = [atom for atom in scripts if atom.baseline < base.baseline]
    return "".join(f"{sign}{{{to_latex(row)}}}" for sign, row in (("_", below), ("^", above)) if row)


def _takes(chain: Chain, atom: Atom, words: bool) -> bool:
    em, last = chain.size, chain.bases[-1]
    gap = (atom.rect[0] - chain.right) / em
    if is_script(atom, chain.atoms[0]):
        highest = min(chain.baseline - HIGHEST_EM * em, last.rect[1] + 0.1 * em)
        lowest = max(chain.baseline + LOWEST_EM * em, last.rect[3] + 0.3 * em)
        inner = chain.atoms[-1]
        nested = is_script(atom, inner) and abs(atom.baseline - inner.baseline) <= HIGHEST_EM * inner.size
        return gap <= SCRIPT_GAP_EM and (highest <= atom.baseline <= lowest or nested)
    if abs(atom.baseline - chain.baseline) > LEVEL_EM * em or (atom.size * SCRIPT_SCALE > em and last.kind != "built"):
        return False
    if gap > (ALIGNED_GAP_EM if atom.latex in RELATIONS or last.latex in (*RELATIONS, "\\cdot") else GAP_EM):
        return False
    if words or gap < TIGHT_EM:
        ends_word = last.kind == "word" and atom.latex != "("
        return words or not (ends_word or (atom.kind == "word" and last.latex in ("-", "(")))
    if "word" in (last.kind, atom.kind) or (last.latex in PAUSES and gap > SPACE_EM and last.latex != ":"):
        return False
    return not (atom.kind == "digit" and last.kind in ("digit", "variable") and gap > SPACE_EM)
