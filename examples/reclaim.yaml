# Research borrows the GPUs that serving leaves idle. Two hours later serving takes some back.
#
#     tephra simulate examples/reclaim.yaml --journal reclaim --until 3h
#     tephra explain pod/sweep-worker-2 -n ml --journal reclaim
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, reclaim, backfill
    tiers:
    - plugins: [{name: priority}, {name: gang}, {name: conformance}]
    - plugins:
      - name: predicates
      - name: capacity
      - name: nodeorder
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec:
  deserved: {cpu: 32, nvidia.com/gpu: 4}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: serving}
spec:
  deserved: {cpu: 32, nvidia.com/gpu: 4}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: finetune
  namespace: ml
  uid: f8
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
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: sweep
  namespace: ml
  uid: s5
spec:
  queue: research
  tasks:
  - name: worker
    replicas: 3
    minAvailable: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 8, nvidia.com/gpu: 2}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: chat
  namespace: web
  uid: c4
  annotations: {tephra.sim/at: 2h}
spec:
  queue: serving
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 8, nvidia.com/gpu: 2}
