# An urgent job may not take system pods, pods under a disruption budget or pods that are cooling
# down. It takes the rest, and those that cool down later.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, preempt, backfill
    tiers:
    - plugins:
      - {name: priority}
      - {name: gang}
      - {name: conformance}
      - {name: pdb}
      - {name: cdp}
    - plugins:
      - {name: predicates}
      - {name: nodeorder}
---
apiVersion: v1
kind: NodeList
items:
- metadata: {name: n1, labels: {kubernetes.io/hostname: n1}}
  status: {capacity: {cpu: 4, memory: 64Gi, pods: 110}}
- metadata: {name: n2, labels: {kubernetes.io/hostname: n2}}
  status: {capacity: {cpu: 4, memory: 64Gi, pods: 110}}
- metadata: {name: n3, labels: {kubernetes.io/hostname: n3}}
  status: {capacity: {cpu: 4, memory: 64Gi, pods: 110}}
- metadata: {name: n4, labels: {kubernetes.io/hostname: n4}}
  status: {capacity: {cpu: 4, memory: 64Gi, pods: 110}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 100
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: store}
spec: {selector: {matchLabels: {app: store}}}
status: {disruptionsAllowed: 0}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: JobList
items:
- metadata: {name: dns, namespace: kube-system}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {labels: {app: dns}}
        spec:
          nodeSelector: {kubernetes.io/hostname: n1}
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
- metadata: {name: store}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {labels: {app: store}}
        spec:
          nodeSelector: {kubernetes.io/hostname: n2}
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
- metadata: {name: fresh}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {labels: {app: fresh, volcano.sh/cooldown-time: 5m}}
        spec:
          nodeSelector: {kubernetes.io/hostname: n3}
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
- metadata: {name: sweep}
  spec:
    minAvailable: 1
    tasks:
    - name: w
      replicas: 2
      template:
        metadata: {labels: {app: sweep}}
        spec:
          nodeSelector: {kubernetes.io/hostname: n4}
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
- metadata:
    name: urgent
    annotations: {tephra.sim/at: 1m}
  spec:
    minAvailable: 1
    priorityClassName: urgent
    tasks:
    - name: w
      replicas: 3
      template:
        spec:
          priorityClassName: urgent
          containers: [{name: main, resources: {requests: {cpu: 2}}}]
