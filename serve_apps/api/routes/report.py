"""The quality report as a download."""

import shutil
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from pipelines.exports.names import safe_part
from pipelines.report.report import PAGE, write_report
from serve_apps.api.access import MayRead
from serve_apps.api.openapi import gives
from serve_apps.api.routes.exports import Scratch

router = APIRouter()


@router.get("/v1/corpora/{name}/report", response_class=Response, responses=gives(media="application/octet-stream"))
def report(
    access: MayRead,
    scratch: Scratch,
    format: Annotated[Literal["html", "zip"], Query(description="The zip also has the figures as CSV.")] = "html",
    by: Annotated[str | None, Query(description="A column of the catalogue, in place of the box.")] = None,
) -> Response:
    """The quality report: what became of the pages, the hours that it took, and the words' accuracy."""
    access.audit("report", format=format, column=by)
    folder = scratch / "report"
    folder.mkdir()
    write_report(access.corpus.catalogue_view, folder, by)
    file = shutil.make_archive(str(folder), "zip", folder) if format == "zip" else folder / PAGE
    return FileResponse(file, filename=f"{safe_part(access.name)}-report.{format}")
