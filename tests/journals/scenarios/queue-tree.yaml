# A leaf of a tree of queues borrows, and gangreclaim takes a whole gang back for its sibling.
# A job beyond its queue's capability is never admitted.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, gangreclaim, backfill
    tiers:
    - plugins:
      - {name: priority}
      - {name: gang}
    - plugins:
      - {name: predicates}
      - name: capacity
        enableHierarchy: true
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
- metadata: {name: lab}
  spec: {parent: root, deserved: {cpu: 16}}
- metadata: {name: a}
  spec: {parent: lab, deserved: {cpu: 4}}
- metadata: {name: b}
  spec: {parent: lab, deserved: {cpu: 12}, capability: {cpu: 12}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: own}
  spec:
    queue: a
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 4}}}]
- metadata:
    name: borrower
    annotations: {tephra.sim/at: 5s}
  spec:
    queue: a
    tasks:
    - name: w
      replicas: 3
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 4}}}]
- metadata:
    name: owner
    annotations: {tephra.sim/at: 1m}
  spec:
    queue: b
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {annotations: {tephra.sim/run-for: 2m}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 4}}}]
- metadata:
    name: too-large
    annotations: {tephra.sim/at: 10m}
  spec:
    queue: b
    tasks:
    - name: w
      replicas: 7
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
