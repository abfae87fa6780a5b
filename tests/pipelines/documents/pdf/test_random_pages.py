import random

import pytest

from pipelines.layout.markdown import to_markdown
from tests.pdfs import Pdf, words_of

TEXTS = ["x", "=", "2", "12", "a b c d e", "the mee\\(ng", "well-", " ", "X", "48 men", "...", "\\001", "n = 4", "COPY"]
SIZES = [0, 0.3, 1, 5, 8, 12, 12, 12, 40, 900, -12]
MATRICES = ["1 0 0 1"] * 6 + ["0 1 -1 0", ".7 .7 -.7 .7", "-1 0 0 1", "1 0 .3 1", "0 0 0 0", "1 0 0 .001"]


def operator(choose, x, y):
    width, height = choose([0, 0.5, 10, 10, 60, 2000]), choose([0, 0.5, 0.5, 10, 10, 2000])
    text = f"{choose([0, 0, 0, 3])} Tc {choose([0, 0, 0, 0, 1, 2, 3, 7])} Tr ({choose(TEXTS)}) Tj"
    drawings = [
        *[f"BT /helv {choose(SIZES)} Tf {choose(MATRICES)} {x} {y} Tm {text} ET"] * 5,
        f"{x} {y} {width} {height} re {choose('fS')}",
        f"{choose([0, 1, 14])} w {x} {y} m {x + width} {y + height} l S",
    ]
    return f"q {choose([0, 0, 0, 0.5, 1])} g {choose(drawings)} Q"


@pytest.mark.parametrize("seed", range(40))
def test_any_heap_of_text_and_paths_is_read_within_the_page(seed):
    choose = random.Random(seed).choice
    corner = choose([-20, 300, 590])
    operators = (operator(choose, corner + choose(range(0, 50, 3)), 400 + choose(range(0, 40, 2))) for _ in range(60))
    content = Pdf().operators(" ".join(operators)).survey().content
    blocks = content.blocks if content else ()
    assert "\0" not in to_markdown(blocks)
    assert all(0 <= side <= 1 for word in words_of(blocks) for side in word.box)
