"""Lists a prefix that holds a key such as `a//b.pdf`. S3 allows those, and obstore refuses the whole listing."""

import os
from collections.abc import Iterator
from typing import Any

import botocore.session
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from pipelines.storage.errors import StoreError


def listing_pages(bucket: str, prefix: str, delimiter: str, signed: bool) -> Iterator[dict[str, Any]]:
    """As ListObjectsV2 gives them."""
    endpoint = (
        os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT")
    )
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"
    config = Config() if signed else Config(signature_version=UNSIGNED)
    try:
        client = botocore.session.Session().create_client("s3", region, endpoint_url=endpoint or None, config=config)
        pages = client.get_paginator("list_objects_v2")
        yield from pages.paginate(Bucket=bucket, Prefix=f"{prefix}/" if prefix else "", Delimiter=delimiter)
    except (BotoCoreError, ClientError) as error:
        raise StoreError(f"cannot list s3://{bucket}/{prefix}: {error}") from error
