# A node is lent for the first ten minutes of the day. Only pods that may be revoked use it, and
# they leave when the window closes.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill, shuffle
    tiers:
    - plugins:
      - {name: priority}
      - {name: gang}
    - plugins:
      - {name: predicates}
      - name: tdm
        arguments: {tdm.revocable-zone.night: "00:00-00:10", tdm.evict.period: 1m}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: lent, labels: {kubernetes.io/hostname: lent, volcano.sh/revocable-zone: night}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
- metadata: {name: own, labels: {kubernetes.io/hostname: own}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: steady}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
- metadata: {name: spot}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {annotations: {volcano.sh/preemptable: "true"}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
