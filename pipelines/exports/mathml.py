"""LaTeX as MathML that can hold no link, style or script."""

import html
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from pipelines.exports.escaping import escaped
from pipelines.readers.vision.formats.latex import INLINE

LONGEST_LATEX = 10_000

_ELEMENTS = re.compile(
    "m(?:i|n|o|text|space|row|frac|sqrt|root|style|padded|phantom|enclose|sub|sup|subsup|under|over|underover"
    "|multiscripts|prescripts|table|tr|td)"
)
_ATTRIBUTES = re.compile(
    "accent|accentunder|columnalign|columnlines|columnspacing|depth|displaystyle|fence|form|height|largeop"
    "|linebreak|linethickness|[lr]space|mathvariant|(?:max|min)size|movablelimits|notation|rowlines|rowspacing"
    "|scriptlevel|separator|stretchy|width"
)
_VALUE = re.compile(r"[\w .%+-]{1,80}")
_ALIGNED = re.compile(r"(\\(?:begin|end))\{aligned\}")  # latex2mathml 3.81 prints the & of this environment.
_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|def)\b")  # A few of these can expand without end.


def mathml(latex: str, block: bool = False) -> str:
    """What cannot be converted is shown as its source."""
    source = f"<code>{escaped(latex)}</code>"
    if len(latex) > LONGEST_LATEX or _MACRO.search(latex):
        return source
    try:
        inner = "".join(map(_markup, convert_to_element(_ALIGNED.sub(r"\1{split}", latex.strip().strip("$")))))
    except Exception:  # The converter's errors share no base class, and bad input also raises built-in ones.
        return source
    return f'<math display="{"block" if block else "inline"}" alttext="{escaped(latex)}">{inner}</math>'


def text_html(text: str) -> str:
    """Running text, escaped, with its inline mathematics as MathML."""
    return "".join(mathml(part) if n % 2 else escaped(part) for n, part in enumerate(INLINE.split(text)))


def _markup(element: Element) -> str:
    tag = element.tag if _ELEMENTS.fullmatch(element.tag) else "mrow"
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if _ATTRIBUTES.fullmatch(name) and _VALUE.fullmatch(value)
    )
    text = escaped(html.unescape(element.text or ""))  # The converter leaves symbols as character references.
    return f"<{tag}{attributes}>{text}{''.join(map(_markup, element))}</{tag}>"
