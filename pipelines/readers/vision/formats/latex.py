"""Mathematics inside running text. Whatever the model's habit, it is stored between `\\(` and `\\)`."""

import re

INLINE = re.compile(r"\\\((.{1,2000}?)\\\)", re.DOTALL)
# A dollar that has a space on its inner side or a digit after it is money. Some models escape those of mathematics.
ANY_INLINE = re.compile(
    rf"{INLINE.pattern}"
    r"|(?<![\\\w])\$(?=\S)([^$\n]{1,500}?)(?<=[^\s\\(/-])\$(?!\d)"
    r"|\\?\$(?=[^$\n]{0,200}?(?:\\[a-zA-Z]{2}|[\^_]\{|\w\^))(?![\d.,]+\s+\w)([^$\n]{1,500}?)\\?\$(?!\d)",
    re.DOTALL,
)

_SCRIPT = re.compile(r"(?:\{\s*\})?([\^_])\{?\s*([^{}\\]+?)\s*\}?")
_PLAIN = "0123456789+-=()"
_SHIFTED = {"^": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾", "_": "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎"}


def restated(match: re.Match[str]) -> str:
    """A match of ANY_INLINE as it is stored."""
    return inline(match[1] or match[2] or match[3])


def inline(latex: str) -> str:
    """A bare superscript is a footnote mark or an exponent of the word before it, so it becomes text."""
    latex = " ".join(latex.split())
    if script := _SCRIPT.fullmatch(latex):
        return shifted(script[2], script[1])
    return rf"\({latex}\)" if latex else ""


def shifted(text: str, sign: str) -> str:
    """`text` raised (`^`) or lowered (`_`), if Unicode has the characters for that."""
    return text.translate(str.maketrans(_PLAIN, _SHIFTED[sign])) if set(text) <= set(_PLAIN) else text
