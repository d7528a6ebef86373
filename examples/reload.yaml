# The conf spreads pods at first. After a minute it is replaced by one with a slip in it, which
# changes nothing, and after two by one that packs.
#
#     tephra simulate examples/reload.yaml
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
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: volcano-scheduler-configmap
  namespace: volcano-system
  annotations: {tephra.sim/at: 1m}
data:
  volcano-scheduler.conf: |
    actions: enqueue, alocate, backfill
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
kind: ConfigMap
metadata:
  name: volcano-scheduler-configmap
  namespace: volcano-system
  annotations: {tephra.sim/at: 2m}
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
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: spread
  annotations: {tephra.sim/at: 90s}
spec:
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
  name: packed
  annotations: {tephra.sim/at: 3m}
spec:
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
