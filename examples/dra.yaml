# GPUs through dynamic resource allocation: tephra simulate examples/dra.yaml
#
# `train` gets two large GPUs on one PCIe root for each pod. `probe` prefers a large GPU and takes a
# small one. `late` waits until `train` has finished.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec:
  selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {capacity: {cpu: 32, memory: 128Gi, pods: 110}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: node-1-gpus}
spec:
  driver: gpu.example.com
  nodeName: node-1
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: gpu-0, attributes: {root: {int: 0}}, capacity: {memory: {value: 80Gi}}}
    - {name: gpu-1, attributes: {root: {int: 1}}, capacity: {memory: {value: 80Gi}}}
    - {name: gpu-2, attributes: {root: {int: 0}}, capacity: {memory: {value: 80Gi}}}
    - {name: gpu-3, attributes: {root: {int: 1}}, capacity: {memory: {value: 80Gi}}}
    - {name: gpu-4, attributes: {root: {int: 1}}, capacity: {memory: {value: 16Gi}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: large-pair}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.example.com
            count: 2
            selectors:
              - cel:
                  expression: device.capacity['gpu.example.com'].memory.isGreaterThan(quantity('40Gi'))
      constraints: [{matchAttribute: gpu.example.com/root}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: large-or-any}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          firstAvailable:
            - name: large
              deviceClassName: gpu.example.com
              selectors:
                - cel: {expression: "device.capacity['gpu.example.com'].memory == quantity('80Gi')"}
            - {name: any, deviceClassName: gpu.example.com}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train, annotations: {tephra.sim/run-for: 10m}}
spec:
  tasks:
    - name: worker
      replicas: 2
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 4}, claims: [{name: gpus}]}}]
          resourceClaims: [{name: gpus, resourceClaimTemplateName: large-pair}]
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: probe, annotations: {tephra.sim/at: 1m, tephra.sim/run-for: 2m}}
spec:
  tasks:
    - name: main
      replicas: 1
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 1}, claims: [{name: gpu}]}}]
          resourceClaims: [{name: gpu, resourceClaimTemplateName: large-or-any}]
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: late, annotations: {tephra.sim/at: 2m, tephra.sim/run-for: 5m}}
spec:
  tasks:
    - name: worker
      replicas: 1
      template:
        spec:
          containers: [{name: main, resources: {requests: {cpu: 4}, claims: [{name: gpus}]}}]
          resourceClaims: [{name: gpus, resourceClaimTemplateName: large-pair}]
