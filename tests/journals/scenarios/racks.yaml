# A job with a hard limit keeps to one rack, though binpack, which fills the nodes for a plain job,
# would split it.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins:
      - {name: priority}
      - {name: gang}
    - plugins:
      - {name: predicates}
      - {name: binpack}
      - {name: network-topology-aware}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: a1, labels: {kubernetes.io/hostname: a1}}
  status: {capacity: {cpu: 16, memory: 64Gi, pods: 110}}
- metadata: {name: a2, labels: {kubernetes.io/hostname: a2}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
- metadata: {name: b1, labels: {kubernetes.io/hostname: b1}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
- metadata: {name: b2, labels: {kubernetes.io/hostname: b2}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNodeList
items:
- metadata: {name: rack-a}
  spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: ^a}}}]}
- metadata: {name: rack-b}
  spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: ^b}}}]}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: plain}
  spec:
    tasks:
    - name: w
      replicas: 3
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
- metadata:
    name: ring
    annotations: {tephra.sim/at: 10s}
  spec:
    networkTopology: {mode: hard, highestTierAllowed: 1}
    tasks:
    - name: w
      replicas: 3
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 6}}}]
- metadata:
    name: late
    annotations: {tephra.sim/at: 20s}
  spec:
    tasks:
    - name: w
      replicas: 2
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 1}}}]
