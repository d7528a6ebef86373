# For `promtool test rules`: a healthy pair is silent, and each fault raises its own alert.
rule_files: [../../tools/deploy/alerts.yaml]
tests:
  - name: a healthy leader and its standby
    interval: 1m
    input_series:
      - {series: 'tephra_leader{instance="a"}', values: 1+0x30}
      - {series: 'tephra_leader{instance="b"}', values: 0+0x30}
      - {series: 'tephra_synced{instance="a"}', values: 1+0x30}
      - {series: 'tephra_troubled{instance="a"}', values: 0+0x30}
      - {series: 'tephra_conf_rejected{instance="a"}', values: 0+0x30}
      - {series: 'tephra_terms_total{instance="a"}', values: 1+0x30}
      - {series: 'tephra_open_intents{instance="a"}', values: 5+0x30}
      - {series: 'tephra_intents_closed_total{instance="a",outcome="applied"}', values: 0+9x30}
      - {series: 'tephra_api_requests_total{instance="a",code="201"}', values: 0+99x30}
      - {series: 'tephra_api_requests_total{instance="a",code="500"}', values: 0+1x30}
      - {series: 'tephra_evictions_total{instance="a",result="claimant-started"}', values: 0+2x30}
      - {series: 'tephra_evictions_total{instance="a",result="promise-broken"}', values: 0+0x30}
      - {series: 'tephra_decisions_total{instance="a",type="bind"}', values: 0+9x30}
      - {series: 'tephra_waiting_since_timestamp_seconds{instance="a",queue_name="q"}', values: 1+0x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: a leader with every fault
    interval: 1m
    input_series:
      - {series: 'tephra_leader{instance="a"}', values: 1+0x30}
      - {series: 'tephra_leader{instance="b"}', values: 1+0x30}
      - {series: 'tephra_synced{instance="a"}', values: 0+0x30}
      - {series: 'tephra_troubled{instance="a"}', values: 1+0x30}
      - {series: 'tephra_conf_rejected{instance="a"}', values: 1+0x30}
      - {series: 'tephra_queue_unknown_policy{instance="a",queue_name="q"}', values: 1+0x30}
      - {series: 'tephra_terms_total{instance="a"}', values: 0+1x30}
      - {series: 'tephra_open_intents{instance="a"}', values: 5+0x30}
      - {series: 'tephra_intents_closed_total{instance="a",outcome="applied"}', values: 9+0x30}
      - {series: 'tephra_api_requests_total{instance="a",code="403"}', values: 0+9x30}
      - {series: 'tephra_journal_commit_duration_seconds_bucket{le="0.5"}', values: 0+0x30}
      - {series: 'tephra_journal_commit_duration_seconds_bucket{le="1"}', values: 0+9x30}
      - {series: 'tephra_journal_commit_duration_seconds_bucket{le="+Inf"}', values: 0+9x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="TephraNoLeader"}', value: 1}
          - {labels: '{alertname="TephraSeveralLeaders"}', value: 1}
          - {labels: '{alertname="TephraCannotDecide"}', value: 1}
          - {labels: '{alertname="TephraConfRejected"}', value: 1}
          - {labels: '{alertname="TephraUnknownPolicy"}', value: 1}
          - {labels: '{alertname="TephraWritesStuck"}', value: 1}
          - {labels: '{alertname="TephraApiErrors"}', value: 1}
          - {labels: '{alertname="TephraSlowJournal"}', value: 1}
          - {labels: '{alertname="TephraLeadFlapping"}', value: 1}

  - name: evictions outnumber half the binds, and a group has waited a day
    interval: 1m
    input_series:
      - {series: 'tephra_leader{instance="a"}', values: 1+0x1500}
      - {series: 'tephra_leader{instance="b"}', values: 0+0x1500}
      - {series: 'tephra_synced{instance="a"}', values: 1+0x1500}
      - {series: 'tephra_evictions_total{instance="a",result="claimant-started"}', values: 0+5x1500}
      - {series: 'tephra_decisions_total{instance="a",type="bind"}', values: 0+9x1500}
      - {series: 'tephra_waiting_since_timestamp_seconds{instance="a",queue_name="q"}', values: 1+0x1500}
      - {series: 'tephra_waiting_since_timestamp_seconds{instance="a",queue_name="idle"}', values: 0+0x1500}
      - {series: 'tephra_waiting_since_timestamp_seconds{instance="b",queue_name="stale"}', values: 1+0x1500}
    promql_expr_test:
      - expr: count by (alertname, queue_name) (ALERTS{alertstate="firing"})
        eval_time: 1460m
        exp_samples:
          - {labels: '{alertname="TephraThrashing"}', value: 1}
          - {labels: '{alertname="TephraStarvation",queue_name="q"}', value: 1}

  - name: many promises are broken
    interval: 1m
    input_series:
      - {series: 'tephra_evictions_total{instance="a",result="claimant-started"}', values: 0+2x60}
      - {series: 'tephra_evictions_total{instance="a",result="promise-broken"}', values: 0+1x60}
      - {series: 'tephra_decisions_total{instance="a",type="bind"}', values: 0+99x60}
    promql_expr_test:
      - expr: count(ALERTS{alertname="TephraThrashing",alertstate="firing"})
        eval_time: 1h
        exp_samples: [{labels: '{}', value: 1}]
