# A job that fits on no node holds 12 of a queue's 16 GPUs, until the inqueue timeout frees them.
#
#     tephra simulate examples/inqueue-timeout.yaml --until 10m
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins:
      - name: priority
      - name: gang
      - name: conformance
    - plugins:
      - name: drf
      - name: predicates
      - name: proportion
      - name: nodeorder
      - name: inqueuetimeout
        arguments:
          inqueue-timeout: 5m
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "8", pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2}
status:
  allocatable: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "8", pods: "110"}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec:
  capability: {nvidia.com/gpu: "16"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: big
spec:
  queue: research
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        containers:
        - name: main
          image: trainer
          resources:
            requests: {nvidia.com/gpu: "12"}
            limits: {nvidia.com/gpu: "12"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: small
  annotations: {tephra.sim/at: 10s}
spec:
  queue: research
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        containers:
        - name: main
          image: trainer
          resources:
            requests: {nvidia.com/gpu: "4"}
            limits: {nvidia.com/gpu: "4"}
