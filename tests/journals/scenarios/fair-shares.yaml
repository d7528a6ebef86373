# Two queues divide the cluster by weight and one reclaims its share. Within a queue, a job with a
# small share preempts one with a large share.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, preempt, reclaim, backfill
    tiers:
    - plugins:
      - {name: gang}
      - {name: drf}
    - plugins:
      - {name: predicates}
      - {name: proportion}
      - {name: nodeorder}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: n1, labels: {kubernetes.io/hostname: n1}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
- metadata: {name: n2, labels: {kubernetes.io/hostname: n2}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: QueueList
items:
- metadata: {name: a}
  spec: {weight: 3}
- metadata: {name: b}
  spec: {weight: 1}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: wide}
  spec:
    minAvailable: 1
    queue: a
    tasks:
    - name: w
      replicas: 8
      template:
        metadata: {annotations: {tephra.sim/run-for: 5m}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
- metadata:
    name: narrow
    annotations: {tephra.sim/at: 1m}
  spec:
    minAvailable: 1
    queue: a
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {annotations: {tephra.sim/run-for: 1m}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
- metadata:
    name: guest
    annotations: {tephra.sim/at: 3m}
  spec:
    minAvailable: 1
    queue: b
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {annotations: {tephra.sim/run-for: 1m}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
