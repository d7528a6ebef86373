# After an hour someone swaps binpack for nodeorder. Small jobs are then spread over the nodes, and
# a job that needs a whole node finds none.
#
#     tephra simulate examples/conf-change.yaml --journal conf --until 3h
#     tephra explain job/train -n ml --journal conf
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins: [{name: priority}, {name: gang}, {name: conformance}]
    - plugins:
      - name: predicates
      - name: binpack
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: volcano-scheduler-configmap
  annotations: {tephra.sim/at: 1h}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins: [{name: priority}, {name: gang}, {name: conformance}]
    - plugins:
      - name: predicates
      - name: nodeorder
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2}
status:
  allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: notebook
  namespace: ml
  uid: n8
spec:
  queue: default
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 4, nvidia.com/gpu: 1}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: evaluate
  namespace: ml
  uid: e8
  annotations: {tephra.sim/at: 1h}
spec:
  queue: default
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 4, nvidia.com/gpu: 1}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: train
  namespace: ml
  uid: t5
  annotations: {tephra.sim/at: 1h30m}
spec:
  queue: default
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 32, nvidia.com/gpu: 8}
