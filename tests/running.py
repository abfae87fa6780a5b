"""The `pecia` command in a process of its own, as a user runs it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pymupdf
import yaml

from examples.archive import scanned, typeset
from pipelines.storage.header import has_header
from pipelines.storage.storage import Storage
from pipelines.store.follower import Follower

PECIA = str(Path(sys.executable).with_name("pecia"))
PATIENCE_S = 300


def pecia(*arguments, **options):
    return subprocess.run([PECIA, *map(str, arguments)], capture_output=True, text=True, **options)


def pecia_json(*arguments):
    done = pecia(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def wait_for(condition, alive=lambda: True, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        assert alive() or condition(), "the process ended first"
        time.sleep(0.2)
    return result


def watched_environment(log):
    """With none of the switches that Pecia is to set by itself."""
    switches = ("HF_HUB_OFFLINE", "RAY_USAGE_STATS_ENABLED", "VLLM_NO_USAGE_STATS", "DO_NOT_TRACK")
    environment = {name: value for name, value in os.environ.items() if name not in switches}
    return environment | {"PYTHONPATH": str(Path(__file__).parent / "watchful"), "OUTBOUND_LOG": str(log)}


def write_settings(folder, **tree):
    """With no dashboard unless one is asked for, which spares each start of Ray some seconds."""
    tree["cluster"] = {"dashboard": False} | tree.get("cluster", {})
    file = folder / f"settings-{len(list(folder.glob('settings-*')))}.yaml"
    file.write_text(yaml.safe_dump(json.loads(json.dumps(tree, default=str))))
    return file


def write_pdf(path, pages, scan=False, password=None):
    """Each page is a text, which may be HTML."""
    path.parent.mkdir(parents=True, exist_ok=True)
    document = typeset([f"<p>{page}</p>" for page in pages])
    locks = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password} if password else {}
    (scanned(document) if scan else document).save(path, deflate=True, garbage=4, **locks)
    return path


def ledger(count, name="harbour"):
    return [f"Entry {n} of the {name} ledger records the dues that were paid on that day." for n in range(1, count + 1)]


def pages_of(corpus):
    pages = pd.read_parquet(corpus / "pages").sort_values(["doc_id", "page"], ignore_index=True)
    assert not pages.duplicated(["doc_id", "page"]).any()
    return pages


def committed(corpus):
    """The id of each page's reading, sealed or not."""
    if not has_header(Storage(corpus)):
        return {}
    documents = Follower(Storage(corpus)).catalogue.documents.values()
    return {(one.doc_id, n): page.reading for one in documents for n, page in enumerate(one.pages, 1) if page.reading}


class Background:
    """Whatever it started and left is killed at the end."""

    def __init__(self, folder, *command, **options):
        number = len(list(folder.glob("*.err")))
        self._out, self._err = folder / f"{number}.out", folder / f"{number}.err"
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = psutil.Popen(
                list(map(str, command)), stdout=out, stderr=err, start_new_session=True, **options
            )
        self._family = {self.process}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(self.out, self.err)
        self.kill_all()

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    def alive(self):
        with suppress(psutil.NoSuchProcess):
            self._family.update(self.process.children(recursive=True))
        return self.process.poll() is None

    def until(self, condition):
        return wait_for(lambda: (self.alive(), condition())[1], self.alive)

    def announced(self, pattern):
        return self.until(lambda: re.search(pattern, self.err)).group(1)

    def signal_group(self, number):
        """As a terminal sends Ctrl-C."""
        self.alive()
        os.killpg(self.process.pid, number)

    def finish(self, patience_s=PATIENCE_S):
        wait_for(lambda: not self.alive(), patience_s=patience_s)
        return self.process.returncode

    def survivors(self):
        def living(process):
            with suppress(psutil.NoSuchProcess):
                return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

        return list(filter(living, self._family))

    def kill_all(self):
        self.alive()
        for process in self._family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


def start_run(folder, *arguments, **options):
    return Background(folder, PECIA, "run", *arguments, **options)
