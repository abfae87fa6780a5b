"""Printers' conventions that can be told from the text alone."""

import re

from pipelines.layout.marks import RAISED

BULLETS = "•●▪■◦○‣⁃∙·◆◇❖►▶➢➤✓✔□❑⚫"
_ROMAN = r"(?=[ivxlc])(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})"
_COUNTER = rf"(?:\d{{1,3}}|[a-zA-Z]|(?i:{_ROMAN}))"

LIST_MARKER = re.compile(rf"[{BULLETS}]|(?:[-–—*]|\(?{_COUNTER}\)|{_COUNTER}\.|\[\d{{1,3}}\])(?=\s|$)|\d{{1,2}}、")
NOTE_MARKER = re.compile(r"\d{1,3}(?![\d,%]|\.\d)|[*∗†‡]+|[§¹²³⁴⁵⁶⁷⁸⁹①-⑳]|\[\d{1,3}\]|\(\d{1,2}\)")
SECTION_NUMBER = re.compile(r"((?:\d{1,2}|[A-Z])(?:\.\d{1,2})+|\d{1,2}|[A-Z](?=\.)|[IVX]+(?=\.))\.?\s+(?=[^\W\d])")
EQUATION_NUMBER = re.compile(r"\((?:[A-Z]\.?)?\d{1,3}(?:\.\d{1,3})*[a-z]?\)")
PAGE_NUMBER = re.compile(rf"(?i)[-–—|\[( ]*(?:page |p\. ?)?(?:\d{{1,4}}|{_ROMAN})(?: ?(?:of|/) ?\d+)?[-–—|\]) ]*")
NUMBER = re.compile(
    rf"[-+−–—(<>~≈±$€£¥ ]*\d[\d.,:/ ]*(?:[eE][-+]?\d+)?[ %)*xKMB{RAISED}]*|[$€£¥ ]*[-–—][ %]*|(?i:n/?a)"
)
CURRENCY = ("$", "€", "£", "¥", "US$")
LEADER = re.compile(r"(?:[.·…_] ?){4,}")
SENTENCE_END = re.compile(rf"[.!?:;。！？：；][\"'”’)\]]*[\d{RAISED}]{{0,3}}$")

_TABLE = r"table|tab\.|tableau|tabelle|tabla|tabela|tabella|tabel|таблица|جدول|לוח|טבלה|表|표"
_FIGURE = (
    r"figure|fig\.?|figura|figuur|abbildung|abb\.|chart|graph|diagram|exhibit|plate|photo|map|image|illustration"
    r"|gambar|рисунок|рис\.|شكل|איור|图|圖|図|그림"
)
# "Table 3 shows" opens a sentence; a caption goes on with a stop, a capital or nothing.
CAPTION = re.compile(
    rf"(?i:(?P<table>{_TABLE})|{_FIGURE})\s*"
    r"(?::|(?:[A-Z][-.]?)?\d+(?:[-.–]\d+)*+[a-z]?+(?!\s+[a-z(]|[,)])|[IVX]+\b(?!\s+[a-z]))"
)
SOURCE_NOTE = re.compile(r"(?i)(?:sources?|notes?|quelle|fuente|fonte|来源|资料来源|注)\s*[:：]")
