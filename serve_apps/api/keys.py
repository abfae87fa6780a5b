"""API keys: who may read or write which corpora. Once loaded, only their digests are kept."""

import hashlib
import hmac
import os
import re
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

from cluster.errors import UsageError
from cluster.ports import is_loopback
from cluster.settings import ServeSettings

VARIABLE = "PECIA_KEYS"
EVERY_CORPUS = "*"
RIGHT = "+restricted"
SESSION_S = 12 * 3600
_SECRET = re.compile(r"[A-Za-z0-9._~+/=-]{16,}")  # What a bearer token may hold.
_SHAPE = "NAME KEY read|write[+restricted] CORPUS..., with * for every corpus"


@dataclass(frozen=True)
class Key:
    name: str
    digest: bytes = field(repr=False)
    readable: frozenset[str] = frozenset()
    writable: frozenset[str] = frozenset()
    unscreened: frozenset[str] = frozenset()  # Where it also sees restricted documents.

    def may_read(self, corpus: str) -> bool:
        return _covers(self.readable, corpus)

    def may_write(self, corpus: str) -> bool:
        return _covers(self.writable, corpus)

    def may_see_restricted(self, corpus: str) -> bool:
        return _covers(self.unscreened, corpus)

    def session(self, ends: str | None = None) -> str:
        """A token that stands for the key for a while. Any replica can check it, and it dies with the key."""
        ends = ends or str(int(time.time()) + SESSION_S)
        return f"{ends}.{hmac.new(self.digest, ends.encode(), 'sha256').hexdigest()}"


# Whoever calls a service that has no keys.
LOCAL = Key("local", b"", frozenset({EVERY_CORPUS}), frozenset({EVERY_CORPUS}))


@dataclass(frozen=True)
class Keys:
    keys: tuple[Key, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.keys)

    def with_secret(self, secret: str) -> Key | None:
        digest = _digest(secret)
        return _only([key for key in self.keys if hmac.compare_digest(key.digest, digest)])

    def with_session(self, token: str) -> Key | None:
        match = re.fullmatch(r"([0-9]{1,12})\.[0-9a-f]+", token)
        if not match or int(match[1]) < time.time():
            return None
        return _only([key for key in self.keys if hmac.compare_digest(key.session(match[1]), token)])


def load_keys(settings: ServeSettings) -> Keys:
    """Those of the file and of the variable. No message quotes a line, since any word of it may be a key."""
    keys: dict[str, Key] = {}
    for where, key in (*_from_file(settings.keys_file), *_from_variable()):
        known = keys.get(key.name, key)
        if known.digest != key.digest:
            raise UsageError(f"{where} gives an earlier name another key; each key needs a name of its own")
        if any(other.digest == key.digest and other.name != key.name for other in keys.values()):
            raise UsageError(f"{where} gives an earlier key another name; each name needs a key of its own")
        keys[key.name] = replace(
            key,
            readable=key.readable | known.readable,
            writable=key.writable | known.writable,
            unscreened=key.unscreened | known.unscreened,
        )
    if not keys and not is_loopback(settings.host):
        raise UsageError(f"listening on {settings.host} needs API keys; give them with --keys FILE or in {VARIABLE}")
    return Keys(tuple(keys.values()))


def _from_file(file: str | None) -> list[tuple[str, Key]]:
    if file is None:
        return []
    try:
        return list(_parsed(Path(file).read_text("utf-8-sig"), file, "line"))
    except OSError as error:
        raise UsageError(f"cannot read the keys file {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text; save it as UTF-8") from None


def _from_variable() -> list[tuple[str, Key]]:
    text = os.environ.get(VARIABLE, "").strip()
    return list(_parsed(text.replace(";", "\n"), VARIABLE, "entry")) if text else []


def _parsed(text: str, origin: str, unit: str) -> Iterator[tuple[str, Key]]:
    lines = [(f"{origin}, {unit} {number}", line) for number, line in enumerate(text.splitlines(), 1)]
    rows = [(where, words) for where, line in lines if (words := _words(line, where))]
    if not rows:  # Taking that for no keys would open the service to anyone on the machine.
        raise UsageError(f"{origin} holds no keys; each is given as {_SHAPE}")
    return ((where, _key(words, where)) for where, words in rows)


def _words(line: str, where: str) -> list[str]:
    lexer = shlex.shlex(normalize("NFC", line), posix=True)
    lexer.whitespace_split, lexer.whitespace, lexer.quotes, lexer.escape = True, " \t,;\xa0", '"', ""
    try:
        return list(filter(None, lexer))
    except ValueError:
        raise UsageError(f"{where} has a quotation mark that is never closed") from None


def _key(words: list[str], where: str) -> Key:
    if len(words) < 4 or words[2].lower().removesuffix(RIGHT) not in ("read", "write"):
        raise UsageError(f"{where} should be {_SHAPE}")
    name, secret, access, *corpora = words
    if not _SECRET.fullmatch(secret):
        raise UsageError(
            f"{where}: the key, which is the second word, needs at least 16 characters from A-Z a-z 0-9 . _ ~ + / = -; "
            "`openssl rand -hex 24` makes one"
        )
    if any("/" in corpus for corpus in corpora):
        raise UsageError(f"{where}: give each corpus by its name, which is the last part of its path")
    named, none, access = frozenset(corpora), frozenset[str](), access.lower()
    return Key(
        name,
        _digest(secret),
        named,
        named if access.startswith("write") else none,
        named if access.endswith(RIGHT) else none,
    )


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _only(matches: list[Key]) -> Key | None:
    """Takes a list, so that every key was compared and the time says nothing of which one fits."""
    return matches[0] if matches else None


def _covers(corpora: frozenset[str], corpus: str) -> bool:
    return EVERY_CORPUS in corpora or normalize("NFC", corpus) in corpora
