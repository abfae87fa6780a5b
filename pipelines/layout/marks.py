"""How a word's text shows that it is raised, lowered or struck out. Plain Unicode does, so every format keeps it."""

import re
from typing import Literal

Script = Literal["raised", "lowered"]

STROKE = "\u0336"  # Follows each character that is struck out, and draws a line through it.
RAISED_DIGITS, LOWERED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
RAISED_LETTERS = "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
RAISED = f"{RAISED_DIGITS}{RAISED_LETTERS}⁺⁻⁼⁽⁾"

SCRIPT_SCALE = 0.35, 0.88  # Of the size of the text beside it. Less is that text's own size beside a drop cap.
RISE_EM = 0.15, 0.8
FULL_SIZE_RISE_EM = 0.25  # A typewriter has one size.
DROP_EM = 0.08, 0.5

STRUCK = re.compile(f"(?:.{STROKE})+(?: (?:.{STROKE})+)*")

_UP = str.maketrans("0123456789abcdefghijklmnoprstuvwxyz+-=()−–", f"{RAISED}⁻⁻")
_DOWN = str.maketrans("0123456789", LOWERED_DIGITS)
_SUFFIX = re.compile(r"[^\W\d_]{2}")  # As in 1st and Mme.
_SPACES = re.compile(r"(?m)^ +| +$| +(?=[ \t])|(?<=\t) +")


def script_of(size: float, baseline: float, base_size: float, base_baseline: float) -> Script | None:
    scale, rise = size / base_size, (base_baseline - baseline) / base_size
    small = SCRIPT_SCALE[0] <= scale <= SCRIPT_SCALE[1]
    if (small and rise >= RISE_EM[0]) or (SCRIPT_SCALE[1] < scale <= 1 and rise >= FULL_SIZE_RISE_EM):
        return "raised" if rise <= RISE_EM[1] else None
    return "lowered" if small and DROP_EM[0] <= -rise <= DROP_EM[1] else None


def as_script(text: str, script: Script) -> str:
    """As long as `text`. What has no such form, and an ending of several letters, stays as it is."""
    if script == "lowered":
        return text.translate(_DOWN)
    if text.lstrip()[:1].isupper() or (_SUFFIX.search(text) and not any(map(str.isdigit, text))):
        return text
    return text.translate(_UP) if any(map(str.isalnum, text)) or text.strip() in "+-−–" else text


def live_text(text: str) -> str:
    """Without what is struck out."""
    return _SPACES.sub("", STRUCK.sub("", text)) if STROKE in text else text
