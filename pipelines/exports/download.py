"""An export as one stream of bytes: its only file, or a zip that is written as it is sent."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from cluster.errors import ConflictError, NotFoundError
from pipelines.exports.context import ExportContext, Output, Problem
from pipelines.exports.escaping import writable
from pipelines.exports.export import Export
from pipelines.exports.names import safe_part

BLOCK_BYTES = 1 << 20
PROBLEMS = "NOT EXPORTED.log"  # No document's file has this ending.
PROBLEMS_SHOWN = 3
COMPRESSED = (".jpg", ".png", ".pdf", ".xlsx", ".parquet")


class ExportStream(NamedTuple):
    name: str
    size: int | None
    blocks: Iterator[bytes]


def download(export: Export, context: ExportContext, format: str) -> ExportStream:
    """Works until it knows whether there is more than one file."""
    outputs = chain.from_iterable(export.parts(context))
    files: list[Output] = []
    problems: list[Problem] = []
    for one in outputs:
        files.extend(one.files()) if isinstance(one, Output) else problems.append(one)
        if len(files) > 1 or (files and problems):
            name = f"{safe_part(export.name)}-{format}.zip"
            return ExportStream(name, None, _zipped(_with_report(chain(files, problems, outputs), context)))
    if problems:
        raise ConflictError(f"nothing could be exported: {'; '.join(map(_line, problems[:PROBLEMS_SHOWN]))}")
    if not files:
        raise NotFoundError("nothing to export: no page or table matches")
    name, path, _ = files[0]
    # A page's file is called little more than its number, so it takes its document's name too.
    if name.rpartition("/")[2].startswith("page-"):
        name = "-".join(name.split("/")[-2:])
    return file_stream(name.rpartition("/")[2], path)


def file_stream(name: str, path: Path) -> ExportStream:
    return ExportStream(name, path.stat().st_size, _blocks(path))


def _with_report(outputs: Iterable[Output | Problem], context: ExportContext) -> Iterator[Output]:
    lines = []
    for one in outputs:
        if isinstance(one, Output):
            yield from one.files()
        else:
            lines.append(f"{_line(one)}\n")
    if lines:
        yield Output(PROBLEMS, context.text_file(lines))


def _line(problem: Problem) -> str:
    return writable(" ".join(f"{problem.document}: {problem.cause}".split()))


def _zipped(files: Iterable[Output]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, path, _ in files:
            member = zipfile.ZipInfo.from_file(path, name)  # Its size tells zipfile whether it needs ZIP64.
            member.compress_type = zipfile.ZIP_STORED if name.endswith(COMPRESSED) else zipfile.ZIP_DEFLATED
            with archive.open(member, "w") as stream:
                for block in _blocks(path):
                    stream.write(block)
                    yield pipe.drain()
    yield pipe.drain()


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block
    path.unlink()


class _Pipe(io.BytesIO):
    """It cannot seek, so zipfile never goes back to what has been sent."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data
