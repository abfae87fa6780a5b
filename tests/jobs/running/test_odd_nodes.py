"""Nodes with cards that cannot be used, or with no way to S3, on real Ray."""

import json
import os
import re
import socket
import sys

import pytest

from tests.clusters import _private_environment
from tests.fake_gpus import A100, V100, fake_machine
from tests.running import Background
from tests.s3 import s3_server

pytestmark = pytest.mark.ray

HOST = socket.gethostname()


def scene(folder, environment, *arguments):
    environment = {name: value for name, value in environment.items() if name != "CUDA_VISIBLE_DEVICES"}
    with Background(folder, sys.executable, "-m", "tests.odd_nodes", *arguments, env=environment) as process:
        assert process.finish() == 0, process.err
        return json.loads(re.search(r"^said (.*)", process.out, re.MULTILINE)[1])


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nodes")
    node = fake_machine(folder, V100, A100) | {"CC": "no-such-compiler"}
    with s3_server(folder / "s3") as s3:
        s3.put("sources/a.pdf", b"%PDF-1.4")
        head = _private_environment(folder) | {"PYTHONPATH": node["PYTHONPATH"]}
        return scene(folder, head, "joined", s3.url("corpus"), s3.url("sources"), folder, json.dumps(node))


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    return scene(folder, os.environ | fake_machine(folder, V100, A100), "embedded")


def test_an_embedded_cluster_is_given_only_the_usable_cards_and_still_says_why(embedded):
    assert embedded["given"] == ["1", True]
    assert [(node["gpus"], node["gpu_memory_gb"]) for node in embedded["hardware"]["nodes"]] == [(1, 40.0)]
    assert embedded["hardware"]["gpu_fault"].startswith("the Tesla V100 has")


def test_the_error_of_a_stage_reaches_the_user_through_ray_data(embedded):
    assert embedded["stage"] == "the stage's own words"


def test_a_nodes_unusable_card_is_left_out_and_logical_gpus_count(said):
    hardware = said["hardware"]
    assert sorted((node["cpus"], node["gpus"]) for node in hardware["nodes"]) == [(0, 3), (1, 1)]
    assert hardware["gpu_fault"].startswith(f"on the node {HOST}, the Tesla V100 has")
    assert hardware["gpu_fault"].endswith("CUDA_VISIBLE_DEVICES='1'")
    assert hardware["vllm_fault"].startswith(f"on the node {HOST}, vLLM needs a C compiler")


def test_the_nodes_of_an_elastic_cluster_that_are_up_give_their_faults(said):
    assert all(said["elastic"][fault] == said["hardware"][fault] for fault in ("gpu_fault", "vllm_fault"))


@pytest.mark.parametrize("place", ["corpus", "sources"])
def test_a_job_is_refused_if_a_node_cannot_use_s3(said, place):
    assert said["head alone"] is None
    assert re.match(f"the node {HOST} cannot see s3://tests/{place} .*access is denied", said[place])


def test_a_step_that_is_refused_on_a_later_node_stops_the_job(said):
    assert re.match(f"the node {HOST} cannot read the sources: .*access is denied", said["step"])


def test_sources_are_waited_for_only_if_the_jobs_own_node_misses_them_too(said):
    assert said["away from one"].startswith(f"the node {HOST} cannot read the sources")
    assert said["away from all"] == "still waiting"
