# A job avoids a node that something else keeps busy. Later the load changes sides, and one of its
# pods is moved. In `tephra run` the samples come from the conf's `metrics` source.
#
#     tephra simulate examples/node-load.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill, shuffle
    tiers:
    - plugins: [{name: priority}, {name: gang}]
    - plugins:
      - name: predicates
      - name: usage
        arguments:
          thresholds: {cpu: 80, mem: 80}
      - name: rescheduling
        arguments:
          interval: 5m
          metricsPeriod: 10m
          strategies:
          - name: lowNodeUtilization
            params:
              thresholds: {cpu: 30, memory: 30}
              targetThresholds: {cpu: 70, memory: 70}
---
apiVersion: v1
kind: Node
metadata: {name: node-a}
status:
  capacity: {cpu: 16, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata: {name: node-b}
status:
  capacity: {cpu: 16, memory: 64Gi, pods: 110}
---
apiVersion: tephra/v1
kind: NodeUsage
metadata: {name: node-a}
status: {cpuPercent: 10, memoryPercent: 10}
---
apiVersion: tephra/v1
kind: NodeUsage
metadata: {name: node-b}
status: {cpuPercent: 95, memoryPercent: 40}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: encode, uid: a1}
spec:
  tasks:
  - name: worker
    replicas: 3
    minAvailable: 1
    template:
      spec:
        containers:
        - name: main
          resources:
            requests: {cpu: 4, memory: 8Gi}
---
apiVersion: tephra/v1
kind: NodeUsage
metadata:
  name: node-a
  annotations: {tephra.sim/at: 10m}
status: {cpuPercent: 85, memoryPercent: 45}
---
apiVersion: tephra/v1
kind: NodeUsage
metadata:
  name: node-b
  annotations: {tephra.sim/at: 10m}
status: {cpuPercent: 5, memoryPercent: 10}
---
apiVersion: tephra/v1
kind: NodeUsage
metadata:
  name: node-a
  annotations: {tephra.sim/at: 12m}
status: {cpuPercent: 60, memoryPercent: 35}
