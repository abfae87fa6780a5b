"""Commands that take sources."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from jobs.cli.commands import options
from jobs.cli.commands.options import print_json, settings_from, terminal

if TYPE_CHECKING:
    from cluster.settings import Settings
    from jobs.running.request import JobRequest


def run(
    corpus: options.CorpusFolder,
    sources: options.Sources = None,
    config: options.Config = None,
    lanes: options.Lanes = None,
    quality: options.Quality = None,
    languages: options.Languages = None,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
    manifest: options.Manifest = None,
    group: options.Group = "file",
    sample: options.Sample = None,
    seed: options.Seed = 0,
    upgrade: options.Upgrade = False,
    address: options.Address = None,
    port: Annotated[int | None, Option(metavar="N", help="The question API's port.")] = None,
    stay: Annotated[bool, Option("--stay", help="Keep answering over HTTP when the job is done.")] = False,
) -> None:
    """Read sources into a corpus, and answer questions meanwhile. Run it again to resume."""
    settings = settings_from(config, lanes=lanes, quality=quality, languages=languages, port=port, address=address)
    request = _request(sources, settings, passwords, password_file, manifest, group, sample, seed, corpus)
    from jobs.running.single_job import run

    raise typer.Exit(run(request, corpus, terminal(), upgrade=upgrade, stay=stay))


def plan(
    sources: options.Sources = None,
    config: options.Config = None,
    lanes: options.Lanes = None,
    quality: options.Quality = None,
    passwords: options.Passwords = None,
    password_file: options.PasswordFile = None,
    manifest: options.Manifest = None,
    group: options.Group = "file",
    sample: options.Sample = None,
    seed: options.Seed = 0,
    address: options.Address = None,
    as_json: options.Json = False,
) -> None:
    """Show which lane each page would take and why, with the time and GPU-hours. It reads and writes nothing."""
    settings = settings_from(config, lanes=lanes, quality=quality, address=address)
    request = _request(sources, settings, passwords, password_file, manifest, group, sample, seed)
    from cluster.session import find_hardware
    from jobs.running.forecast import forecast, print_forecast
    from jobs.running.models import plan_for

    out = terminal().out
    result = forecast(request, plan_for(request.settings, find_hardware(request.settings)))
    print_json(result) if as_json else print_forecast(out, result)


def _request(
    sources: list[str] | None,
    settings: "Settings",
    passwords: list[str] | None,
    password_file: Path | None,
    manifest: str | None,
    group: str,
    sample: int | None,
    seed: int,
    corpus: str | None = None,
) -> "JobRequest":
    from jobs.running.request import make_request

    return make_request(
        sources or (),
        settings,
        manifest=manifest,
        volumes=group == "folder",
        sample_size=sample,
        seed=seed,
        passwords=passwords or (),
        password_file=password_file,
        corpus=corpus,
    )
