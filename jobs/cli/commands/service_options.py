"""Options of the commands that call a service."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from jobs.cli.commands.options import settings_from

if TYPE_CHECKING:
    from pipelines.job_records.orders import Order

Url = Annotated[
    str | None,
    Option(
        "--url",
        metavar="URL",
        help="The service. Default: PECIA_URL, or else http://127.0.0.1:8000. Its key is taken from PECIA_KEY.",
    ),
]
CorpusName = Annotated[
    str | None,
    Option("--corpus", metavar="NAME", help="A served corpus, or its folder. Not needed if the key sees only one."),
]
OtherUrl = Annotated[
    str | None,
    Option("--url", metavar="URL", help="Go to this service, with the key in PECIA_KEY. Default: PECIA_URL."),
]
FolderOrName = Annotated[
    str | None,
    Option(
        "--corpus",
        metavar="DIR",
        help="The folder of results, or s3://bucket/prefix. With --url or PECIA_URL, a served corpus's name.",
    ),
]
Priority = Annotated[int, Option(metavar="N", help="From -100 to 100. A lane goes to the highest job that needs it.")]
Hours = Annotated[
    str | None, Option(metavar="FROM-TO", help="Read only in these hours of the service's day, such as 22:00-06:00.")
]
Upload = Annotated[bool, Option("--upload", help="Send the files, for a service that cannot see them.")]


def order_from(lanes: str | None, quality: str | None, languages: list[str] | None, **fields: Any) -> "Order":
    """Takes the flags as `run` does, but leaves what they do not give to the service's settings."""
    from pipelines.job_records.orders import Order

    settings = settings_from(None, lanes=lanes, quality=quality, languages=languages)
    order = Order(
        lanes=settings.lanes.use,
        quality=settings.reading.quality if quality else None,
        languages=settings.reading.languages,
        **fields,
    )
    order.check()
    return order
