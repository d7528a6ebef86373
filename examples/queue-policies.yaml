# The queue training picks the policy pack, so its pods share a node. The queue serving follows the
# global conf, which spreads.
#
#     tephra simulate examples/queue-policies.yaml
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
    - plugins:
      - name: predicates
      - name: proportion
      - name: nodeorder
  pack: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins:
      - name: priority
      - name: gang
    - plugins:
      - name: predicates
      - name: proportion
      - name: binpack
        arguments:
          binpack.resources: nvidia.com/gpu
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
apiVersion: v1
kind: Node
metadata: {name: gpu-3}
status:
  allocatable: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "8", pods: "110"}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: training
  annotations: {volcano.sh/scheduler-policy: pack}
spec: {weight: 1}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: serving}
spec: {weight: 1}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: train
spec:
  queue: training
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        containers:
        - name: main
          image: trainer
          resources:
            requests: {cpu: "8", nvidia.com/gpu: "2"}
            limits: {cpu: "8", nvidia.com/gpu: "2"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: serve
  annotations: {tephra.sim/at: 10s}
spec:
  queue: serving
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        containers:
        - name: main
          image: trainer
          resources:
            requests: {cpu: "8", nvidia.com/gpu: "2"}
            limits: {cpu: "8", nvidia.com/gpu: "2"}
