"""Invented English, which reads like a report without meaning anything."""


def _listed(text):
    return text.split()


NOUNS = _listed("""
    harbour cargo revenue survey district income pension method sample council freight budget school tariff
    vessel permit forest rainfall output service contract training equipment reserve region household industry
    energy transport inventory research policy water capital labour market property insurance network
""")
ADJECTIVES = _listed("""
    annual net public rural total foreign deferred coastal average general current regional private other
    operating primary seasonal gross technical local accrued federal
""")
VERBS = _listed("""
    covers exceeds follows reduces supports includes reflects requires affects replaces limits measures
""")
LINKS = ["of", "for", "in", "and", "from", "with", "under"]
NAMES = _listed("""
    Leith Dover Bergen Cadiz Genoa Malmo Riga Porto Bremen Calais Gdansk Turku Varna Split Cork Brest
""")


def phrase(rng, words):
    """A noun phrase of that many words, with a capital."""
    chosen = []
    for left in range(words, 0, -1):
        if chosen and chosen[-1] in NOUNS and left > 1:
            chosen.append(rng.choice(LINKS))
        else:
            chosen.append(rng.choice(ADJECTIVES if left > 1 and rng.random() < 0.6 else NOUNS))
    return " ".join(chosen).capitalize()


def title(rng, words):
    return " ".join(word if word in LINKS else word.capitalize() for word in phrase(rng, words).split())


def sentence(rng, words):
    subject = rng.randint(1, max(1, words // 2))
    rest = phrase(rng, max(1, words - subject - 2)).lower()
    place = f" in {rng.choice(NAMES)}" if rng.random() < 0.25 else ""
    return f"{phrase(rng, subject)}{place} {rng.choice(VERBS)} the {rest}."


def prose(rng, sentences):
    return " ".join(sentence(rng, rng.randint(8, 18)) for _ in range(sentences))


def figures(rng):
    """A function that writes the figures of one column, all in one form."""
    return rng.choice(
        [
            lambda: f"{rng.randint(0, 10 ** rng.randint(1, 5)):,}",
            lambda: f"{rng.uniform(0, 100):.1f}",
            lambda: f"{rng.uniform(-1, 1):.3f}",
            lambda: f"{rng.uniform(0, 100):.1f}%",
            lambda: f"{rng.randint(1, 99)} ({rng.uniform(0, 60):.1f})",
            lambda: f"{rng.uniform(0, 90):.1f} ± {rng.uniform(0, 4):.1f}",
            lambda: f"{rng.uniform(0, 9):.2f}{rng.choice(['', '', '*', '**'])}",
            lambda: f"{rng.randint(1, 900)} kg",
        ]
    )
