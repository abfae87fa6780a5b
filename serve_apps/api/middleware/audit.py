"""Who did what, as JSON lines in each corpus's `audit/`. What belongs to no corpus goes to the service's log."""

import json
import logging
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cluster.errors import PeciaError
from pipelines.job_records.records import now
from pipelines.storage.storage import Storage

FLUSH_S = 1.0
# Storage cannot append. So that there is not a file for every second, the newest is written again until it is this big.
FILE_BYTES = 64_000

_log = logging.getLogger("pecia.audit")


@dataclass
class Visit:
    """What is learnt about one request on its way."""

    corpus: str | None
    by: str | None = None
    writes: bool = False
    deeds: list[dict[str, Any]] = field(default_factory=list)

    def note(self, action: str, /, **facts: object) -> None:
        self.deeds.append({"action": action, **facts})


class Audit:
    def __init__(self, corpora: Callable[[], Mapping[str, Storage]]) -> None:
        self._corpora = corpora
        self._pending: defaultdict[str | None, list[str]] = defaultdict(list)
        self._newest: dict[str, tuple[str, str]] = {}  # The key and text of each corpus's open file.
        self._adding, self._writing = threading.Lock(), threading.Lock()

    def add(self, corpus: str | None, facts: Mapping[str, object]) -> None:
        """Never waits for storage."""
        line = json.dumps({"at": now().isoformat(timespec="milliseconds"), "corpus": corpus, **facts}, default=str)
        with self._adding:
            if not self._pending:
                threading.Timer(FLUSH_S, self.flush).start()
            self._pending[corpus].append(line)

    def flush(self) -> None:
        with self._writing:
            with self._adding:
                pending, self._pending = self._pending, defaultdict(list)
            for corpus, lines in pending.items():
                if not (corpus and self._stored(corpus, lines)):
                    for line in lines:
                        _log.warning("audit: %s", line)

    def _stored(self, corpus: str, lines: list[str]) -> bool:
        try:
            if (storage := self._corpora().get(corpus)) is None:
                return False
            today = f"audit/{now():%Y%m%d}"
            key, text = self._newest.get(storage.location, ("", ""))
            if not key.startswith(today) or len(text) >= FILE_BYTES:
                key, text = f"{today}-{now():%H%M%S}-{secrets.token_hex(4)}.jsonl", ""
            text += "".join(f"{line}\n" for line in lines)
            storage.write(key, text.encode())
        except PeciaError as error:
            _log.error("cannot write the audit log of %r, so its lines follow here: %s", corpus, error)
            return False
        self._newest[storage.location] = key, text
        return True
