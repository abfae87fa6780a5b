# Pecia's settings on the head of a cluster made from aws.yaml or kuberay.yaml. Pass it with --config.
cluster:
  address: auto
autoscaling:
  elastic: true
