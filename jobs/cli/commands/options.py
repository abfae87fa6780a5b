"""Options that several commands take."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from cluster.errors import UsageError

if TYPE_CHECKING:
    from cluster.settings import Settings
    from jobs.cli.output.terminal import Terminal
    from pipelines.search.filters import Filters


def corpus_location(text: str) -> str:
    if text.lower().startswith("s3://"):
        return text
    if "://" in text or not text:
        raise UsageError(f"--corpus takes a folder or an s3:// address, not {text!r}")
    return os.path.abspath(os.path.expanduser(text))


def _folder(text: str) -> Path:
    if "://" in text or not text:
        raise UsageError(f"--to takes a folder on a local or shared disk, not {text!r}")
    return Path(text).expanduser()


def document_name(text: str) -> str:
    """A path as a shell completes it is made whole, since a running job has another current folder."""
    return os.path.abspath(text) if text.startswith(("./", "../")) else text


Docs = Annotated[
    list[str] | None,
    Option("--doc", parser=document_name, metavar="NAME_OR_ID", help="Only this document. May be repeated."),
]
CorpusFolder = Annotated[
    str, Option("--corpus", parser=corpus_location, metavar="DIR", help="The folder of results, or s3://bucket/prefix.")
]
ToFolder = Annotated[Path, Option(parser=_folder, metavar="FOLDER", help="Files of the same names in it are replaced.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Settings that differ from those in ray_config.yaml.")]
Sources = Annotated[
    list[str] | None, Argument(metavar="SOURCE...", help="Files, folders and globs, on disk or at s3:// addresses.")
]
Lanes = Annotated[
    str | None, Option(metavar="LIST", help="Some of text,ocr,standard,dense. Default: all that can run.")
]
Quality = Annotated[
    Literal["fast", "balanced", "best"] | None, Option(help="How readily a page goes to a costlier lane.")
]
Languages = Annotated[
    list[str] | None,
    Option("--language", metavar="CODE", help="A hint for OCR, such as ru. Fetches its model. May be repeated."),
]
Passwords = Annotated[
    list[str] | None, Option("--password", metavar="P", help="Tried on encrypted PDFs. May be repeated.")
]
PasswordFile = Annotated[Path | None, Option(metavar="FILE", help="Passwords, one a line.")]
Manifest = Annotated[
    str | None,
    Option(metavar="FILE", help="CSV or .xlsx: sources, in columns path, identifier, language and any others."),
]
Folder = Annotated[str | None, Option(metavar="PATH", help="Only the documents in or below this folder.")]
Fields = Annotated[
    list[str] | None,
    Option(
        "--field",
        metavar="NAME=VALUE",
        help="Only documents with this value, or in a range such as 1880..1890. May be repeated.",
    ),
]
Restricted = Annotated[bool, Option("--restricted", help="Include restricted documents. With --url, the key decides.")]
Group = Annotated[Literal["file", "folder"], Option(help="With `folder`, a folder's page images are one document.")]
Sample = Annotated[int | None, Option(min=1, metavar="N", help="Take only N of the documents, chosen at random.")]
Upgrade = Annotated[bool, Option("--upgrade", help="Reread pages that got less than the lane they wanted.")]
Pages = Annotated[str | None, Option(metavar="RANGES", help="Only these pages, such as 1-5,9,40-.")]
Address = Annotated[str | None, Option(metavar="HOST:PORT", help="Join this Ray cluster.")]
Seed = Annotated[int, Option(help="Chooses the sample.")]


def settings_from(
    config: Path | None,
    *,
    lanes: str | None = None,
    quality: str | None = None,
    languages: list[str] | None = None,
    port: int | None = None,
    address: str | None = None,
) -> "Settings":
    """Flags outrank the file."""
    from cluster.settings import load_settings

    flags: dict[str, dict[str, Any]] = {
        "lanes": {"use": None if lanes is None else _items([lanes])},
        "reading": {"quality": quality, "languages": _items(languages) if languages else None},
        "serve": {"port": port},
        "cluster": {"address": address},
    }
    return load_settings(
        config, {name: {k: v for k, v in keys.items() if v is not None} for name, keys in flags.items()}
    )


def passwords_from(passwords: list[str] | None, file: Path | None) -> list[str]:
    from jobs.running.request import read_passwords

    return [password.get_secret_value() for password in read_passwords(passwords or (), file)]


@cache
def terminal() -> "Terminal":
    from jobs.cli.output.terminal import Terminal

    return Terminal()


def print_json(result: object) -> None:
    import msgspec

    print(msgspec.json.encode(result).decode(), file=terminal().out.file)


def _items(lists: list[str]) -> list[str]:
    return [item.lower() for text in lists for item in text.replace(",", " ").split()]


def filters_from(
    folder: str | None, fields: list[str] | None, pages: str | None, types: list[str] | None, min_confidence: float
) -> "Filters":
    from pipelines.search.filters import Filters, Where, fields_from

    kinds = [kind.strip() for text in types or () for kind in text.split(",")]
    filters = Filters(
        folder=folder, fields=fields_from(fields or ()), pages=pages, types=kinds, min_confidence=min_confidence
    )
    Where.checked(filters)  # Once, rather than for each line of a batch.
    return filters
