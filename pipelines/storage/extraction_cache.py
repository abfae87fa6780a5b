"""What extractions have found in each document, kept in `local_cache` so that a stopped one can go on."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from cluster.errors import PeciaError

FILE = "extractions.sqlite"
BUSY_S = 60
_SET_UP = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS results (doc_id, question, version, data, PRIMARY KEY (doc_id, question));
"""


class CachedResult(NamedTuple):
    doc_id: str
    question: str  # A digest of what was asked, and of how it was looked for.
    version: str  # A digest of the readings that it was found in.
    data: bytes


class ExtractionCache:
    """Each call has a connection of its own, so any thread or process may make it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE

    def results(self, doc_ids: Sequence[str], questions: Iterable[str]) -> dict[tuple[str, str], CachedResult]:
        keys = [(doc_id, question) for question in questions for doc_id in doc_ids]
        with self._connection() as database:
            query = "SELECT * FROM results WHERE doc_id = ? AND question = ?"
            return {key: CachedResult(*row) for key in keys if (row := database.execute(query, key).fetchone())}

    def add(self, results: Iterable[CachedResult]) -> None:
        with self._connection() as database:
            database.executemany("REPLACE INTO results VALUES (?, ?, ?, ?)", results)

    def forget(self, doc_ids: Iterable[str]) -> None:
        """Results quote their documents, and so must go when those are removed."""
        if self._path.exists():
            with self._connection() as database:
                database.executemany("DELETE FROM results WHERE doc_id = ?", ((doc_id,) for doc_id in doc_ids))

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=BUSY_S)) as database, database:
                database.executescript(_SET_UP)
                yield database
        except (OSError, sqlite3.OperationalError) as error:
            raise PeciaError(f"cannot keep an extraction's results in {self._path}: {error}") from None
        except sqlite3.DatabaseError as error:
            self._path.unlink(missing_ok=True)
            raise PeciaError(f"{self._path} was damaged ({error}), and is now deleted; try again") from None
