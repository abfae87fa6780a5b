"""From the words on a page to a typed value. What could be read in two ways is not read at all."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pipelines.exports.amounts import CURRENCY, amount_of, decimal_mark
from pipelines.model.page import Box

Scalar = str | float | int | bool  # A date is text, in ISO form.

LONGEST_TEXT = 300
SCALES = {
    **dict.fromkeys(("thousand", "k", "tausend", "tsd"), 3),
    **dict.fromkeys(("million", "m", "mm", "mn", "mio", "millionen", "millones", "milioni"), 6),
    **dict.fromkeys(("billion", "bn", "b", "mrd", "milliard", "milliarde", "milliarden", "miliardi"), 9),
    **dict.fromkeys(("cent", "pence", "cp"), -2),
    "trillion": 12,
    "lakh": 5,
    "crore": 7,
}

_NUMBER = re.compile(
    rf"(?<![\w.,/-])(?P<open>\(\s?)?(?P<minus>[-−–](?=\S))?(?:(?P<before>{CURRENCY})\s?)?(?P<inner>[-−–(])?"
    r"(?P<digits>\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,'’]\d+)*)(?P<close>\s?\))?"
    r"(?:(?<=[.,]\d\d)(?P<trailing>-)(?!\w)|[.,][-–—](?!\w))?"  # As in 1,250.00- and in 400,–.
    rf"(?:\s?(?P<scale>(?i:{'|'.join(sorted(SCALES, key=len, reverse=True))})s?)\b\.?)?"
    rf"(?:\s?(?P<after>%|(?i:per ?cent)\b|{CURRENCY}))?(?P<last>\))?(?![\w/]|[-–.,]\d)"
)
_MONTH = r"[^\W\d_]{3,}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|d|er|ten|º|\.)?"
_DATE = re.compile(
    rf"(?<![\d/.-])(?:(?P<iso>\d{{4}}[-/.]\d\d?[-/.]\d\d?)|(?P<figures>\d\d?(?P<mark>[-/.]) ?\d\d?(?P=mark) ?\d{{4}})"
    rf"|{_DAY}[ -](?:day of |of |de )?{_MONTH},?[ -](?:de )?\d{{4}}|{_MONTH} {_DAY}, ?\d{{4}}|{_MONTH} {_DAY} \d{{4}}"
    r"|\d{4} ?年 ?\d\d? ?月 ?\d\d? ?日)(?!\d)"
)
_IN_WORDS = re.compile(
    r"(?:\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand|million)|teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|\b(?:dollars|pounds|euros|cents|percent|only)) $",
    re.I,
)
_LOSS = re.compile(r"\b(?:loss|deficit)", re.I)
_GAIN = re.compile(r"\b(?:income\b(?! tax)|profit|earnings|result|surplus|EPS)", re.I)
_AS_POSITIVE = re.compile(r"\bas (?:a )?positive\b", re.I)
_YES, _NO = {"yes", "true", "ja", "oui", "sí"}, {"no", "false", "nein", "non"}
_TYPED_BOX = re.compile(r"\[( ?[xX] ?| *)\]")
_REMARK = re.compile(r"(?:(?<=^yes)|(?<=^no))(?: [-–—(]|[,;]) ?(?!yes\b|no\b)\w.*", re.I)  # As in "Yes, until 1950".
_TICKED = re.compile(r"[☒☑✓✔]")


class Value(Struct, frozen=True, omit_defaults=True):
    """What a document says of one field. With no value, `note` may say why."""

    value: Scalar | None = None
    unit: str | None = None  # A currency, or %.
    page: int | None = None
    quote: str | None = None  # Always the page's own words.
    box: Box | None = None
    note: str | None = None


class Typed(NamedTuple):
    value: Scalar
    printed: str  # The part of the text that it was read from.
    unit: str | None = None


def typed(text: str, kind: str, language: str | None, context: str = "") -> Typed | None:
    """The one value of this type that `text` holds. The page's other figures, in `context`, settle how to read it."""
    text = " ".join(text.split())
    if kind == "text":
        text = text.strip(" ,;:_")
        return Typed(text, text) if any(map(str.isalnum, text)) and len(text) <= LONGEST_TEXT else None
    if kind == "boolean":
        return _boolean(text)
    if kind == "date":
        found = [_date(match, language, context) for match in _DATE.finditer(text)]
    else:
        found = [_number(match, kind, language, context) for match in _NUMBER.finditer(text)]
    return found[0] if len(found) == 1 else None


def whole_value(text: str, start: int, end: int, kind: str) -> str:
    """Widens a span of the text to the numbers or dates that it touches, so that none loses its scale or year."""
    touched = [(first, last) for first, last in value_spans(text, kind) if first < end and last > start]
    return text[touched[0][0] : touched[-1][1]] if touched else text[start:end]


def value_spans(text: str, kind: str) -> Iterator[tuple[int, int]]:
    """Of the numbers or dates in running text. Brackets there may only repeat words, as in "sixty (60) days"."""
    pattern = {"date": _DATE, "number": _NUMBER, "integer": _NUMBER}.get(kind)
    for match in pattern.finditer(text) if pattern else ():
        is_repeated = match[0][0] == "(" and match[0][-1] == ")" and _IN_WORDS.search(text, 0, match.start())
        yield (match.start() + 1, match.end() - 1) if is_repeated else match.span()


