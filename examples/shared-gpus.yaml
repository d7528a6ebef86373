# Two cards of 16 GB are shared by a notebook, and by a server that prefers the fuller card. The
# trainer then finds 12,000 MiB free on the node, but not on one card, until the notebook ends.
#
#     tephra simulate examples/shared-gpus.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap}
data:
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins:
      - name: gang
    - plugins:
      - name: predicates
      - name: deviceshare
        arguments:
          deviceshare.VGPUEnable: true
          deviceshare.SchedulePolicy: binpack
          deviceshare.NodeLockEnable: true
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  annotations:
    volcano.sh/node-vgpu-register: "GPU-a,10,16000,NVIDIA-Tesla T4,true,hami-core:GPU-b,10,16000,NVIDIA-Tesla T4,true,hami-core:"
status:
  capacity:
    {cpu: 32, memory: 128Gi, pods: 110,
     volcano.sh/vgpu-number: 20, volcano.sh/vgpu-memory: 32000, volcano.sh/vgpu-cores: 200}
---
apiVersion: v1
kind: Pod
metadata:
  name: notebook
  annotations: {tephra.sim/run-for: 1h}
spec:
  schedulerName: volcano
  containers:
  - name: main
    image: notebook
    resources:
      limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 8000}
---
apiVersion: v1
kind: Pod
metadata:
  name: server
  annotations: {tephra.sim/at: 10s}
spec:
  schedulerName: volcano
  containers:
  - name: small-model
    image: server
    resources:
      limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 2000, volcano.sh/vgpu-cores: 20}
  - name: large-model
    image: server
    resources:
      limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 10000, volcano.sh/vgpu-cores: 50}
---
apiVersion: v1
kind: Pod
metadata:
  name: trainer
  annotations: {tephra.sim/at: 20s, tephra.sim/run-for: 1h}
spec:
  schedulerName: volcano
  containers:
  - name: main
    image: trainer
    resources:
      limits: {volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 12000}
