# tephra in place of vc-scheduler: a leader and a warm standby, each with its own journal.
#
# It uses the ServiceAccount and the ConfigMap of Volcano's chart, released as "volcano" in
# volcano-system. Stop vc-scheduler first: the chart runs it without a Lease, so nothing else
# keeps the two apart. See docs/guide/runbook.md.
apiVersion: v1
kind: Service
metadata:
  name: tephra
  namespace: volcano-system
  labels: {app.kubernetes.io/name: tephra}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
spec:
  clusterIP: None
  # A replica that is not ready is the one whose metrics are wanted most.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tephra}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tephra
  namespace: volcano-system
  labels: {app.kubernetes.io/name: tephra}
spec:
  replicas: 2
  serviceName: tephra
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: tephra}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tephra}
    spec:
      serviceAccountName: volcano-scheduler
      priorityClassName: system-cluster-critical
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: tephra}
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
            - --leader-elect=true
            - --leader-elect-resource-namespace=volcano-system
            # Less the renew deadline, this gives a write 15 s: more than a webhook's default 10 s.
            - --leader-elect-lease-duration=25s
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
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tephra
  namespace: volcano-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tephra}
