"""Mathematical characters as LaTeX spells them, and the blocks that hold nothing but formulas."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from pipelines.layout.patterns import EQUATION_NUMBER
from pipelines.model.page import Block

FUNCTIONS = frozenset(
    re.findall(
        r"\w+",
        "sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan log ln lg exp lim max min sup inf det dim "
        "ker deg gcd arg Pr",
    )
)
INLINE = re.compile(r"\\\((.+?)\\\)")

_NAMED = (
    "αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu µmu νnu ξxi "
    "πpi ρrho σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta ΛLambda ΞXi ΠPi ΣSigma "
    "ΥUpsilon ΦPhi ΨPsi ΩOmega \u2126Omega ∂partial ∇nabla ∑sum ∏prod ∫int ∬iint ∮oint ⋃bigcup ⋂bigcap ∞infty √surd "
    "×times ÷div ·cdot ⋅cdot ∘circ ◦circ ±pm ∓mp ≈approx ≃simeq ≅cong ≠neq ≤leq ≥geq ⩽leq ⩾geq ≪ll ≫gg ≡equiv ∝propto "
    "∼sim ~sim ∈in ∉notin ⊂subset ⊆subseteq ⊃supset ⊇supseteq ∪cup ∩cap ∖setminus \\backslash ∅emptyset ∀forall "
    "∃exists ¬neg ∧wedge ∨vee ⊕oplus ⊗otimes →to ←leftarrow ↔leftrightarrow ↦mapsto ⇒Rightarrow ⇔Leftrightarrow "
    "∠angle ⊥perp ∥parallel …ldots ⋯cdots ′prime †dagger ℓell ℏhbar ⟨langle ⟩rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil "
    "‖| ^wedge {{ }} %% ## && __"
)
_COMMANDS = {entry[0]: f"\\{entry[1:]}" for entry in _NAMED.split()}
_COMMANDS |= {"−": "-", "–": "-", "∗": "*", "∣": "|", "$": "\\text{\\textdollar}"}
_ALPHABETS = {"DOUBLE-STRUCK": "mathbb", "SCRIPT": "mathcal", "FRAKTUR": "mathfrak", "BOLD": "mathbf"}
_COMMAND_END = re.compile(r"\\[A-Za-z]+$")
_WORD_OR_SIGN = re.compile(r"[A-Za-z]{3,}|\S")


def spelled(character: str) -> str:
    if character in _COMMANDS or character.isascii():
        return _COMMANDS.get(character, character)
    plain = unicodedata.normalize("NFKC", character)
    if plain == character or len(plain) > 1 or not character.isalpha():
        return character
    name, letter = unicodedata.name(character, ""), _COMMANDS.get(plain, plain)
    return next((f"\\{command}{{{letter}}}" for word, command in _ALPHABETS.items() if word in name), letter)


def spelled_word(word: str) -> str:
    return f"\\{word}" if word in FUNCTIONS else f"\\text{{{word}}}"


def joined(parts: Iterable[str]) -> str:
    """With a space only where a command needs one."""
    text = ""
    for part in parts:
        text += f" {part}" if part[:1].isalpha() and _COMMAND_END.search(text) else part
    return text


def with_formulas(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Inside running text a formula stands between `\\(` and `\\)`. One that stands alone is a `formula` block."""
    return tuple(map(_as_formula, blocks))


def _as_formula(block: Block) -> Block:
    if block.type not in ("formula", "paragraph", "heading") or "(" not in block.text:
        return block
    parts = INLINE.split(" ".join(line.text for line in block.lines))
    rest = EQUATION_NUMBER.sub("", " ".join(parts[::2]))
    if len(parts) == 1 or (block.type != "formula" and any(map(str.isalnum, rest))):
        return block
    latex = ""
    for position, part in enumerate(parts):
        piece = part if position % 2 else _plain(part)
        if piece:
            latex += piece if not latex or piece[0] in ",.;" else f" \\quad {piece}"
    return replace(block, type="formula", level=None, text=latex)


def _plain(text: str) -> str:
    words = (
        joined(spelled_word(x) if len(x) > 1 else spelled(x) for x in _WORD_OR_SIGN.findall(word))
        for word in text.split()
    )
    return "\\ ".join(words)
