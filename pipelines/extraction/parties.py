"""The people and organisations of an English document, by the conventions that mark them."""

from collections.abc import Iterator
from itertools import chain

import regex

from pipelines.answers.quotes import sentences_in
from pipelines.exports.page import ExportPage
from pipelines.extraction.fields import Field
from pipelines.extraction.labels import labels_of
from pipelines.extraction.pages import evidenced
from pipelines.extraction.shapes import LISTING
from pipelines.extraction.tally import Finding
from pipelines.extraction.values import Typed
from pipelines.extraction.wording import wording_of
from pipelines.model.page import Block

LONGEST_SHORT_LINE = 60  # Characters. Lines up to this long are an address's or a signature's, and do not wrap.

Match = regex.Match[str]  # With the group "name".

_WORD = r"\p{Lu}[\p{L}\p{M}'’&.-]*"
_LEGAL_FORM = (
    r"(?i:Inc\.?|Incorporated|Corp\.?|Corporation|Company|Co\.|Ltd\.?|Limited|plc|LLC|LLP|L\.P\.|GmbH|AG|S\.A\.|N\.V\.|B\.V\."
    r"|A/S|AB|Oy|SpA|Trust|Society|Association|Foundation|Council|Club)(?![\p{L}])"
)
_NAME = rf"{_WORD}(?: (?:(?:&|of|de|van|von) )?{_WORD}){{0,8}}(?:,? {_LEGAL_FORM})*"
_ORGANISATION = regex.compile(rf"(?!(?i:the) {_LEGAL_FORM})(?P<name>{_WORD}(?: (?:& )?{_WORD}){{0,8}},? {_LEGAL_FORM})")
_LISTED = regex.compile(rf"(?<![\p{{L}}])(?P<name>{_NAME}) \({LISTING.pattern}")
_OFFICE = (
    r"(?i:chief|executive|operating|financial|officer|president|director|managing|chair\w*|secretary|treasurer|vice"
    r"|honorary|company|general|board|founder|co-founder|senior|manager|partner|councillors?|Cllrs?|CEO|CFO)\b"
)
_OTHER_OFFICE = rf"(?!(?i:vice)){_OFFICE}(?: of the Board)?(?:,| and| &)? "
_GIVEN = rf"(?!{_OFFICE})(?:\p{{Lu}}\.|(?:Mr|Mrs|Ms|Dr|Rev|Prof)\.|\p{{Lu}}[\p{{L}}\p{{M}}'’-]+)"
_PERSON = rf"(?<![\p{{L}}]){_GIVEN}(?: (?:(?:de|van|von|der) )*{_GIVEN}){{1,3}}"
_NAMED = regex.compile(rf"(?P<name>{_PERSON})")
# By the standard term of `synonyms`.
_OFFICES = {
    "chief_executive": "chief executive(?: officer)?|CEO",
    "chief_financial_officer": "chief financial officer|CFO|finance director",
    "chair": "chair(?:man|woman|person|ed by)?|convener|in the chair",
    "president": "president",
    "secretary": "secretary",
    "treasurer": "treasurer",
}
# After the office, a name must stand in a sentence: "CEO Pay Ratio" is a heading.
_HOLDERS = {
    term: regex.compile(
        rf"(?<!(?i:vice|deputy|former|assistant|whose)[ -])\b(?i:{office}) (?P<name>{_PERSON})(?=[,.]| \p{{Ll}})"
        rf"|(?P<name>{_PERSON})(?:,? | \(|\n)(?:{_OTHER_OFFICE}){{0,5}}(?i:{office})\b"
    )
    for term, office in _OFFICES.items()
}
# As in 'between Bell Ltd, of Leith (the "Tenant")'.
_DEFINED = regex.compile(r"""\((?:[a-z]+,? ){0,6}["“](?:the )?([^"”()]{2,40})["”][^()]{0,40}\)""")
_PARTY = regex.compile(rf"(?rm)(?:^|\b(?:between|by|and|to) |\),? |\(\d\) )(?P<name>{_NAME})(?:, [^()]*)? $")
_CLOSING = regex.compile(
    r"(?im:^(?:yours (?:very )?(?:sincerely|faithfully|truly)|(?:very )?(?:sincerely|truly|respectfully)(?: yours)?"
    r"|(?:with [a-z ]*)?(?:kind|best|warm) (?:regards|wishes)|regards),?)"
    rf"(?:\n[^\n]*{_LEGAL_FORM})?\n(?:/s/ )?(?P<name>{_PERSON})(?<!{_LEGAL_FORM})(?:,|$|\n)"
)
_SALUTATION = regex.compile(rf"(?m)^Dear (?:(?:Mr|Mrs|Ms|Miss|Dr|Professor|Sir)\.? )?({_GIVEN})[,:]?$")
_ORGANISATIONS = ("company", "organisation", "organization", "entity", "business", "firm", "charity", "society")
_IS_ORGANISATION = regex.compile(rf"(?i)(?:(?:the|name of|which) )*(?:{'|'.join(_ORGANISATIONS)})\b(?!['’])")
_AUDIT = regex.compile(r"(?i)\b(?:we have (?:audited|served as)|statutory auditor|in our opinion)")
_ADDRESSED = regex.compile(r"(?i)\b(?:attn|attention|accounts payable|to)\b")
_BILL = regex.compile(r"(?i)\b(?:invoice|bill|receipt)\b")


