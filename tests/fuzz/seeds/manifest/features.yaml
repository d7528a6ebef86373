%YAML 1.1
---
apiVersion: v1
items:
- &pod
  metadata: {name: a, managedFields: [{manager: m}], labels: {on: !!str 1, 0x1F: !!binary aGk=}}
  spec: &spec
    priority: 1_000
    containers: [{resources: {requests: {cpu: 1.5e0, memory: "1Gi"}}}]
- <<: [*pod, {status: ~}]
  spec: *spec
  note: |
    two
    lines
kind: PodList
...
--- # JSON
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "\ud83d\ude00"}}{"items": []}
