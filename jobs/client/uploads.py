"""`pecia submit --upload`: turns an order for files on this machine into one for their uploaded copies."""

import os

from msgspec.structs import replace
from rich.console import Console

from cluster.errors import TooLargeError, UsageError
from jobs.cli.output.terminal import printable
from jobs.client.client import Client
from pipelines.job_records.orders import MOST_NAME_CHARACTERS, Order
from pipelines.sources.discover import discover, sample
from pipelines.storage.s3 import is_s3
from serve_apps.api.schemas import MB


def uploaded(client: Client, corpus: str, order: Order, console: Console) -> Order:
    if any(map(is_s3, order.sources)):
        raise UsageError("--upload sends files of this machine; the service reads s3:// addresses by itself")
    found = discover(order.sources).found
    found = sample(found, order.sample, order.seed) if order.sample else found
    largest, limit_mb = max((one.source for one in found), key=lambda s: s.size), client.service().limits.upload_mb
    if largest.size > limit_mb * MB:  # Now, rather than after hours spent on the others.
        raise TooLargeError(f"{largest.key} is larger than {limit_mb:g} MB, which is the service's limits.upload_mb")
    sources = []
    for number, one in enumerate(found, 1):
        if not one.source.size:
            console.print(f"Passing over {printable(one.source.name)}, which is empty.")
            continue
        console.print(f"Uploading {number:,} of {len(found):,}: {printable(one.source.name)}")
        sources.append(client.upload(corpus, one.files[0].address, read=False).source)
    name = order.name or os.path.basename(found[0].source.root if len(found) > 1 else found[0].source.name)
    return replace(order, sources=tuple(sources), sample=None, name=name[:MOST_NAME_CHARACTERS])
