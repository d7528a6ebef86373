# The journal beside this file was made by tephra 0.1.0 (rules revision 1), which gave freed room
# back to the victim. Later releases do not loop on it, so it cannot be made again:
#
#   tephra simulate scenario.yaml --until 90m --journal journal
#
# vision/sweep borrows the free nodes. At 0:20 speech/finetune reclaims two, but the next of
# sweep's pods takes the room each time. speech/warm-up ends at 0:10, and after that no job does.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, reclaim
    tiers:
    - plugins: [{name: priority}, {name: gang}]
    - plugins: [{name: predicates}, {name: capacity}]
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-a}
    status: &room {allocatable: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 4, pods: 50}}
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-b}, status: *room}
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-c}, status: *room}
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-d}, status: *room}
  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: Queue
    metadata: {name: lender}
    spec: {deserved: {nvidia.com/gpu: 16}}
  - apiVersion: scheduling.volcano.sh/v1beta1
    kind: Queue
    metadata: {name: borrower}
    spec: {deserved: {nvidia.com/gpu: 2}}
  - apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: serving, namespace: speech}
    spec:
      queue: lender
      tasks:
        - name: w
          replicas: 2
          template:
            spec: &pod
              terminationGracePeriodSeconds: 35
              containers:
                - {name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 4}}}
  - apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: warm-up, namespace: speech}
    spec:
      queue: lender
      tasks:
        - name: w
          replicas: 1
          template: {metadata: {annotations: {tephra.sim/run-for: 10m}}, spec: *pod}
  - apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: sweep, namespace: vision, annotations: {tephra.sim/at: 1m}}
    spec:
      queue: borrower
      minAvailable: 1
      maxRetry: 1000
      tasks: [{name: w, replicas: 5, minAvailable: 1, template: {spec: *pod}}]
  - apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: finetune, namespace: speech, annotations: {tephra.sim/at: 20m}}
    spec:
      queue: lender
      tasks: [{name: w, replicas: 2, template: {spec: *pod}}]
