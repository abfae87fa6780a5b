# ray up cluster/deploy/aws.yaml
# Change the image, the machine image, the two instance profiles, the region and the file system.
# The GPU nodes agree with autoscaling.gpu_nodes.
cluster_name: pecia
max_workers: 8
idle_timeout_minutes: 5
upscaling_speed: 8  # All the nodes that a backlog needs, at once.

provider:
  type: aws
  region: eu-west-1
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: registry.example.org/pecia:0.1.0
  container_name: pecia
  run_options:
    - --ulimit nofile=65536:65536
    - --volume /data:/data
    # Every node reads and writes S3 itself, in the role of its instance profile.
    - --env AWS_REGION=eu-west-1
    - --env PECIA_S3_INSTANCE_CREDENTIALS=1

head_node_type: head
available_node_types:
  head:
    resources: {}
    node_config:
      InstanceType: m6i.2xlarge
      # An Ubuntu image with Docker, NVIDIA's driver 580 or later, and its container toolkit.
      ImageId: ami-00000000000000000
      # Its role needs the buckets, the right to start and stop instances, and iam:PassRole for the workers' role.
      IamInstanceProfile: {Arn: "arn:aws:iam::000000000000:instance-profile/pecia-head"}
      BlockDeviceMappings: &disk [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}]
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 16, GPU: 1}
    node_config:
      InstanceType: g5.4xlarge  # One A10G of 24 GB.
      ImageId: ami-00000000000000000
      # Its role needs only the buckets. Ray gives a worker no role by itself.
      IamInstanceProfile: {Arn: "arn:aws:iam::000000000000:instance-profile/pecia-worker"}
      BlockDeviceMappings: *disk

# Sources, corpora, models and Ray's token lie on one file system that every node mounts.
initialization_commands:
  - sudo mkdir -p /data
  - mountpoint -q /data || sudo mount -t nfs4 -o nfsvers=4.1,hard fs-00000000.efs.eu-west-1.amazonaws.com:/ /data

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
