# Admissions, binds, an eviction and reasons, with a checkpoint while the eviction is in flight.
# flags: --max-evictions-per-minute 10 --journal-retain 4h
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data:
  volcano-scheduler.conf: |
    actions: "enqueue, allocate, gangpreempt, backfill"
    tiers:
    - plugins: [{name: priority}, {name: gang}]
    - plugins: [{name: predicates}, {name: network-topology-aware}]
---
apiVersion: v1
kind: NodeList
items:
- {metadata: {name: a-1}, status: &size {capacity: {cpu: 64, pods: 110, nvidia.com/gpu: 8}}}
- {metadata: {name: a-2}, status: *size}
- {metadata: {name: b-1, labels: {scratch: ssd}}, status: *size}
- {metadata: {name: b-2}, status: *size}
---
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNodeList
items:
- metadata: {name: rack-a}
  spec: {tier: 1, tierName: rack, members: [{type: Node, selector: {regexMatch: {pattern: ^a-}}}]}
- metadata: {name: rack-b}
  spec: {tier: 1, tierName: rack, members: [{type: Node, selector: {regexMatch: {pattern: ^b-}}}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 100
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: small}
  spec:
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          nodeSelector: {scratch: ssd}
          containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 1}}}]
- metadata: {name: ring, annotations: {tephra.sim/at: 10s}}
  spec:
    priorityClassName: urgent
    networkTopology: &one-rack {mode: hard, highestTierName: rack}
    tasks: &two-whole-nodes
    - name: w
      replicas: 2
      template:
        spec:
          containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 8}}}]
- metadata: {name: urgent, annotations: {tephra.sim/at: 59m59s}}
  spec:
    priorityClassName: urgent
    networkTopology: *one-rack
    tasks: *two-whole-nodes
