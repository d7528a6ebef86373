# tephra beside a running vc-scheduler: it records what it would decide, and has no right to write.
#
# It is not marked for scraping, as its volcano_* series would be added to the real scheduler's.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tephra-shadow
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tephra-shadow
rules:
  - apiGroups: [""]
    resources:
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - replicationcontrollers
      - resourcequotas
      - services
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [hami-scheduler-device, volcano-vgpu-device-config]  # As the conf names it.
    verbs: [get, list, watch]
  - apiGroups: [nodeinfo.volcano.sh]
    resources: [numatopologies]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceslices]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [get, list, watch]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups, queues]
    verbs: [get, list, watch]
  - apiGroups: [shard.volcano.sh]
    resources: [nodeshards]
    verbs: [get, list, watch]
  - apiGroups: [topology.volcano.sh]
    resources: [hypernodes]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tephra-shadow
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tephra-shadow}
subjects:
  - {kind: ServiceAccount, name: tephra-shadow, namespace: volcano-system}
---
apiVersion: v1
kind: Service
metadata:
  name: tephra-shadow
  namespace: volcano-system
  labels: {app.kubernetes.io/name: tephra-shadow}
spec:
  clusterIP: None
  # A replica that is not ready is the one whose metrics are wanted most.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tephra-shadow}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tephra-shadow
  namespace: volcano-system
  labels: {app.kubernetes.io/name: tephra-shadow}
spec:
  replicas: 1
  serviceName: tephra-shadow
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: tephra-shadow}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tephra-shadow}
    spec:
      serviceAccountName: tephra-shadow
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        # Otherwise each mount would open the journal's private files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tephra
          image: tephra:0.1.0
          args:
            - run
            - --dry-run
            - --scheduler-conf=/volcano.scheduler/volcano-scheduler.conf
            - --enable-healthz
            - --enable-metrics
            - --journal-max-size=10Gi
            - --on-damage=set-aside
          env:
            - {name: TEPHRA_JOURNAL, value: /var/lib/tephra/journal}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 11251}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          # Patient, as a restart cures a stall but not a full disk.
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            failureThreshold: 30
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: conf, mountPath: /volcano.scheduler, readOnly: true}
            - {name: journal, mountPath: /var/lib/tephra}
      volumes:
        - name: conf
          configMap: {name: volcano-scheduler-configmap}
  # A local or block volume, never a network file system. It has room for a journal that was set
  # aside beside a new one.
  volumeClaimTemplates:
    - metadata: {name: journal}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 25Gi}
