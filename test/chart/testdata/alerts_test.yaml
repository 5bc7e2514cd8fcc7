rule_files: [../../../charts/evamcp-operator/files/alerts.yaml]
tests:
  - name: a healthy installation raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="evamcp-operator", pod="a"}', values: 1x60}
      - {series: 'up{job="evamcp-operator", pod="b"}', values: 0x60}
      - {series: 'evamcp_operator_server_ready{namespace="n", server="s", reason="Serving"}', values: 1x60}
      - {series: 'evamcp_calls_total{namespace="n", server="s", outcome="ok"}', values: 0+90x60}
      - {series: 'evamcp_calls_total{namespace="n", server="s", outcome="error"}', values: 0+10x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="evamcp-operator"}', values: 0x60}
      - {series: 'controller_runtime_reconcile_errors_total{job="evamcp-operator", controller="mcpserver"}', values: 0+1x60}
      - {series: 'evamcp_operator_server_ready{namespace="n", server="s", reason="PodFailing"}', values: 0x60}
      - {series: 'evamcp_operator_tenants_with_problems{namespace="n", server="s"}', values: 1x60}
      - {series: 'evamcp_operator_snapshot_bytes{namespace="n", server="s"}', values: 1000000x60}
      - {series: evamcp_operator_keys_regenerated_total, values: 0x30 1x30}
      - {series: 'evamcp_calls_total{namespace="n", server="s", outcome="error"}', values: 0+10x60}
      - {series: 'evamcp_refusals_total{namespace="n", server="s", reason="token"}', values: 0+600x60}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 40m
        exp_samples: [{labels: "{}", value: 8}]
