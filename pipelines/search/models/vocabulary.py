"""Tokenises a short text without loading a whole Unigram vocabulary, which takes a second and 250 MB for a large one.

Only the pieces that occur in a text can be chosen for it. So they are looked up in a table, and make a small model.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.models import Unigram

TABLE = "vocabulary.sqlite"
MOST_CHARACTERS = 400  # Of a text that is worth it, and far within the model's window.


def write_vocabulary(tokenizer: Tokenizer, file: Path) -> None:
    """Writes nothing for another kind of tokenizer."""
    tree = json.loads(tokenizer.to_str())
    model = tree["model"]
    if model["type"] != "Unigram" or model["byte_fallback"] or model["unk_id"] is None:
        return
    pieces, frame = model["vocab"], tokenizer.encode("").ids
    if len(frame) != 2:
        return
    bare: dict[str, object] = {
        "model": model | {"vocab": [["", 0.0]], "unk_id": 0},
        "added_tokens": [],
        "post_processor": None,
    }
    facts = {
        "tokenizer": json.dumps(tree | bare),
        "frame": frame,  # The ids before and after every text.
        "added": [token["content"] for token in tree["added_tokens"]],
        "longest": max(len(piece) for piece, _ in pieces),
        # The unknown piece's score follows from the lowest of all.
        "always": [pieces[model["unk_id"]][0], min(pieces, key=lambda piece: piece[1])[0]],
    }
    with closing(sqlite3.connect(file)) as table, table:
        table.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, id INTEGER, score REAL) WITHOUT ROWID")
        table.executemany(
            "INSERT OR REPLACE INTO pieces VALUES (?, ?, ?)",
            ((piece, n, score) for n, (piece, score) in enumerate(pieces)),
        )
        table.execute("CREATE TABLE facts AS SELECT ? AS facts", [json.dumps(facts)])


def token_ids(file: Path, text: str) -> list[int] | None:
    """None for a text that needs the whole tokenizer."""
    if len(text) > MOST_CHARACTERS or not text.isprintable() or not file.exists():
        return None
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as table:
        facts = json.loads(table.execute("SELECT facts FROM facts").fetchone()[0])
        tokenizer = Tokenizer.from_str(facts["tokenizer"])
        normal = tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text
        if len(normal) > MOST_CHARACTERS or any(token in text or token in normal for token in facts["added"]):
            return None
        words = (
            [word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(normal)]
            if tokenizer.pre_tokenizer
            else [normal]
        )
        parts = {word[at : at + n] for word in words for at in range(len(word)) for n in range(1, facts["longest"] + 1)}
        wanted = json.dumps([*facts["always"], *parts])
        query = "SELECT piece, id, score FROM pieces WHERE piece IN (SELECT value FROM json_each(?))"
        rows = table.execute(query, [wanted]).fetchall()
    unknown = [piece for piece, _, _ in rows].index(facts["always"][0])
    tokenizer.model = Unigram([(piece, score) for piece, _, score in rows], unknown, False)
    first, last = facts["frame"]
    return [first, *(rows[n][1] for n in tokenizer.encode(text).ids), last]
