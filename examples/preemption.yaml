# An elastic job fills the cluster. A minute later an urgent gang takes the room of two of its
# pods, which come back when the gang has finished.
#
#     tephra simulate examples/preemption.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, preempt, backfill
    tiers:
    - plugins: [{name: priority}, {name: gang}, {name: conformance}]
    - plugins: [{name: predicates}, {name: nodeorder}]
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  capacity: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: sweep, uid: a1}
spec:
  tasks:
  - name: worker
    replicas: 4
    minAvailable: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 2}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: hotfix
  uid: b2
  annotations: {tephra.sim/at: 1m, tephra.sim/run-for: 5m}
spec:
  priorityClassName: urgent
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        containers:
        - name: main
          resources:
            limits: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 2}
