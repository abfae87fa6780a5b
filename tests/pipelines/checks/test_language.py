import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.checks.language import with_language
from pipelines.model.page import Block, Content

ENGLISH = "The harbour master kept a ledger of every ship that came to port."


def page(text: str) -> Content:
    return Content((Block("paragraph", text, (0, 0, 1, 1)),))


@pytest.mark.parametrize(
    ("text", "language", "script"),
    [
        (ENGLISH, "en", "Latn"),
        ("Le capitaine du port tenait un registre de tous les navires qui arrivaient.", "fr", "Latn"),
        ("Начальник порта вёл книгу, в которую записывал каждый пришедший корабль.", "ru", "Cyrl"),
        ("كان مدير الميناء يحتفظ بسجل لكل سفينة تصل إلى المدينة", "ar", "Arab"),
        ("מנהל הנמל רשם בספר כל אונייה שהגיעה אל העיר", "he", "Hebr"),
        ("港口的管理员把每一艘进港的船都记在这本账簿里面。", "zh", "Hani"),
        ("港の管理人は、入ってくる船をすべて帳簿に記録していました。", "ja", "Jpan"),
        ("항구 관리인은 들어오는 모든 배를 장부에 기록했습니다.", "ko", "Hang"),
    ],
)
def test_language_and_script(text: str, language: str, script: str) -> None:
    content = with_language(page(text))
    assert (content.language, content.script) == (language, script)


def test_catalogue_decides_only_where_the_text_does_not() -> None:
    assert with_language(page("Fig. 3"), "de").language == "de"
    assert with_language(page("Fig. 3")).language is None
    assert with_language(page(ENGLISH), "de").language == "en"


def test_figures_and_formulas_have_no_language() -> None:
    content = with_language(Content((*page("1914 1918").blocks, Block("formula", r"\alpha + \beta", (0, 0, 1, 1)))))
    assert (content.language, content.script) == (None, None)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(), max_size=30))
def test_stray_characters_do_not_hide_the_language(stray: str) -> None:
    content = with_language(page(f"{ENGLISH * 5} {stray}"))
    assert (content.language, content.script) == ("en", "Latn")
