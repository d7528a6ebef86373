# Kubernetes' rules between pods: spread, hard, soft and behind a Service; affinity, required and
# preferred; and a taint. Then the fewest victims make room for an urgent job.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, preempt, backfill
    configurations:
    - {name: preempt, arguments: {enableTopologyAwarePreemption: true}}
    tiers:
    - plugins:
      - {name: priority}
      - {name: gang}
    - plugins:
      - {name: predicates}
      - {name: nodeorder}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: n1, labels: {kubernetes.io/hostname: n1, topology.kubernetes.io/zone: east}}
  status: {capacity: {cpu: 16, memory: 64Gi, pods: 110}}
- metadata: {name: n2, labels: {kubernetes.io/hostname: n2, topology.kubernetes.io/zone: east}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
- metadata: {name: n3, labels: {kubernetes.io/hostname: n3, topology.kubernetes.io/zone: west}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
- metadata: {name: n4, labels: {kubernetes.io/hostname: n4, topology.kubernetes.io/zone: west}}
  status: {capacity: {cpu: 8, memory: 64Gi, pods: 110}}
  spec: {taints: [{key: spare, effect: PreferNoSchedule}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 100
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: web}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 4
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: main, resources: {requests: {cpu: 1}}}]
- metadata:
    name: hard
    annotations: {tephra.sim/at: 5s}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 4
      template:
        metadata: {labels: {app: hard}}
        spec:
          topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: topology.kubernetes.io/zone
            whenUnsatisfiable: DoNotSchedule
            labelSelector: {matchLabels: {app: hard}}
          containers: [{name: main, resources: {requests: {cpu: 1}}}]
- metadata:
    name: soft
    annotations: {tephra.sim/at: 10s}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 4
      template:
        metadata: {labels: {app: soft}}
        spec:
          topologySpreadConstraints:
          - maxSkew: 1
            topologyKey: topology.kubernetes.io/zone
            whenUnsatisfiable: ScheduleAnyway
            labelSelector: {matchLabels: {app: soft}}
          containers: [{name: main, resources: {requests: {cpu: 1}}}]
- metadata:
    name: apart
    annotations: {tephra.sim/at: 15s}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 3
      template:
        metadata: {labels: {app: apart}}
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - {labelSelector: {matchLabels: {app: apart}}, topologyKey: kubernetes.io/hostname}
          containers: [{name: main, resources: {requests: {cpu: 1}}}]
- metadata:
    name: near
    annotations: {tephra.sim/at: 20s}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 3
      template:
        metadata: {labels: {app: near}}
        spec:
          affinity:
            podAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 50
                podAffinityTerm:
                  {labelSelector: {matchLabels: {app: near}}, topologyKey: kubernetes.io/hostname}
          containers: [{name: main, resources: {requests: {cpu: 1}}}]
- metadata:
    name: urgent
    annotations: {tephra.sim/at: 1m}
  spec:
    priorityClassName: urgent
    tasks:
    - name: w
      replicas: 1
      template:
        spec:
          priorityClassName: urgent
          containers: [{name: main, resources: {requests: {cpu: 14}}}]
