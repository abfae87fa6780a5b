"""From text to the terms that keyword search matches."""

import re
import unicodedata

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

# These scripts have no spaces between words, so each character is a term.
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff])")
_QUESTION_WORDS = "what which who whom whose when where why how did do does has have had were was many much"

_analyzer = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(64))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stopword("english"))
    .filter(Filter.custom_stopword(_QUESTION_WORDS.split()))
    .filter(Filter.stemmer("english"))
    .build()
)


def terms_of(text: str) -> list[str]:
    return _analyzer.analyze(_UNSPACED.sub(r" \1 ", unicodedata.normalize("NFKC", text)))
