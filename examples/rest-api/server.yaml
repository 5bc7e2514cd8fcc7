# A REST API as tools. Each tenant has its own address and token: see tenants.yaml.
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: erp
spec:
  instructions: Отчёты и документы из ERP.
  replicas: 2
  tenants:
    default: main
    selector:
      matchLabels: {system: erp}
  ingress:
    host: mcp.example.com
    path: /erp # MCP is then at /erp/mcp and /erp/sse
    tlsSecretName: mcp-tls
    annotations: {cert-manager.io/cluster-issuer: letsencrypt}
  values:
    - {name: client, value: eva}
  httpBackends:
    - name: erp
      baseUrl: ${tenant.values.erpUrl}
      headers:
        Authorization: Bearer ${tenant.values.erpToken}
        X-Client: ${server.values.client}
  tools:
    - name: get_report
      description: Выручка за период.
      annotations: {readOnlyHint: true}
      inputSchema:
        type: object
        properties:
          period: {type: string}
          region: {type: string}
        required: [period]
      http:
        backend: erp
        path: /reports/${args.period}
        query:
          region: ${args.region} # left out when the argument is

    # One row for each tenant that the chat is allowed.
    - name: compare_revenue
      description: Выручка за период по всем доступным организациям.
      acrossTenants: true
      inputSchema:
        type: object
        properties:
          period: {type: string}
        required: [period]
      http:
        backend: erp
        path: /reports/${args.period}
      result: ${response.body.revenue}

    - name: create_order
      description: Создаёт заказ.
      inputSchema:
        type: object
        properties:
          customer: {type: integer}
          comment: {type: string}
        required: [customer]
      http:
        backend: erp
        method: POST
        path: /orders
        json:
          customerId: ${args.customer}
          comment: ${args.comment}

    # The reply is stored as a file, and the model gets a downloadUrl.
    - name: export_report
      description: Отчёт за период файлом Excel.
      inputSchema:
        type: object
        properties:
          period: {type: string}
        required: [period]
      http:
        backend: erp
        path: /reports/${args.period}/export
        saveAs:
          name: report-${args.period}.xlsx

    # The model calls the built-in create_upload first, and passes its fileId as document.
    - name: attach_document
      description: Прикрепляет документ к заказу.
      fileInputs: [document]
      inputSchema:
        type: object
        properties:
          order: {type: integer}
        required: [order]
      http:
        backend: erp
        method: POST
        path: /orders/${args.order}/attachments
        multipart:
          file: ${files.document}
