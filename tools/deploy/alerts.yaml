# Prometheus rules for the replicas of scheduler.yaml. docs/guide/runbook.md says what to do about each.
groups:
  - name: tephra
    rules:
      - alert: TephraNoLeader
        expr: absent(tephra_leader == 1 and tephra_synced == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica leads with complete lists, so nothing is scheduled.
      - alert: TephraSeveralLeaders
        expr: sum(tephra_leader) > 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} replicas are deciding at once."
      - alert: TephraCannotDecide
        expr: tephra_troubled == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its journal, and has stopped deciding."
      - alert: TephraConfRejected
        expr: tephra_conf_rejected == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} rejected the latest conf, and runs an older one."
      - alert: TephraUnknownPolicy
        expr: max by (queue_name) (tephra_queue_unknown_policy) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The queue {{ $labels.queue_name }} names a policy that does not exist."
      - alert: TephraThrashing
        expr: >-
          sum(increase(tephra_evictions_total[1h])) > 20
          and (
            sum(increase(tephra_evictions_total[1h]))
            > sum(increase(tephra_decisions_total{type="bind"}[1h])) / 2
            or sum(increase(tephra_evictions_total{result="promise-broken"}[1h]))
            > sum(increase(tephra_evictions_total[1h])) / 5)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} pods were evicted in an hour, and little came of it."
      - alert: TephraStarvation
        expr: >-
          max by (queue_name) (
            time() - (tephra_waiting_since_timestamp_seconds > 0)
            and ignoring (queue_name) tephra_leader == 1) > 24 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A group in the queue {{ $labels.queue_name }} has waited {{ $value | humanizeDuration }}."
      - alert: TephraWritesStuck
        expr: >-
          tephra_open_intents > 0
          unless sum without (outcome) (increase(tephra_intents_closed_total[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No decision of {{ $labels.instance }} has taken effect for minutes."
      - alert: TephraApiErrors
        expr: >-
          sum without (code, resource, verb)
            (rate(tephra_api_requests_total{code=~"0|401|403|429|5.."}[5m]))
          / sum without (code, resource, verb) (rate(tephra_api_requests_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the API requests of {{ $labels.instance }} fail."
      - alert: TephraSlowJournal
        expr: histogram_quantile(0.99, rate(tephra_journal_commit_duration_seconds_bucket[10m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Commits of {{ $labels.instance }} take {{ $value | humanizeDuration }}, and binds wait for them."
      - alert: TephraLeadFlapping
        expr: sum(increase(tephra_terms_total[30m])) > 5
        labels: {severity: warning}
        annotations:
          summary: The lead has changed more than five times in half an hour.
