"""A real `pecia serve`, in a process of its own."""

import os
import re
from contextlib import suppress

import httpx
import psutil

from jobs.benchmarks.scripted import scripted_lane
from pipelines.job_records.records import UNFINISHED
from tests.clusters import free_port
from tests.running import PECIA, Background, pecia, wait_for, write_settings

# A job with these lanes has its scans read by the scripted engine. With all lanes they go to real OCR.
SCRIPTED = ["text", "standard"]


class Service:
    """`root` is where sources may lie. While `hold` exists, the scripted lane finishes no page."""

    def __init__(self, folder, corpora, roots=(), **sections):
        self.folder, self.root, self.hold = folder, folder / "root", folder / "hold"
        self.root.mkdir(parents=True, exist_ok=True)
        self.corpora = [place if "://" in place else str(folder / place) for place in corpora]
        self.roots = [self.root, *roots]
        self.url = f"http://127.0.0.1:{free_port()}"
        self.environment = os.environ | {"PECIA_URL": self.url}
        self.api = httpx.Client(base_url=f"{self.url}/v1", timeout=120, trust_env=False)
        lane = scripted_lane("scripted", seconds=0.3, digest=True, hold=self.hold) | {"pages_in_flight": 2}
        settings = {
            "lanes": {"use": ["text", "ocr", "standard"], "ocr": {"max_replicas": 1}, "standard": lane},
            "reading": {"quality": "fast", "low_confidence": 0},
            "serve": {"warm_lanes": ["ocr", "standard"]},
            "cluster": {"dashboard": True},
            "limits": {"outage_s": 3},
        }
        self._settings = write_settings(folder, **settings | sections)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.__exit__()

    def start(self):
        corpora = [part for place in self.corpora for part in ("--corpus", place)]
        roots = [part for root in self.roots for part in ("--root", root)]
        options = [*roots, "--port", self.url.rpartition(":")[2], "--config", self._settings]
        self.process = Background(self.folder, PECIA, "serve", *corpora, *options, env=self.environment)
        try:
            self.process.announced("(Serving)")
        except BaseException:
            self.process.__exit__()
            raise

    def pecia(self, *arguments):
        return pecia(*arguments, env=self.environment)

    def submit(self, corpus, *sources, **order):
        reply = self.api.post(f"/corpora/{corpus}/jobs", json={"sources": list(map(str, sources)), **order})
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def control(self, job_id, action):
        return self.api.post(f"/jobs/{job_id}/{action}").raise_for_status().json()

    def until(self, job_id, condition):
        """The job, once it meets the condition."""

        def meets():
            with suppress(httpx.HTTPError):  # As while a replica is restarted.
                job = self.api.get(f"/jobs/{job_id}").raise_for_status().json()
                assert condition(job) or job["state"] in UNFINISHED, job
                return condition(job) and job

        return self.process.until(meets)

    def finished(self, job_id):
        return self.until(job_id, lambda job: job["state"] not in UNFINISHED)

    def processes(self, pattern):
        """Those of this service whose command line matches."""
        self.process.alive()
        found = []
        for process in self.process.survivors():
            with suppress(psutil.NoSuchProcess):
                found += [process] * bool(re.search(pattern, " ".join(process.cmdline())))
        return sorted(found, key=lambda process: process.pid)

    def restart(self):
        """After SIGKILL of every process."""
        self.process.kill_all()
        wait_for(lambda: not self.process.survivors())
        self.start()


def searched(job):
    return job["progress"]["coverage"]["pages_searched"] if job["progress"] else 0
