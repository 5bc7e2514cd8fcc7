# What a platform team adds: a Gateway route, limits for each tenant, a network policy and resources.
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: reports
spec:
  # replicas is left to autoscaler.yaml.
  tenants:
    default: main
  httpRoute:
    parentRefs: [{name: public, namespace: gateways}]
    host: mcp.example.com
    path: /reports
  publicBaseUrl: https://mcp.example.com # TLS ends further out
  limits:
    callsPerSecond: 50 # in each pod
    concurrentCalls: 20 # in each pod
  networkPolicy:
    from:
      - namespaceSelector:
          matchLabels: {kubernetes.io/metadata.name: gateways}
  pod:
    resources:
      requests: {cpu: 100m, memory: 64Mi}
      limits: {memory: 512Mi}
  tools:
    - name: ping
      description: Проверка связи.
      result: {ok: true}
    - name: create_note
      description: Создаёт заметку.
      result: {created: true}
