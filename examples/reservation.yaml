# After ten minutes room is held for `big`. `short` will end in time and fills the gap; `long` waits,
# and is told when it should start.
#
#     tephra simulate examples/reservation.yaml --until 30m
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate
    tiers:
    - plugins:
      - {name: gang}
      - {name: reservation, arguments: {reservation.patience: 10m}}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: n1}
  status: {capacity: {cpu: 64, memory: 64Gi, nvidia.com/gpu: 8, pods: 110}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata:
    name: first
    annotations: {tephra.sim/at: 0s, tephra.sim/run-for: 1h, volcano.sh/max-runtime: 1h}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 4}}}
- metadata:
    name: big
    annotations: {tephra.sim/at: 1m, tephra.sim/run-for: 1h, volcano.sh/max-runtime: 1h}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 8}}}
- metadata:
    name: long
    annotations: {tephra.sim/at: 20m, tephra.sim/run-for: 4h, volcano.sh/max-runtime: 4h}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 2}}}
- metadata:
    name: short
    annotations: {tephra.sim/at: 20m, tephra.sim/run-for: 20m, volcano.sh/max-runtime: 30m}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 2}}}
