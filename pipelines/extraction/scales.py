"""The notes that say a table's figures are thousands or millions, in the many ways that accounts write them."""

import re

CENTS = re.compile(r"(?<!per )\b(?:cents|pence|cps)\b|\(p\)", re.I)

_SIGN = r"(?:[$€£¥]|\b(?:USD|EUR|GBP|CHF))"
_NOTES = {
    "thousand": rf"{_SIGN} ?(?:['’]?000s?|k)\b|\(['’]?000s?\b|\b[TK](?:EUR|CHF|€)|\bin Tsd\b|\ben mil(?:lier|e)s\b",
    "million": rf"{_SIGN} ?(?:m[mn]?|millions?)\b|\(millions?\b|\bM€|\bin Mio\b|\ben mill(?:ion|one)s\b",
    "billion": rf"{_SIGN} ?(?:bn|billions?)\b|\(billions?\b|\bin Mrd\b|\ben milliards\b",
}
_SPELT = re.compile(r"\bin (thousand|million|billion|lakh|crore)s\b", re.I)
_ANY = re.compile("|".join(f"(?P<{scale}>{pattern})" for scale, pattern in _NOTES.items()), re.I)


def spelt_scales(text: str) -> str:
    """With "£000" as "£ in thousands", and so on."""

    def spelt(note: re.Match[str]) -> str:
        signs = "".join(sign for sign in "($€£¥" if sign in note[0])
        return f"{signs} in {note.lastgroup}s"

    return _ANY.sub(spelt, text)


def scale_note(text: str) -> str | None:
    note = _SPELT.search(spelt_scales(text))
    return note[1].lower() if note else None
