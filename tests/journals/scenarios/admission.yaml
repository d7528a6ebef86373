# Jobs wait for a namespace's quota and for the cluster's overcommit, until one has waited too long.
# Best-effort pods are backfilled.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins:
      - {name: sla}
    - plugins:
      - {name: priority}
      - {name: gang}
    - plugins:
      - {name: overcommit}
      - {name: resourcequota}
      - {name: predicates}
      - {name: nodeorder}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: n1, labels: {kubernetes.io/hostname: n1}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: team, namespace: team}
spec: {hard: {cpu: 2}}
status: {hard: {cpu: 2}, used: {cpu: 0}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: over-quota, namespace: team}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 3}}}]
- metadata:
    name: first
    annotations: {tephra.sim/at: 5s}
  spec:
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {annotations: {tephra.sim/run-for: 10m}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 3}}}]
- metadata:
    name: second
    annotations: {tephra.sim/at: 10s}
  spec:
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {annotations: {tephra.sim/run-for: 1m}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 3}}}]
- metadata:
    name: impatient
    annotations: {tephra.sim/at: 15s, volcano.sh/sla-waiting-time: 2m}
  spec:
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {annotations: {tephra.sim/run-for: 1m}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 3}}}]
- metadata:
    name: logs
    annotations: {tephra.sim/at: 20s}
  spec:
    tasks:
    - name: w
      replicas: 2
      template:
        spec:
          containers: [{name: main}]
