"""The benchmarks' command."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from typer import Option

from jobs.cli.commands import options
from jobs.cli.commands.options import print_json, settings_from, terminal

Part = Literal[
    "speed",
    "ceilings",
    "lanes",
    "reading",
    "ocr",
    "questions",
    "overheads",
    "scaling",
    "vectors",
    "first-answer",
    "memory",
    "load",
    "streaming",
    "extraction",
]
WITH_SOURCES = ("speed", "ceilings", "lanes", "reading", "ocr", "questions")
WITH_VISION_LANES = ("speed", "lanes")


def bench(
    sources: options.Sources = None,
    part: Annotated[Part | None, Option(help="Default: lanes where there are vision lanes, and else reading.")] = None,
    gpu_hour_price: Annotated[float, Option(min=0, metavar="PRICE", help="For the cost of a million pages.")] = 2.0,
    config: options.Config = None,
    lanes: options.Lanes = None,
    quality: options.Quality = None,
    sample: options.Sample = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Measure Pecia on this machine, beside a baseline in the same run.

    The first six parts take sources. The others make their own.
    """
    from importlib import import_module

    from jobs.benchmarks import lanes as vision
    from jobs.running.request import make_request

    out, settings = terminal().out, settings_from(config, lanes=lanes, quality=quality)
    part = part or ("lanes" if vision.measurable_lanes(settings) else "reading")
    request = [make_request(sources or (), settings, sample_size=sample, seed=seed)] if part in WITH_SOURCES else []
    price = [gpu_hour_price] if part in WITH_VISION_LANES else []
    results = import_module(f"jobs.benchmarks.{part.replace('-', '_')}").run(*request, *price)
    print_json({part: results}) if as_json else out.print("\n".join(_lines({part: results})))


def _lines(results: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in results.items():
        name = indent + key.replace("_", " ")
        if isinstance(value, Mapping | list):
            yield name
            for part in value if isinstance(value, list) else [value]:
                yield from _lines(part, indent + "  ")
        else:
            figure = f"{value:,.0f}" if isinstance(value, float) and value >= 1000 else None
            yield f"{name:<38} {figure or (f'{value:.3g}' if isinstance(value, float) else value)}"
