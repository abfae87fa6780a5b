"""Objects from S3 as files on this machine, in a cache that its processes share.

Each use has a folder of links to the cached files. So trimming the cache never takes a file from under a reader,
and what a killed process leaves is all in one folder, which the next trim deletes.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from cluster.errors import UsageError
from pipelines.sources.errors import CHANGED, SourcesAwayError, SourcesRefusedError, SourceUnavailableError
from pipelines.sources.files import File
from pipelines.sources.objects import locate
from pipelines.storage import s3
from pipelines.storage.errors import OutageError, StoreError
from pipelines.storage.s3_prefix import machine_cache

LIMIT_VARIABLE, USUAL_LIMIT_MB = "PECIA_DOWNLOADS_MB", "10000"
TRIM_AFTER_SHARE = 1 / 50  # Of the limit. Trimming looks at every file, so it does not follow every download.
LONGEST_NAME_BYTES = 255

_untrimmed_bytes = float("inf")


@contextmanager
def downloaded(files: Sequence[File]) -> Iterator[list[Path]]:
    cache = machine_cache() / "downloads"
    use = cache / "uses" / secrets.token_hex(8)
    lock = FileLock(use.with_suffix(".lock"))
    try:
        try:
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
            paths = [_link(file, cache, use / str(number)) for number, file in enumerate(files)]
        except OSError as error:
            shutil.rmtree(use, ignore_errors=True)
            _trim(cache, 0)  # The disk may be full.
            raise SourcesAwayError(f"cannot download into {cache} (PECIA_CACHE): {error.strerror}") from None
        yield paths
    finally:
        _end(use)
        lock.release()


def _link(file: File, cache: Path, folder: Path) -> Path:
    global _untrimmed_bytes
    digest = hashlib.sha256(ascii((file.address, file.size, file.version)).encode()).hexdigest()
    # It keeps its name, which a page records.
    kept, link = cache / "files" / digest, folder / file.name.encode()[-LONGEST_NAME_BYTES:].decode(errors="ignore")
    folder.mkdir(parents=True)
    kept.parent.mkdir(exist_ok=True)
    with FileLock(cache / "locks" / digest[:3]):  # Whoever comes second waits for the first one's download.
        with suppress(FileNotFoundError):
            os.link(kept, link)
            os.utime(link)
            return link
        _download(file, link)
        os.link(link, kept)
    limit = _limit_bytes()
    _untrimmed_bytes += file.size
    if _untrimmed_bytes >= TRIM_AFTER_SHARE * limit:
        _untrimmed_bytes = 0
        _trim(cache, limit)
    return link


def _download(file: File, target: Path) -> None:
    if not s3.is_address(file.address):
        raise SourceUnavailableError("its key holds `//` or a control character; copy it to a key without them")
    (bucket, key), root = locate(file.address), locate(file.root)[1]
    with target.open("wb") as stream:
        try:
            try:
                source = s3.Ranges(bucket, s3.Object(key, file.size, str(file.version)))
                shutil.copyfileobj(source, stream, min(s3.PART_BYTES, file.size or 1))
            except OutageError:
                raise
            except (FileNotFoundError, StoreError) as error:
                if not bucket.has_below(root):
                    raise SourcesAwayError(f"{file.root} is missing or empty", file.root) from None
                changed = isinstance(error, s3.ChangedError) and bucket.head(
                    key
                )  # Some stores say so of a deleted one.
                cause = "it does not exist" if isinstance(error, FileNotFoundError) else error
                raise SourceUnavailableError(CHANGED if changed else f"the file cannot be read: {cause}") from None
        except OutageError as error:
            raise SourcesAwayError(str(error), file.root) from None
        except StoreError as error:  # Not even its root can be listed.
            raise SourcesRefusedError(str(error), file.root) from None
        stream.flush()
        os.fsync(stream.fileno())  # After a power cut, its name would otherwise vouch for lost content.


def _trim(cache: Path, limit_bytes: float) -> None:
    """Deletes the files that were used longest ago, but none that is in use."""
    for use in (cache / "uses").glob("*/"):  # Its owner took the lock before making it.
        with suppress(OSError), FileLock(use.with_suffix(".lock"), timeout=0):
            _end(use)
    files = []
    for path in (cache / "files").glob("*"):
        with suppress(FileNotFoundError):
            files.append((path.stat(), path))
    total = sum(status.st_size for status, _ in files)
    for status, path in sorted(files, key=lambda pair: pair[0].st_mtime_ns):
        if total > limit_bytes and status.st_nlink == 1:
            path.unlink(missing_ok=True)
            total -= status.st_size


def _end(use: Path) -> None:
    shutil.rmtree(use, ignore_errors=True)
    with suppress(OSError):
        use.with_suffix(".lock").unlink()


def _limit_bytes() -> float:
    try:
        return 1e6 * float(os.environ.get(LIMIT_VARIABLE) or USUAL_LIMIT_MB)
    except ValueError:
        raise UsageError(f"{LIMIT_VARIABLE} must be a number of megabytes") from None