def findings(field: Field, page: ExportPage, first: ExportPage) -> Iterator[Finding]:
    """`first` is the document's first page."""
    if field.type != "text" or page.content.language not in (None, "en"):
        return
    for match in _matches(field, page, first):
        before, after = match.string[: match.start()], match.string[match.end() :]
        opening, ending = sentences_in(before.rpartition("\n")[2])[-1], sentences_in(after.partition("\n")[0])[0]
        quote = f"{opening}{match[0]}{ending}".strip()
        yield Finding(evidenced(Typed(match["name"], match["name"]), page, quote), ())


def _matches(field: Field, page: ExportPage, first: ExportPage) -> Iterator[Match]:
    labels, text = labels_of(field, "en"), "\n".join(map(_lines, page.blocks))
    for term in _DEFINED.finditer(text):
        if labels.fit(term[1]) and (party := _PARTY.search(text, text.rfind("\n", 0, term.start()) + 1, term.start())):
            yield party
    for office in (office for office in _HOLDERS if labels.is_only_for([office])):
        yield from _HOLDERS[office].finditer(text)
    if labels.is_only_for(["auditor"]) and _AUDIT.search(text):
        yield from (match for match in _ORGANISATION.finditer(text) if match["name"].endswith("LLP"))
    named = labels_of(Field(field.name), "en")  # Its description may speak of "the company that was billed".
    if not (any(map(named.is_for, _ORGANISATIONS)) or _IS_ORGANISATION.match(wording_of(field).text)):
        yield from _CLOSING.finditer(text) if labels.is_only_for(["signer"]) else ()
        yield from _addressees(text) if labels.is_only_for(["recipient"]) else ()
    if named.is_only_for(_ORGANISATIONS) or (labels.is_only_for(["supplier"]) and _is_bill(page, text)):
        yield from _LISTED.finditer(text)
        yield from _letterhead(page) if page.number == first.number else ()
        yield from (match for match in _ORGANISATION.finditer(text) if _opens_title(match["name"], first))


def _addressees(text: str) -> Iterator[Match]:
    """The full name above a salutation."""
    if dear := _SALUTATION.search(text):
        yield from (match for match in _NAMED.finditer(text, 0, dear.start()) if dear[1] in match[0].split())


def _is_bill(page: ExportPage, text: str) -> bool:
    """An order speaks of invoices too, but is headed by its buyer."""
    titles = (block.text.lower() for block in page.blocks if block.type == "heading")
    return bool(_BILL.search(text)) and not any("order" in title for title in titles)


def _letterhead(page: ExportPage) -> Iterator[Match]:
    """An organisation that heads or foots the first page is the document's own. An addressee may come first too."""
    first = [block for block in page.blocks[:1] if block.type != "table" and not _ADDRESSED.search(block.text)]
    for block in (*(block for block in page.blocks if block.type in ("heading", "header", "footer")), *first):
        yield from chain(_ORGANISATION.finditer(_lines(block)), _ORGANISATION.finditer(block.text))


def _opens_title(name: str, page: ExportPage) -> bool:
    title = next((block.text for block in page.blocks if block.type == "heading"), "")
    return title.lower().split()[:1] == name.lower().split()[:1]


def _lines(block: Block) -> str:
    """A table's cells count as lines."""
    is_short = block.lines and all(len(line.text) <= LONGEST_SHORT_LINE for line in block.lines)
    return ("\n".join(line.text for line in block.lines) if is_short else block.text).replace("\t", "\n")
