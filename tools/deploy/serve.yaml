# Optional: lets people ask with `kubectl tephra`. It adds a container to the StatefulSet of
# scheduler.yaml, which restarts the replicas one at a time, so it must be applied like this:
#
#   kubectl apply --server-side --field-manager=tephra-serve -f serve.yaml
#
# docs/reference/serve.md says how to make the Secret tephra-api, and how to remove all this again.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tephra
  namespace: volcano-system
spec:
  template:
    spec:
      containers:
        # It has no readiness probe: the pod's readiness is about scheduling.
        - name: serve
          image: tephra:0.1.0
          args:
            - serve
            - --tls-cert-file=/etc/tephra-api/tls.crt
            - --tls-private-key-file=/etc/tephra-api/tls.key
            - --ca-cert-file=/etc/tephra-api/ca.crt
            - --replica=tephra-0.tephra.volcano-system.svc:8443
            - --replica=tephra-1.tephra.volcano-system.svc:8443
          env:
            - {name: TEPHRA_JOURNAL, value: /var/lib/tephra/journal}
          ports:
            - {name: api, containerPort: 8443, protocol: TCP}
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: HTTPS}
            failureThreshold: 6
          # Three questions of 512Mi each, and their answers.
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: journal, mountPath: /var/lib/tephra, readOnly: true}
            - {name: api-certificate, mountPath: /etc/tephra-api, readOnly: true}
      volumes:
        # Optional, so that the scheduler starts without it.
        - name: api-certificate
          secret: {secretName: tephra-api, optional: true}
---
apiVersion: v1
kind: Service
metadata:
  name: tephra-api
  namespace: volcano-system
spec:
  # Questions matter most when the scheduler is not ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tephra}
  ports:
    - {name: api, port: 443, targetPort: api, protocol: TCP}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.visibility.tephra
  annotations:
    # With cert-manager, this fills in spec.caBundle from a Certificate of that name.
    cert-manager.io/inject-ca-from: volcano-system/tephra-api
spec:
  group: visibility.tephra
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {namespace: volcano-system, name: tephra-api, port: 443}
---
# Who may view a namespace may ask about its jobs: the roles view, edit and admin include this one.
# Bound to the whole cluster, it allows cluster-wide answers, with every name in them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tephra-ask
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [visibility.tephra], resources: [answers], verbs: [get]}
---
# For those who should see the queues but no other namespace's jobs. Nobody has it at first.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tephra-ask-queues
rules:
  - {apiGroups: [visibility.tephra], resources: [answers], resourceNames: [queues], verbs: [get]}
---
# serve asks the API server what each caller may do,
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tephra-serve
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
  - {kind: ServiceAccount, name: volcano-scheduler, namespace: volcano-system}
---
# and reads by which certificate to know the API server.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tephra-serve
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
  - {kind: ServiceAccount, name: volcano-scheduler, namespace: volcano-system}
