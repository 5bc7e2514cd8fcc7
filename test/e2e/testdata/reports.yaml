# The REST example's server without its files, so that it needs no volume.
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: reports
spec:
  replicas: 2
  tenants:
    default: main
  ingress:
    host: mcp.example.com
  httpBackends:
    - name: erp
      baseUrl: ${tenant.values.erpUrl}
      headers:
        Authorization: Bearer ${tenant.values.erpToken}
  tools:
    - name: get_report
      description: Выручка за период.
      inputSchema:
        type: object
        properties:
          period: {type: string}
        required: [period]
      http:
        backend: erp
        path: /reports/${args.period}
