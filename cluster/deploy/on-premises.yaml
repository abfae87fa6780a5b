# ray up cluster/deploy/on-premises.yaml
# Change the image, the addresses and the user. Every node needs Docker, and one shared file system at /data.
# The nodes are fixed, so Pecia fits its lanes to the GPUs that it finds: pecia run ... --address auto
cluster_name: pecia
min_workers: 2
max_workers: 2

provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]

auth:
  ssh_user: pecia

docker:
  image: registry.example.org/pecia:0.1.0
  container_name: pecia
  run_options: ["--ulimit nofile=65536:65536", "--volume /data:/data"]

setup_commands: []
head_setup_commands:
  - test -s /data/ray-token || (umask 077 && openssl rand -hex 32 > /data/ray-token)
  - &token echo 'export RAY_AUTH_MODE=token RAY_AUTH_TOKEN_PATH=/data/ray-token' >> ~/.bashrc
worker_setup_commands:
  - *token

head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --metrics-export-port=8080 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --metrics-export-port=8080
