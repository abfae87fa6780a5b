"""A job as it was asked for, checked as far as can be before anything heavy starts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import SecretStr

from cluster.errors import UsageError
from cluster.settings import Lane, Settings
from pipelines.model.source import SkippedFile
from pipelines.readers.ocr.recognition.scripts import check_languages, script_of
from pipelines.sources.discover import discover, sample
from pipelines.sources.files import DiscoveredSource
from pipelines.sources.manifest import read_manifest
from pipelines.sources.roots import Roots
from pipelines.store.known_sources import known_volumes

if TYPE_CHECKING:
    from pipelines.pages.steps import Steps


@dataclass(frozen=True)
class JobRequest:
    arguments: tuple[str, ...]
    found: tuple[DiscoveredSource, ...]
    skipped: Mapping[str, Sequence[SkippedFile]]  # By folder, glob or manifest.
    settings: Settings
    passwords: tuple[SecretStr, ...]
    steps: type["Steps"] | None = None  # In place of the usual ones, for benchmarks and tests.

    def steps_for(self, lanes: tuple[Lane, ...]) -> "Steps":
        from pipelines.pages.steps import Steps

        return (self.steps or Steps)(self.settings, lanes, self.passwords)


def make_request(
    arguments: Sequence[str],
    settings: Settings,
    *,
    manifest: str | Path | None = None,
    volumes: bool = False,
    sample_size: int | None = None,
    seed: int = 0,
    passwords: Sequence[str] = (),
    password_file: Path | None = None,
    roots: Roots | None = None,
    corpus: str | None = None,
) -> JobRequest:
    """A folder that `corpus` has as a volume stays one."""
    if not arguments and manifest is None:
        raise UsageError("name at least one file, folder or glob to read, or a --manifest")
    check_languages(settings.reading.languages)
    secrets = read_passwords(passwords, password_file)
    rows = read_manifest(manifest, roots) if manifest else ()
    discovery = discover(arguments, rows, volumes, roots, known_volumes(corpus) if corpus else lambda _: False)
    found = sample(discovery.found, sample_size, seed) if sample_size else discovery.found
    settings = _with_languages(settings, {one.source.language for one in found})
    asked = (*arguments, str(manifest)) if manifest else tuple(arguments)
    return JobRequest(asked, tuple(found), discovery.skipped, settings, secrets)


def request_for(
    arguments: tuple[str, ...], found: Sequence[DiscoveredSource], settings: Settings, passwords: tuple[SecretStr, ...]
) -> JobRequest:
    """For sources that a corpus already knows."""
    settings = _with_languages(settings, {one.source.language for one in found})
    return JobRequest(arguments, tuple(found), {}, settings, passwords)


def _with_languages(settings: Settings, listed: Collection[str | None]) -> Settings:
    """A manifest's languages count as --language, where their scripts need a model of their own."""
    languages = list(settings.reading.languages)
    for code in sorted(filter(None, listed)):
        if script_of(code):
            languages.append(code)
    return settings.model_copy(update={"reading": settings.reading.model_copy(update={"languages": tuple(languages)})})


def read_passwords(passwords: Sequence[str], file: Path | None) -> tuple[SecretStr, ...]:
    return tuple(map(SecretStr, (*passwords, *_password_lines(file))))


def _password_lines(file: Path | None) -> list[str]:
    """One a line. Spaces round one may be part of it or a slip, so both are tried."""
    if file is None:
        return []
    try:
        lines = file.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise UsageError(f"cannot read the password file {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    return list(dict.fromkeys(password for line in lines for password in (line, line.strip()) if password))
