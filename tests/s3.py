"""A real S3 server for tests: SeaweedFS, on loopback."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import obstore
import pytest
from obstore.store import S3Store

BUCKET = "tests"
PORTS = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
START_S = 90
SERVER_FLAGS = {
    "dir": "data",
    "ip": "127.0.0.1",
    "ip.bind": "127.0.0.1",
    "filer": "true",
    "filer.localSocket": "filer.sock",
    "master.peers": "none",
    "master.telemetry": "false",
    "master.volumeSizeLimitMB": 256,
    "volume.max": 32,
    "volume.minFreeSpace": 0,
}
GATEWAY_FLAGS = {"ip.bind": "127.0.0.1", "config": "s3.json", "localSocket": "s3.sock"}


class S3Server:
    def __init__(self, folder: Path) -> None:
        self._folder, self._processes = folder, {}
        with ExitStack() as stack:
            self._ports = {
                name: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in PORTS
            }
        key, secret, endpoint = "tests", secrets.token_hex(16), f"http://127.0.0.1:{self._ports['s3.port']}"
        self.environment = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_REGION": "us-east-1",
            "PECIA_CACHE": str(folder / "cache"),
        }
        self._store = S3Store(
            BUCKET,
            endpoint=endpoint,
            access_key_id=key,
            secret_access_key=secret,
            client_options={"allow_http": True, "timeout": "30s"},
            retry_config={"max_retries": 0},
        )
        credentials = [{"accessKey": key, "secretKey": secret}]
        identity = {"name": "tests", "credentials": credentials, "actions": ["Admin", "Read", "List", "Write"]}
        (folder / "data").mkdir(parents=True, exist_ok=True)
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def url(self, name: str) -> str:
        return f"s3://{BUCKET}/{name}"

    def put(self, name: str, data: bytes) -> None:
        obstore.put(self._store, name, data)

    def start(self) -> None:
        """With the objects and the address that it had before. Returns when it can be read and written."""
        ports, filer = dict(self._ports), f"127.0.0.1:{self._ports['filer.port']}"
        gateway = {"port": ports.pop("s3.port"), "port.grpc": ports.pop("s3.port.grpc"), "port.iceberg": 0}
        # The gateway is a process of its own, since a new master takes no writes for 15 s and an outage can spare it.
        self._launch("server", SERVER_FLAGS | ports)
        self._launch("s3", GATEWAY_FLAGS | gateway | {"filer": f"{filer}.{ports['filer.port.grpc']}"})
        deadline = time.monotonic() + START_S
        while time.monotonic() < deadline and all(process.poll() is None for process in self._processes.values()):
            with suppress(httpx.HTTPError, obstore.exceptions.BaseError, OSError):
                httpx.post(f"http://{filer}/buckets/{BUCKET}/", trust_env=False)  # A bucket is a folder there.
                self.put("ready", b"no")  # The first write of all gets through early.
                self.put("ready", b"yes")
                if obstore.get(self._store, "ready").bytes() == b"yes":
                    return
            time.sleep(0.1)
        raise AssertionError(f"SeaweedFS did not start:\n{(self._folder / 'weed.log').read_text()[-3000:]}")

    def stop(self) -> None:
        """At once, as in an outage."""
        self._kill("s3")

    def close(self) -> None:
        self._kill("s3")
        self._kill("server")
        for port in self._ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()

    def _launch(self, part: str, flags: dict[str, object]) -> None:
        if part not in self._processes:
            command = ["weed", part, *(f"-{name}={value}" for name, value in flags.items())]
            with (self._folder / "weed.log").open("ab") as log:
                self._processes[part] = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)

    def _kill(self, part: str) -> None:
        if process := self._processes.pop(part, None):
            process.kill()
            process.wait()


@contextmanager
def s3_server(folder: Path) -> Iterator[S3Server]:
    """This process has the server's `environment` meanwhile, and no other AWS variable."""
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's `weed` on PATH")
    server = S3Server(folder)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        try:
            server.start()
            yield server
        finally:
            server.close()
