import random

from tokenizers import Tokenizer

from cluster.hub import fetch_model
from cluster.settings import load_settings
from pipelines.search.models.converted import TOKENIZER
from pipelines.search.models.loading import converted_folder
from pipelines.search.models.vocabulary import TABLE, token_ids

PARTS = """
    When was the harbour light repaired? Straße Leuchtturm 1,204.50 $ 港の灯台は修理された
    ﬁscal ½ Ⅻ маяк φάρος منارة प्रकाशस्तंभ
    đèn é é 🙂 𓀀 ▁ "quoted" don't <s> <mask> </s> internationalisation ＡＢＣ
""".split()  # noqa: SIM905


def test_a_question_gets_the_tokens_that_the_whole_vocabulary_would_give_it():
    embedder = load_settings().search.embedder
    folder = converted_folder("embedder", fetch_model(embedder.model, embedder.revision).folder)
    whole, chance, looked_up = Tokenizer.from_file(str(folder / TOKENIZER)), random.Random(0), 0
    for _ in range(200):
        text = "".join(chance.choice(PARTS) + chance.choice(["", " ", " ", "  "]) for _ in range(chance.randint(1, 9)))
        if (ids := token_ids(folder / TABLE, text)) is not None:
            assert ids == whole.encode(text).ids, text
            looked_up += 1
    assert looked_up > 100
