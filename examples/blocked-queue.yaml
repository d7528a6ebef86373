# A queue that one job blocks, and the inqueue timeout that frees it.
#
# The queue may use 8 GPUs. `giant` asks for all 8 in one pod, so it is admitted and reserves
# them, but no node has more than 4. `train` would fit, and has to wait. After a minute `giant`
# is sent back, and `train` starts in the same cycle.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data:
  volcano-scheduler.conf: |
    actions: "enqueue, allocate, backfill"
    tiers:
    - plugins:
      - name: priority
      - name: gang
      - name: inqueuetimeout
        arguments: {inqueue-timeout: 1m}
    - plugins:
      - name: predicates
      - name: proportion
      - name: nodeorder
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-a}
  status: {capacity: &size {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 4}}
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-b}
  status: {capacity: *size}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec:
  capability: {nvidia.com/gpu: 8}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: giant}
spec: {queue: research, minMember: 1, minResources: {nvidia.com/gpu: 8}}
---
apiVersion: v1
kind: Pod
metadata:
  name: giant-0
  annotations: {scheduling.k8s.io/group-name: giant}
spec:
  schedulerName: volcano
  containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 8}}}]
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: train
  annotations: {tephra.sim/at: 5s}
spec: {queue: research, minMember: 2, minResources: {nvidia.com/gpu: 8}}
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: train-0
    annotations: &member {scheduling.k8s.io/group-name: train, tephra.sim/at: 5s}
  spec: &worker
    schedulerName: volcano
    containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 4}}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: train-1, annotations: *member}
  spec: *worker
