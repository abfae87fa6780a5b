import shutil
import subprocess

import kubernetes_validate
import pytest
import yaml

from cluster.cluster_files import cluster_file
from cluster.placement.hardware import Hardware, Node
from cluster.settings import load_settings
from jobs.running.models import plan_for
from pipelines.storage.s3 import INSTANCE_CREDENTIALS
from tests.monitoring import DEPLOY, dashboard_queries

ROOT = DEPLOY.parents[1]
GPU_NODES = load_settings().autoscaling.gpu_nodes

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")


def load(name):
    return yaml.safe_load((DEPLOY / name).read_text())


def promtool(*arguments):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["aws.yaml", "on-premises.yaml"])
def test_ray_up_files_fit_rays_schema(name):
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(load(name))
    validate_config(config)
    assert config["head_node_type"] in config["available_node_types"]
    assert not any("pip install" in step for step in config["head_setup_commands"] + config["worker_setup_commands"])


OTHER_NODES = GPU_NODES.model_copy(update={"max_nodes": 30, "cpus": 48, "gpus": 4, "idle_minutes": 1.5})


@pytest.mark.parametrize("platform", ["aws", "kuberay"])
def test_the_files_as_they_stand_are_those_of_the_default_settings(platform):
    assert cluster_file(platform, GPU_NODES) == (ROOT / f"cluster/deploy/{platform}.yaml").read_text()


def test_the_cloud_file_agrees_with_the_settings():
    config = yaml.safe_load(cluster_file("aws", OTHER_NODES))
    gpu = config["available_node_types"]["gpu"]
    assert config["max_workers"] == gpu["max_workers"] == OTHER_NODES.max_nodes
    assert gpu["resources"] == {"CPU": OTHER_NODES.cpus, "GPU": OTHER_NODES.gpus}
    assert (gpu["min_workers"], config["idle_timeout_minutes"]) == (0, OTHER_NODES.idle_minutes)


def test_the_kuberay_manifest_agrees_with_the_settings_and_its_pods_fit_kubernetes_schema():
    spec = yaml.safe_load(cluster_file("kuberay", OTHER_NODES))["spec"]
    (workers,) = spec["workerGroupSpecs"]
    limits = workers["template"]["spec"]["containers"][0]["resources"]["limits"]
    assert (workers["minReplicas"], workers["maxReplicas"]) == (0, OTHER_NODES.max_nodes)
    assert (int(limits["cpu"]), int(limits["nvidia.com/gpu"])) == (OTHER_NODES.cpus, OTHER_NODES.gpus)
    assert spec["autoscalerOptions"]["idleTimeoutSeconds"] == 60 * OTHER_NODES.idle_minutes
    assert f"ray=={spec['rayVersion']}" in (ROOT / "constraints/gpu.txt").read_text().split()
    for group in (spec["headGroupSpec"], workers):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, **group["template"]}
        kubernetes_validate.validate(pod, kubernetes_validate.utils.latest_version(), strict=True)


def test_every_node_in_the_cloud_has_a_role_and_a_region_for_s3():
    config = load("aws.yaml")
    assert all("IamInstanceProfile" in kind["node_config"] for kind in config["available_node_types"].values())
    wanted = {f"--env AWS_REGION={config['provider']['region']}", f"--env {INSTANCE_CREDENTIALS}=1"}
    assert wanted <= set(config["docker"]["run_options"])


def test_the_kuberay_head_takes_no_gpu_and_has_the_workers_token_and_s3_variables():
    spec = load("kuberay.yaml")["spec"]
    head, worker = (
        group["template"]["spec"]["containers"][0] for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"])
    )
    assert spec["headGroupSpec"]["rayStartParams"]["num-gpus"] == "0"
    assert head["env"] == [*worker["env"], {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}]
    assert head["envFrom"] == worker["envFrom"]


def test_every_lane_fits_the_nodes_that_the_files_ask_for():
    nodes = (Node(GPU_NODES.cpus, GPU_NODES.gpus, GPU_NODES.gpu_memory_gb),) * GPU_NODES.max_nodes
    plan = plan_for(load_settings(DEPLOY / "elastic.yaml"), Hardware((Node(8), *nodes), has_vllm=True))
    assert (plan.lanes, plan.notices) == (("text", "ocr", "standard", "dense"), ())


def test_the_image_copies_every_package_and_nothing_that_is_missing():
    lines = [line.split() for line in (DEPLOY / "Dockerfile").read_text().splitlines() if line.startswith("COPY")]
    copied = {source for line in lines for source in line[1:-1]}
    assert all((ROOT / source).exists() for source in copied)
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"tests"} <= copied


@needs_promtool
def test_alert_rules_and_dashboard_queries_are_valid(tmp_path):
    rules = [{"record": f"panel_{number}", "expr": query} for number, query in enumerate(dashboard_queries())]
    (tmp_path / "panels.yaml").write_text(yaml.safe_dump({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", DEPLOY / "alerts.yaml", tmp_path / "panels.yaml")


@needs_promtool
def test_an_alert_fires_for_the_lane_that_has_a_backlog_and_no_replica(tmp_path):
    series = ['backlog_pages{lane="dense"}', 'backlog_pages{lane="standard"}', 'lane_slots{lane="standard"}']
    firing = 'ALERTS{alertname="PeciaLaneHasNoReplica", alertstate="firing"}'
    case = {
        "interval": "1m",
        "input_series": [{"series": f"ray_pecia_{name}", "values": "9+0x30"} for name in series],
        "promql_expr_test": [
            {
                "expr": f"sum by (lane) ({firing})",
                "eval_time": "25m",
                "exp_samples": [{"labels": '{lane="dense"}', "value": 1}],
            }
        ],
    }
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"rule_files": [str(DEPLOY / "alerts.yaml")], "tests": [case]}))
    promtool("test", "rules", tmp_path / "test.yaml")
