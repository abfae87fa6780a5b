"""Real Ray clusters of several nodes on this machine. Their GPUs are only Ray's bookkeeping."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml

from tests.running import Background

STORE_BYTES = 200_000_000
HEAD_ID = "fffffffffffffffffffffffffffffffffffffffffffffffffff00000"  # What Ray's fake provider calls its head node.


class TestedCluster:
    __test__ = False

    def __init__(self, process, address, environment):
        self._process, self.address, self.environment = process, address, environment

    def look(self):
        """Nodes, free and total resources, and running replicas, as a second driver sees them."""
        command = [sys.executable, "-m", __name__, "look", self.address]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])

    def processes(self, title):
        self._process.alive()
        return [process for process in self._process.survivors() if _title(process).startswith(title)]

    def remove_gpu_node(self):
        self._process.process.send_signal(signal.SIGUSR1)
        self._process.until(lambda: "removed" in self._process.out)


@contextmanager
def fixed_cluster(folder, gpus=2):
    """A head and two nodes with so many GPUs each."""
    environment = _private_environment(folder)
    with Background(folder, sys.executable, "-m", __name__, "serve", gpus, env=environment) as process:
        address = process.until(lambda: process.out.partition("address ")[2].strip())
        yield TestedCluster(process, address, environment)


@contextmanager
def elastic_cluster(folder, max_nodes):
    """A head under Ray's own autoscaler, which starts further nodes of one GPU as processes."""
    module = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
    switches = dict.fromkeys(("use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check"), True)
    gpu_node = {"CPU": 2, "GPU": 1, "object_store_memory": STORE_BYTES}
    steps = ("initialization", "setup", "head_setup", "worker_setup", "head_start_ray", "worker_start_ray")
    port = free_port()
    switches["gcs_address"] = f"127.0.0.1:{port}"
    config = {
        "cluster_name": "test",
        "provider": {
            "type": "external",
            "module": module,
            "launch_multiple": True,
            "head_node_id": HEAD_ID,
            **switches,
        },
        "max_workers": max_nodes,
        "idle_timeout_minutes": 0.1,
        "head_node_type": "ray.head.default",
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 2}, "node_config": {}, "max_workers": 0},
            "gpu": {"resources": gpu_node, "node_config": {}, "min_workers": 0, "max_workers": max_nodes},
        },
        "auth": {},
        "file_mounts": {},
        "cluster_synced_files": [],
        **{f"{step}_commands": [] for step in steps},
    }
    (folder / "autoscaler.yaml").write_text(yaml.safe_dump(config))
    environment = _private_environment(folder)
    head = {
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "RAY_FAKE_CLUSTER": "1",
        "RAY_enable_autoscaler_v2": "1",
        "RAY_CLOUD_INSTANCE_ID": HEAD_ID,
        "RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD_ID,
    }
    command = [Path(sys.executable).with_name("ray"), "start", "--head", "--block", "--num-cpus=2", "--num-gpus=0"]
    command += [f"--port={port}", "--include-dashboard=false", f"--object-store-memory={STORE_BYTES}"]
    with Background(
        folder, *command, f"--autoscaling-config={folder}/autoscaler.yaml", env=environment | head
    ) as process:
        process.until(lambda: "runtime started" in process.out + process.err)
        yield TestedCluster(process, f"127.0.0.1:{port}", environment)


def _title(process):
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline())
    return ""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _private_environment(folder):
    """Keeps Ray from asking the clouds' metadata services and from reporting its use, as Pecia does for its own."""
    home, cache = folder / "home", Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return os.environ | {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(cache),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.urandom(16).hex(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{free_port()}",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_worker_niceness": "0",
    }


def _serve(gpus):
    from ray.cluster_utils import Cluster

    cluster, common = Cluster(), {"num_cpus": 2, "object_store_memory": STORE_BYTES}
    cluster.add_node(num_gpus=0, include_dashboard=False, **common)
    nodes = [cluster.add_node(num_gpus=int(gpus), **common) for _ in range(2)]

    def remove(*_):
        cluster.remove_node(nodes.pop(), allow_graceful=False)
        print("removed", flush=True)

    signal.signal(signal.SIGUSR1, remove)
    print("address", cluster.address, flush=True)
    while True:
        signal.pause()


def _look(address):
    import ray
    from ray import serve

    ray.init(address, log_to_driver=False)
    deployments = [pair for app in serve.status().applications.values() for pair in app.deployments.items()]
    seen = {
        "nodes": sum(node["Alive"] for node in ray.nodes()),
        "total": {kind: ray.cluster_resources().get(kind, 0) for kind in ("CPU", "GPU")},
        "free": {kind: ray.available_resources().get(kind, 0) for kind in ("CPU", "GPU")},
        "replicas": {name: sum(status.replica_states.values()) for name, status in deployments},
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    {"serve": _serve, "look": _look}[sys.argv[1]](*sys.argv[2:])