def signed(found: Typed, label: str, wanted: str) -> Typed | None:
    """A loss is a negative profit, however it is printed. A profit is no loss at all."""
    is_loss, wants_loss = (bool(_LOSS.search(text)) and not _GAIN.search(text) for text in (label, wanted))
    if wants_loss and _GAIN.search(label) and not _LOSS.search(label):
        return None
    if isinstance(found.value, str):
        return found
    if is_loss and _GAIN.search(wanted):
        return found._replace(value=-abs(found.value))
    return found._replace(value=abs(found.value)) if _AS_POSITIVE.search(wanted) else found


def in_scale(value: Value, scale: str | None) -> Value:
    """As so many cents, thousands, millions or billions."""
    if scale is None or not isinstance(value.value, int | float) or value.unit == "%":
        return value
    scaled = Decimal(str(value.value)).scaleb(-SCALES[scale])
    number = round(scaled) if isinstance(value.value, int) else float(scaled)
    return replace(value, value=number, unit=f"{value.unit or ''} {scale}".strip())


def as_printed(copied: str, text: str, kind: str) -> str | None:
    """The words of `text` that a model meant to copy. It may have put a number or a date in its own way."""
    if kind in ("number", "integer"):
        wanted = _NUMBER.search(copied)
        matches = (
            one[0] for one in _NUMBER.finditer(text) if wanted and digits(one["digits"]) == digits(wanted["digits"])
        )
    elif kind == "date":
        dates = [one[0] for one in _DATE.finditer(text)]
        matches = (one for one in dates if one in copied or _iso(one) == (_iso(copied) or ""))
    else:
        words = r"\s+".join(map(re.escape, copied.split()))
        matches = (one[0] for one in re.finditer(rf"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])", text, re.I) if words)
    return next(matches, None)


def digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _iso(text: str) -> Scalar | None:
    found = typed(text, "date", None)
    return found and found.value


def _number(match: re.Match[str], kind: str, language: str | None, context: str) -> Typed | None:
    figure, scale = match["digits"], (match["scale"] or "").lower().removesuffix("s")
    amount = amount_of(figure, decimal_mark([figure], None) or decimal_mark(context.split(), language))
    if amount is None:
        return None
    unit = match["before"] or match["after"]
    if len(scale) <= 2 and not unit and scale != "cp":  # "12 m" is a length, and "4b" a flat.
        scale = ""
    is_bracketed = (match["open"] or match["inner"] == "(") and (match["close"] or match["last"])
    is_negative = is_bracketed or match["minus"] or match["trailing"] or match["inner"] not in (None, "(")
    value = Decimal(str(amount.value)).scaleb(SCALES.get(scale, 0)) * (-1 if is_negative else 1)
    if kind == "integer" and (value % 1 or abs(value) >= 2**63):
        return None
    unit = "%" if unit and unit.lower().startswith("per") else unit
    return Typed(int(value) if kind == "integer" else float(value), match[0], unit)


def _date(match: re.Match[str], language: str | None, context: str) -> Typed | None:
    from dateparser import parse
    from dateparser.data.languages_info import language_order

    order = "YMD" if match["iso"] or "年" in match[0] else _order(match, language, context)
    if order is None:
        return None
    languages = [one for one in dict.fromkeys((language, "en", "zh")) if one and one in language_order]
    moment = parse(
        match[0].replace("day of ", ""),
        languages=languages,
        settings={"STRICT_PARSING": True, "DATE_ORDER": order, "PARSERS": ["absolute-time"]},
    )
    return Typed(moment.date().isoformat(), match[0]) if moment else None


def _order(match: re.Match[str], language: str | None, context: str) -> str | None:
    """In English, 03/04/1911 is March or April, unless another date on the page shows which."""
    if not match["figures"]:
        return "DMY"
    for dates in ([match], _DATE.finditer(context)):
        pairs = [[int(part) for part in one[0].split(one["mark"])[:2]] for one in dates if one["figures"]]
        orders = {"DMY" if first > 12 else "MDY" for first, second in pairs if max(first, second) > 12}
        if len(orders) == 1:
            return orders.pop()
    day, month, _ = map(int, match[0].split(match["mark"]))
    return "DMY" if day == month or match["mark"] == "." or language not in (None, "en") else None


def _boolean(text: str) -> Typed | None:
    """A plain yes or no, or the one of the two that is ticked."""
    drawn = _TYPED_BOX.sub(lambda box: "☒" if box[1].strip() else "☐", _REMARK.sub("", text))
    tokens = re.findall(r"[☐☒☑✓✔]|\w+", drawn.lower())
    words = [token for token in tokens if token in _YES | _NO]
    boxes = [token for token in tokens if not token.isalnum()]
    if len(words) + len(boxes) != len(tokens) or len(boxes) not in (0, len(words)):
        return None
    chosen = [word for word, box in zip(words, boxes, strict=True) if _TICKED.match(box)] if boxes else words
    return Typed(chosen[0] in _YES, text) if len(chosen) == 1 else None
