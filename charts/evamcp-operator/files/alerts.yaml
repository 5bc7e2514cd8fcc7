groups:
  - name: evamcp
    rules:
      - alert: EvamcpOperatorDown
        expr: absent(up{job="evamcp-operator"} == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No operator replica is up.
          description: Servers keep serving, but suspended tenants and withdrawn tokens stay valid and jobs do not start. Check the operator's pods.
      - alert: EvamcpReconcileErrors
        expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="evamcp-operator"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.controller }} controller keeps failing.
          description: Read the operator's log.
      - alert: EvamcpServerNotReady
        expr: max by (namespace, server) (evamcp_operator_server_ready) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The McpServer {{ $labels.namespace }}/{{ $labels.server }} is not ready.
          description: Run kubectl describe mcpserver {{ $labels.server }} -n {{ $labels.namespace }}.
      - alert: EvamcpTenantsNeedAttention
        expr: max by (namespace, server) (evamcp_operator_tenants_with_problems) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Some tenants of {{ $labels.namespace }}/{{ $labels.server }} are not fully served.
          description: Run kubectl get mcptenants -n {{ $labels.namespace }}.
      - alert: EvamcpSnapshotNearlyFull
        expr: max by (namespace, server) (evamcp_operator_snapshot_bytes) > 0.85 * 1024 * 1024
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The snapshot of {{ $labels.namespace }}/{{ $labels.server }} is close to its limit of 1 MiB.
          description: Past the limit, new tenants and tools are not served. Split the tenants between two McpServers.
      - alert: EvamcpKeysRegenerated
        expr: sum(increase(evamcp_operator_keys_regenerated_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A server's key ring was lost and made anew, which ended its sessions and links.
          description: Run kubectl events -A --types Warning to see which, and find out what deleted its Secret.
      - alert: EvamcpCallsFailing
        expr: |
          sum by (namespace, server) (rate(evamcp_calls_total{outcome="error"}[5m]))
            / sum by (namespace, server) (rate(evamcp_calls_total[5m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the calls to {{ $labels.namespace }}/{{ $labels.server }} fail.
          description: The audit lines in its pods' logs name the tool and the tenant.
      - alert: EvamcpRequestsRefused
        expr: sum by (namespace, server, reason) (rate(evamcp_refusals_total[5m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.server }} keeps refusing requests ({{ $labels.reason }})."
          description: A caller has an old token, names a tenant that is gone, or is over a limit.
