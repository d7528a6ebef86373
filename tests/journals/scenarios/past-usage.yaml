# Red has used the cluster, so blue goes next although it came later.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate
    tiers:
    - plugins:
      - {name: fairshare}
      - {name: gang}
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
    name: one
    namespace: red
    annotations: {tephra.sim/at: 0s, tephra.sim/run-for: 5m}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 8}}}
- metadata:
    name: two
    namespace: red
    annotations: {tephra.sim/at: 10s, tephra.sim/run-for: 5m}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 8}}}
- metadata:
    name: three
    namespace: blue
    annotations: {tephra.sim/at: 20s, tephra.sim/run-for: 5m}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers:
          - {name: main, resources: {requests: {cpu: 1}, limits: {nvidia.com/gpu: 8}}}
