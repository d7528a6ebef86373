# One team borrows GPUs, which takes its parent queue over what it deserves too.
#
#     tephra simulate examples/queue-overused.yaml --metrics-out /tmp/metrics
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
      - name: predicates
      - name: capacity
        enableHierarchy: true
      - name: nodeorder
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "8", pods: "110"}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec:
  deserved: {nvidia.com/gpu: "4"}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: vision}
spec:
  parent: research
  deserved: {nvidia.com/gpu: "2"}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: speech}
spec:
  parent: research
  deserved: {nvidia.com/gpu: "2"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: detect
spec:
  queue: vision
  tasks:
  - name: worker
    replicas: 4
    template:
      spec:
        containers:
        - name: main
          image: trainer
          resources:
            requests: {nvidia.com/gpu: "1"}
            limits: {nvidia.com/gpu: "1"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: transcribe
spec:
  queue: speech
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        containers:
        - name: main
          image: trainer
          resources:
            requests: {nvidia.com/gpu: "1"}
            limits: {nvidia.com/gpu: "1"}
