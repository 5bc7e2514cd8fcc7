apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: reports
spec:
  replicas: 2
  tenants:
    default: main
    selector:
      matchLabels: {example.com/reports: enabled} # the label is a tenant's subscription
  ingress:
    host: mcp.example.com
    path: /reports
  tools:
    - name: get_profile
      description: Реквизиты организации.
      result:
        name: ${tenant.name}
        region: ${tenant.values.region}
