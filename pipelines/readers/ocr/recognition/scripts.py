"""Which of Tesseract's models read which script and language. The command line imports this to check its options."""

from collections.abc import Sequence
from typing import NamedTuple

from cluster.errors import UsageError


class Script(NamedTuple):
    code: str  # ISO 15924, of the letters that its models write.
    models: tuple[str, ...]  # The first that is installed stands for the script, and then all compete.
    languages: tuple[str, ...] = ()  # ISO 639-1


def _script(code: str, models: str, languages: str = "") -> Script:
    return Script(code, tuple(models.split()), tuple(languages.split()))


BLACK_LETTER = _script("Latn", "Fraktur frk deu_latf")  # These also read roman type with the long s.

# In the order in which they are tried.
SCRIPTS = (
    BLACK_LETTER,
    _script("Cyrl", "Cyrillic rus ukr bul srp", "ab av ba be bg ce cv kk kv ky mk mn os ru sr tg tt uk"),
    _script("Grek", "grc Greek ell", "el"),
    _script("Arab", "ara fas urd Arabic", "ar fa ps sd ug ur"),
    _script("Hebr", "heb yid Hebrew", "he yi"),
    _script("Deva", "Devanagari hin san mar nep", "bh hi mr ne sa"),
    _script("Latn", "vie Vietnamese", "vi"),  # PP-OCR lacks most of its letters.
    _script("Hang", "kor Hangul", "ko"),
    _script("Thai", "tha Thai", "th"),
    _script("Beng", "ben Bengali", "as bn"),
    _script("Taml", "tam Tamil", "ta"),
    _script("Telu", "tel Telugu", "te"),
    _script("Gujr", "guj Gujarati", "gu"),
    _script("Guru", "pan Gurmukhi", "pa"),
    _script("Knda", "kan Kannada", "kn"),
    _script("Mlym", "mal Malayalam", "ml"),
    _script("Orya", "ori Oriya", "or"),
    _script("Sinh", "sin Sinhala", "si"),
    _script("Armn", "hye Armenian", "hy"),
    _script("Geor", "kat Georgian", "ka"),
    _script("Ethi", "amh Ethiopic", "am ti"),
    _script("Khmr", "khm Khmer", "km"),
    _script("Laoo", "lao Lao", "lo"),
    _script("Mymr", "mya Myanmar", "my"),
    _script("Tibt", "bod Tibetan", "bo"),
)

# A model that knows one language's words.
_LANGUAGE_MODELS = (
    "cs:ces da:dan de:deu en:eng es:spa fa:fas fi:fin fr:fra hu:hun it:ita la:lat nb:nor nl:nld no:nor pl:pol pt:por "
    "ro:ron sv:swe tr:tur ur:urd vi:vie yi:yid"
)
LANGUAGE_MODELS = {pair[:2]: pair[3:] for pair in _LANGUAGE_MODELS.split()}
_PADDLE_ONLY = "af az bs ca cy et eu ga gl hr id is ja ku lb lt lv mi ms mt nn oc qu rm sk sl sq sw tl uz zh"
LANGUAGES = frozenset([*LANGUAGE_MODELS, *_PADDLE_ONLY.split(), *(code for one in SCRIPTS for code in one.languages)])

_COMMON = (
    "eng fra deu spa ita por nld lat vie Fraktur frk Cyrillic grc ell ara fas urd heb Devanagari kor tha "
    "ben tam tel guj pan kan mal ori"
)
COMMON_MODELS = tuple(_COMMON.split())  # Fetched without being asked for.


def check_languages(languages: Sequence[str]) -> None:
    for code in languages:
        if code not in LANGUAGES:
            known = ", ".join(sorted(LANGUAGES))
            raise UsageError(f"no OCR model reads the language {code!r}; --language takes these codes: {known}")


def script_of(language: str | None) -> Script | None:
    """None for a language that PP-OCR reads."""
    return next((script for script in SCRIPTS if language in script.languages), None)


def script_models(languages: Sequence[str]) -> list[str]:
    """The models without which these languages cannot be read."""
    return sorted({script.models[0] for script in map(script_of, languages) if script})


def one_for_each_script(languages: Sequence[str]) -> list[str]:
    """Languages that give the same hints as these, and are the same for all that do."""
    return sorted({script.languages[0] for script in map(script_of, languages) if script})
