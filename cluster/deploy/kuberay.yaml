# kubectl create secret generic pecia-ray-token --from-literal=token=$(openssl rand -hex 32)
# For S3: kubectl create secret generic pecia-s3 --from-env-file=FILE, with the AWS_* variables in FILE.
# kubectl apply -f cluster/deploy/kuberay.yaml
# Change the image, and provide the claim pecia-data as ReadWriteMany. The workers agree with autoscaling.gpu_nodes.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: pecia
spec:
  rayVersion: 2.61.0
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    upscalingMode: Default
    idleTimeoutSeconds: 300
    env: &token
      - &token_mode {name: RAY_AUTH_MODE, value: token}
      - &token_value {name: RAY_AUTH_TOKEN, valueFrom: {secretKeyRef: {name: pecia-ray-token, key: token}}}
  headGroupSpec:
    # Kubernetes has given the head no GPU, but on a node with NVIDIA's runtime the image would show it all of them.
    rayStartParams: {num-gpus: "0", metrics-export-port: "8080"}
    template:
      spec:
        restartPolicy: Never
        containers:
          - name: ray-head
            image: registry.example.org/pecia:0.1.0
            env:
              - *token_mode
              - *token_value
              - {name: NVIDIA_VISIBLE_DEVICES, value: void}
            envFrom: &s3
              - secretRef: {name: pecia-s3, optional: true}
            ports:
              - {name: gcs-server, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
              - {name: metrics, containerPort: 8080}
            resources:
              limits: {cpu: "8", memory: 32Gi}
            volumeMounts: &mounts
              - {name: data, mountPath: /data}
        volumes: &volumes
          - {name: data, persistentVolumeClaim: {claimName: pecia-data}}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 8
      rayStartParams: {metrics-export-port: "8080"}
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: ray-worker
              image: registry.example.org/pecia:0.1.0
              env: *token
              envFrom: *s3
              ports:
                - {name: metrics, containerPort: 8080}
              resources:
                limits: {cpu: "16", memory: 56Gi, nvidia.com/gpu: "1"}
              volumeMounts: *mounts
          volumes: *volumes
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
