"""The service's command."""

from typing import Annotated

from typer import Option

from jobs.cli.commands import options
from jobs.cli.commands.options import terminal


def serve(
    corpora: Annotated[
        list[str] | None, Option("--corpus", metavar="DIR", help="A corpus, new or old. May be repeated.")
    ] = None,
    roots: Annotated[
        list[str] | None, Option("--root", metavar="DIR", help="Callers may name sources under this. May be repeated.")
    ] = None,
    host: Annotated[str | None, Option(metavar="ADDRESS", help="Where to listen. Beyond loopback needs keys.")] = None,
    port: Annotated[int | None, Option(metavar="N", help="Default: 8000.")] = None,
    keys: Annotated[str | None, Option(metavar="FILE", help="API keys.")] = None,
    config: options.Config = None,
    lanes: options.Lanes = None,
    quality: options.Quality = None,
    languages: options.Languages = None,
    address: options.Address = None,
) -> None:
    """Keep corpora open to questions, the web page and `pecia submit`, and go on with their unfinished jobs."""
    from cluster.settings import load_settings
    from jobs.service.startup import serve

    flags = {"corpora": corpora, "roots": roots, "host": host, "port": port, "keys_file": keys}
    tree = options.settings_from(
        config, lanes=lanes, quality=quality, languages=languages, address=address
    ).model_dump()
    tree["serve"] |= {key: value for key, value in flags.items() if value is not None}
    serve(load_settings(overrides=tree), terminal())
