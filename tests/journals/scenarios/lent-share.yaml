# A gang that no node suits would keep half of the cluster idle, but for effective-share.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate
    tiers:
    - plugins: [{name: effective-share}, {name: gang}, {name: predicates}, {name: proportion}]
---
apiVersion: v1
kind: Node
metadata: {name: n1}
status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: other}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: lost}
  spec:
    queue: other
    tasks:
    - name: w
      replicas: 4
      template:
        spec:
          nodeSelector: {pool: none}
          containers: [{name: main, resources: {requests: {cpu: 1}}}]
- metadata: {name: fit}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 6
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 1}}}]
