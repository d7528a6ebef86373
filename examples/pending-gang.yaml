# A gang of two whole nodes waits for hours: first for its queue's quota, and then because small
# jobs keep a GPU or two busy on most nodes.
#
#     tephra simulate examples/pending-gang.yaml --journal gang --until 5h
#     tephra explain job/pretrain -n ml --journal gang
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins: [{name: priority}, {name: gang}, {name: conformance}]
    - plugins: [{name: predicates}, {name: proportion}, {name: nodeorder}]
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
apiVersion: v1
kind: Node
metadata: {name: gpu-3}
status:
  allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-4}
spec: {unschedulable: true}
status:
  allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec:
  capability: {nvidia.com/gpu: 20}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: finetune
  namespace: ml
  uid: f8
  annotations: {tephra.sim/run-for: 2h}
spec:
  queue: research
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 16, nvidia.com/gpu: 4}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: pretrain
  namespace: ml
  uid: p8
  annotations: {tephra.sim/at: 10m}
spec:
  queue: research
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 32, nvidia.com/gpu: 8}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: notebook
  namespace: ml
  uid: n8
  annotations: {tephra.sim/at: 30m}
spec:
  queue: research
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
  queue: research
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 8, nvidia.com/gpu: 2}
