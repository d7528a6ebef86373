# A pod avoids the node where it would strand a GPU. Then a gang that must give way goes whole.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: allocate, preempt
    tiers:
    - plugins:
      - {name: priority}
      - {name: gang, enablePreemptable: false}
      - {name: least-harm}
      - {name: fragmentation}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: n1}
  status: {capacity: {cpu: 10, memory: 64Gi, nvidia.com/gpu: 2, pods: 110}}
- metadata: {name: n2}
  status: {capacity: {cpu: 32, memory: 64Gi, nvidia.com/gpu: 4, pods: 110}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata:
    name: old
  spec:
    tasks:
    - name: w
      replicas: 2
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 8}, limits: {nvidia.com/gpu: 1}}}
- metadata:
    name: vip
    annotations: {tephra.sim/at: 10s}
  spec:
    priorityClassName: high
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 24}, limits: {nvidia.com/gpu: 1}}}
