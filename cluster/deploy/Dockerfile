# From the repository's root: docker build -f cluster/deploy/Dockerfile -t pecia:0.1.0 .
# CUDA's libraries come with the Python packages, so the host needs only NVIDIA's driver, 580 or later, and
# its container toolkit.
FROM python:3.11-bookworm

# `ray up` needs rsync, and KubeRay's probes wget. The base image has the compiler that Triton needs.
RUN apt-get update && apt-get install --yes --no-install-recommends rsync wget && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/pecia
COPY pyproject.toml README.md LICENSE ray_config.yaml ./
COPY constraints constraints
COPY pecia pecia
COPY cluster cluster
COPY pipelines pipelines
COPY serve_apps serve_apps
COPY jobs jobs
# boto3 is for Ray's autoscaler on AWS.
RUN pip install --no-cache-dir uv && uv pip install --system --no-cache --compile-bytecode \
    --constraint constraints/gpu.txt '.[gpu]' boto3

# Ray sends one report even with its statistics off, unless it has nowhere to send it.
ENV NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    CUDA_DEVICE_ORDER=PCI_BUS_ID \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 \
    VLLM_NO_USAGE_STATS=1 \
    DO_NOT_TRACK=1 \
    HF_HOME=/data/models \
    PECIA_OCR_MODELS=/data/models/ocr
WORKDIR /data
