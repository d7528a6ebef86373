# A strategic merge patch that puts tephra into the Deployment of Volcano's chart.
# See docs/guide/runbook.md.
spec:
  # A rolling update would run both schedulers at once.
  strategy: {type: Recreate, rollingUpdate: null}
  template:
    spec:
      containers:
        - name: volcano-scheduler
          image: tephra:0.1.0
          volumeMounts:
            - {name: tephra-journal, mountPath: /var/lib/tephra}
      volumes:
        # Any user can write here. To keep history beyond the pod, use a persistentVolumeClaim of
        # 25Gi instead, and give the pod an fsGroup.
        - name: tephra-journal
          emptyDir: {}
