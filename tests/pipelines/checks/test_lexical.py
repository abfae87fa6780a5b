import pytest

from pipelines.checks.lexical import malformed_share, strangeness

SENTENCES = [
    "The harbour master reported that seventeen vessels had entered during the storm and none was lost at sea",
    "Der Hafenmeister berichtete, dass während des Sturmes siebzehn Schiffe eingelaufen seien und keines verloren",
    "Kapitan portu doniósł, że podczas sztormu wpłynęło siedemnaście statków i żaden z nich nie zatonął na morzu",
    "Начальник порта сообщил, что во время шторма вошли семнадцать судов и ни одно из них не погибло в море",
    "Ο λιμενάρχης ανέφερε ότι δεκαεπτά πλοία μπήκαν στο λιμάνι κατά τη διάρκεια της καταιγίδας και κανένα δεν χάθηκε",
]


@pytest.mark.parametrize("sentence", SENTENCES)
def test_real_language_passes(sentence: str) -> None:
    assert malformed_share(sentence.split()) == 0
    assert strangeness(sentence.split()) < 0.4


@pytest.mark.parametrize("shift", [1, 2, 5, 9, 23])
def test_shifted_letters_are_strange(shift: int) -> None:
    shifted = "".join(chr((ord(c) - 97 + shift) % 26 + 97) if c.islower() else c for c in SENTENCES[0])
    assert strangeness(shifted.split()) >= 0.9


def test_cyrillic_read_as_latin_is_strange() -> None:
    assert strangeness(SENTENCES[3].encode("cp1251").decode("latin-1").split()) == 1


def test_few_letters_are_not_judged() -> None:
    assert strangeness(["xyzzy", "qwghlm"]) == 0


@pytest.mark.parametrize("word", ["br1dge", "ri^er", "houSE", "bcdfgh", "cl\ufffdck", "wоrd"])
def test_misread_words_are_malformed(word: str) -> None:
    assert malformed_share([word]) == 1


@pytest.mark.parametrize("word", ["McDonald", "(1,204.50)", "H2O", "user@example.org", "don't", "12:30", "§4(b)"])
def test_odd_but_proper_words_are_not(word: str) -> None:
    assert malformed_share([word]) == 0
