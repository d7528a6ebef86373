# Complete as it stands, since nothing applies the server's defaults to it.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ConfigMap
  data:
    volcano-scheduler.conf: |
      actions: enqueue, allocate, preempt, reclaim, backfill
      tiers:
      - plugins: [{name: priority}, {name: gang}, {name: conformance}]
      - plugins: [{name: overcommit}, {name: drf}, {name: predicates}, {name: proportion},
                  {name: nodeorder}, {name: binpack}]
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
- &queue
  apiVersion: scheduling.volcano.sh/v1beta1
  kind: Queue
  metadata: {name: root}
  spec: {weight: 1}
  status: {state: Open}
- {<<: *queue, metadata: {name: default}, spec: {weight: 1, parent: root, reclaimable: true}}
- <<: *queue
  metadata: {name: research}
  spec:
    weight: 3
    parent: root
    capability: {cpu: "12"}
    deserved: {cpu: "8"}
    guarantee: {resource: {cpu: "1"}}
- &node
  apiVersion: v1
  kind: Node
  metadata: {name: a, labels: {kubernetes.io/hostname: a, zone: east, generation: "2"}}
  spec: {taints: [{key: gpu, value: "yes", effect: PreferNoSchedule}]}
  status:
    capacity: &room {cpu: "4", memory: 8Gi, pods: "10", nvidia.com/gpu: "2"}
    allocatable: *room
    conditions: [{type: Ready, status: "True"}]
- {<<: *node, metadata: {name: b, labels: {kubernetes.io/hostname: b, zone: west}}}
- &group
  apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: old, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec: {minMember: 1, queue: default}
  status: {phase: Running}
- <<: *group
  metadata: {name: new}
  spec:
    minMember: 2
    minTaskMember: {worker: 2}
    minResources: {cpu: "4"}
    queue: research
    priorityClassName: high
  status: {phase: Pending}
- &running
  apiVersion: v1
  kind: Pod
  metadata: {name: old-0, annotations: {scheduling.k8s.io/group-name: old}}
  spec:
    schedulerName: volcano
    nodeName: a
    containers: [{name: main, resources: {requests: {cpu: 1500m, memory: 1Gi}}}]
  status: {phase: Running}
- {<<: *running, metadata: {name: old-1, annotations: {scheduling.k8s.io/group-name: old}}}
- &waiting
  apiVersion: v1
  kind: Pod
  metadata:
    name: new-0
    labels: {job: new}
    annotations: &of-new {scheduling.k8s.io/group-name: new, volcano.sh/task-spec: worker}
  spec:
    schedulerName: volcano
    priority: 100
    tolerations: [{key: gpu, operator: Exists}]
    initContainers: [{name: fetch, restartPolicy: Always, resources: {requests: {cpu: 100m}}}]
    containers:
    - name: main
      ports: [{hostPort: 8080, protocol: TCP}]
      resources: {requests: {cpu: "2", nvidia.com/gpu: "1"}}
    topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector: &same-job {matchLabels: {job: new}}
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 5
          preference: {matchExpressions: [{key: generation, operator: Gt, values: ["1"]}]}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: *same-job}
  status: {phase: Pending}
- {<<: *waiting, metadata: {name: new-1, labels: {job: new}, annotations: *of-new}}
