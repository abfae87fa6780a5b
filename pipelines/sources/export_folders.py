"""Folders of exports that lie among the sources. Their PDFs and images would double the corpus if a job read them."""

import os
from itertools import accumulate

from pipelines.sources.files import relative

EXPORT_MARK = ".pecia-export"
MARK_TEXT = "pecia export made this folder. While this file is here, a job on a folder above passes over it.\n"


def is_export_folder(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, EXPORT_MARK))


def export_folder_of(path: str, root: str) -> str | None:
    """The one that is or holds `path`. The root does not count, since it was asked for by name."""
    names = relative(path, root).split("/") if path != root else []
    _, *below = accumulate(names, os.path.join, initial=root)
    return next(filter(is_export_folder, below), None)
