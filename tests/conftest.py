import shutil
import subprocess
from contextlib import ExitStack

import pytest


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One for many tests, since it takes half a minute to start. Each test keeps to corpora of its own.

    Where they can be had, it also has the corpus `remote` on `service.s3`, and `cramped` on `service.small_disk`.
    """
    from tests.released import copy_of_format_1
    from tests.s3 import s3_server
    from tests.service import Service

    folder = tmp_path_factory.mktemp("service")
    with ExitStack() as stack:
        s3 = stack.enter_context(s3_server(folder / "s3")) if shutil.which("weed") else None
        disk = _small_disk(folder / "disk", stack)
        corpora = ["web", "jobs", "calm", "stormy", "released", "beside"]
        copy_of_format_1(folder / "released", folder / "root")
        corpora += [s3.url("remote")] if s3 else []
        corpora += ["disk/cramped"] if disk else []
        running = stack.enter_context(Service(folder, corpora, roots=[s3.url("sources")] if s3 else []))
        running.s3, running.small_disk = s3, disk
        yield running


def pytest_collection_modifyitems(items):
    """The service's tests come last, so that it never runs beside another cluster."""
    items.sort(key=lambda item: "service" in item.fixturenames)


def _small_disk(folder, stack):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "none", folder], capture_output=True).returncode:
        return None
    stack.callback(subprocess.run, ["umount", "--lazy", folder])
    return folder
