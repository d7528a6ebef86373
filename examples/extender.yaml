# An extender keeps train off the node with a bad GPU, sends it to the cooler of the other two, and
# does not admit stray, which names no cost centre.
#
#     python3 examples/extender.py &
#     tephra simulate examples/extender.yaml --until 10s
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, preempt, backfill
    tiers:
    - plugins:
      - name: priority
      - name: gang
      - name: extender
        arguments:
          extender.urlPrefix: http://127.0.0.1:8713
          extender.httpTimeout: 5s
          extender.managedResources: [nvidia.com/gpu]
          extender.predicateVerb: predicate
          extender.prioritizeVerb: prioritize
          extender.preemptableVerb: preemptable
          extender.jobEnqueueableVerb: jobEnqueueable
    - plugins:
      - name: predicates
      - name: proportion
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {example.com/celsius: "40", example.com/gpu-health: bad}
status:
  allocatable: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "8", pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: {example.com/celsius: "80"}
status:
  allocatable: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "8", pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-3
  labels: {example.com/celsius: "55"}
status:
  allocatable: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "8", pods: "110"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: train
  labels: {example.com/cost-centre: vision}
spec:
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        containers:
        - name: main
          image: trainer
          resources:
            requests: {cpu: "8", nvidia.com/gpu: "2"}
            limits: {cpu: "8", nvidia.com/gpu: "2"}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: stray
spec:
  tasks:
  - name: worker
    replicas: 1
    template:
      spec:
        containers:
        - name: main
          image: trainer
          resources:
            requests: {cpu: "8", nvidia.com/gpu: "2"}
            limits: {cpu: "8", nvidia.com/gpu: "2"}
