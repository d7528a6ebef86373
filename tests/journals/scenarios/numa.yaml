# Node a has four free CPUs, but not on one NUMA node. So the pod goes to b.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate
    tiers:
    - plugins: [{name: gang}, {name: predicates}, {name: numa-aware}]
---
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {capacity: {cpu: 6, memory: 8Gi, pods: 9}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b}, status: {capacity: {cpu: 6, memory: 8Gi, pods: 9}}}
---
apiVersion: nodeinfo.volcano.sh/v1alpha1
kind: Numatopology
metadata: {name: a}
spec:
  policies: {CPUManagerPolicy: static, TopologyManagerPolicy: single-numa-node}
  numares: {cpu: {allocatable: 1-4}}
  cpuDetail: {"0": {numa: 0, core: 0}, "1": {numa: 0, core: 1}, "2": {numa: 0, core: 2},
              "3": {numa: 1, core: 3}, "4": {numa: 1, core: 4}, "5": {numa: 1, core: 5}}
---
apiVersion: nodeinfo.volcano.sh/v1alpha1
kind: Numatopology
metadata: {name: b}
spec:
  policies: {CPUManagerPolicy: static, TopologyManagerPolicy: single-numa-node}
  numares: {cpu: {allocatable: 2-5}}
  cpuDetail: {"0": {numa: 0, core: 0}, "1": {numa: 0, core: 1}, "2": {numa: 0, core: 2},
              "3": {numa: 1, core: 3}, "4": {numa: 1, core: 4}, "5": {numa: 1, core: 5}}
---
apiVersion: v1
kind: Pod
metadata: {name: aligned}
spec:
  schedulerName: volcano
  containers: [{name: main, image: pause, resources: {limits: {cpu: 3, memory: 1Gi}}}]
