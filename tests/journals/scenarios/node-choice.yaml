# Queues keep to their groups of nodes, GPUs are packed, and the roles of a job stay together.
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
      - {name: nodegroup}
      - name: resource-strategy-fit
        arguments:
          resources: {nvidia.com/gpu: {type: MostAllocated, weight: 2}}
      - name: task-topology
        arguments: {task-topology.weight: 10}
      - {name: nodeorder}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: a1, labels: {kubernetes.io/hostname: a1, volcano.sh/nodegroup-name: a}}
  status: {capacity: {cpu: 16, memory: 64Gi, pods: 110}}
- metadata: {name: b1, labels: {kubernetes.io/hostname: b1, volcano.sh/nodegroup-name: b}}
  status: {capacity: {cpu: 16, nvidia.com/gpu: 8, memory: 64Gi, pods: 110}}
- metadata: {name: b2, labels: {kubernetes.io/hostname: b2, volcano.sh/nodegroup-name: b}}
  status: {capacity: {cpu: 16, nvidia.com/gpu: 8, memory: 64Gi, pods: 110}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: QueueList
items:
- metadata: {name: train}
  spec:
    affinity:
      nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [b]}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: packed}
  spec:
    queue: train
    tasks:
    - name: w
      replicas: 3
      template:
        spec:
          containers: [{name: main, resources: {limits: {cpu: 1, nvidia.com/gpu: 2}}}]
- metadata:
    name: roles
    annotations: {tephra.sim/at: 10s, volcano.sh/task-topology-affinity: "ps,worker"}
  spec:
    queue: train
    tasks:
    - name: ps
      replicas: 2
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
    - name: worker
      replicas: 2
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
