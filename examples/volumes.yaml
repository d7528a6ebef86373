# A gang reads a data set that lives in zone b, and each worker gets a scratch disk made where it
# lands. The pods are bound together, once both disks exist.
#
#     tephra simulate examples/volumes.yaml
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-a1, labels: {topology.kubernetes.io/zone: a}}
  status: &machine
    allocatable: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "8", pods: "110"}
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-b1, labels: {topology.kubernetes.io/zone: b}}
  status: *machine
- apiVersion: v1
  kind: Node
  metadata: {name: gpu-b2, labels: {topology.kubernetes.io/zone: b}}
  status: *machine
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: scratch}
provisioner: disk.example.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: images}
spec:
  storageClassName: ""
  capacity: {storage: 10Ti}
  accessModes: [ReadOnlyMany]
  csi: {driver: files.example.com, volumeHandle: images}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: topology.kubernetes.io/zone, operator: In, values: [b]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: images}
spec:
  storageClassName: ""
  volumeName: images
  accessModes: [ReadOnlyMany]
  resources:
    requests: {storage: 10Ti}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train}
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
            requests: {nvidia.com/gpu: "8"}
            limits: {nvidia.com/gpu: "8"}
        volumes:
        - name: data
          persistentVolumeClaim: {claimName: images}
        - name: scratch
          ephemeral:
            volumeClaimTemplate:
              spec:
                storageClassName: scratch
                accessModes: [ReadWriteOnce]
                resources:
                  requests: {storage: 500Gi}
