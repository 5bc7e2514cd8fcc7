# Imported from Учёт заказов 1.2.
# Keep the tools that people need, and word their descriptions for the model. To publish the server, add spec.ingress.
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: uchet-zakazov
spec:
  instructions: Учёт заказов. Заказы, отчёты и документы. См. руководство.
  tenants:
    default: main
    selector:
      matchLabels: {system: uchet-zakazov}
  httpBackends:
    - name: api
      baseUrl: ${tenant.values.apiUrl}
      headers:
        Authorization: Bearer ${tenant.values.apiToken}
  tools:
    # X-Tenant-ID is the tenant's value tenantId. If the model should choose it, make it an argument of another name.
    - name: list_orders
      description: Список заказов
      annotations: {readOnlyHint: true}
      inputSchema:
        type: object
        properties:
          status: {type: array, items: {type: string, enum: [new, paid]}}
          ids: {type: array, items: {type: integer}}
          top:
            type: integer
            description: 'Сколько строк вернуть. Default: 50.'
            minimum: 1
          period_from: {type: string, format: date}
      http:
        backend: api
        path: /orders
        query:
          status: ${args.status}
          ids: ${args.ids.map(item, string(item)).join(",")}
          $top: ${args.top}
          period[from]: ${args.period_from}
        headers:
          X-Tenant-ID: ${tenant.values.tenantId}

    # X-Tenant-ID is the tenant's value tenantId. If the model should choose it, make it an argument of another name.
    # Left out password: it asks for a credential, which may not be an argument (rule R1).
    - name: sozdat_zakaz
      description: Создаёт заказ
      inputSchema:
        type: object
        properties:
          customer: {type: integer}
          urgent:
            type: boolean
            description: 'Default: false.'
          code: {type: [string, "null"], enum: ["007", "on", "1e3", null]}
          parts: {type: array, items: {type: object}}
        required: [customer]
      http:
        backend: api
        method: POST
        path: /orders
        headers:
          X-Tenant-ID: ${tenant.values.tenantId}
        json:
          customer: ${args.customer}
          urgent: ${args.urgent}
          code: ${args.code}
          parts: ${args.parts}

    - name: post_orders_by_id_documents
      description: Прикрепляет документ
      inputSchema:
        type: object
        properties:
          id: {type: integer}
          note: {type: string}
        required: [id]
      fileInputs: [scan]
      http:
        backend: api
        method: POST
        path: /orders/${args.id}/documents
        multipart:
          scan: ${files.scan}
          note: ${args.note}

    - name: export_report
      description: Отчёт файлом
      annotations: {readOnlyHint: true}
      inputSchema:
        type: object
        properties:
          period: {type: string}
        required: [period]
      http:
        backend: api
        path: /reports/${args.period}.pdf
        saveAs: {}
---
# An example. Each tenant needs one like it, with the same label and its own id and values.
apiVersion: evamcp.dev/v1alpha1
kind: McpTenant
metadata:
  name: uchet-zakazov-main
  labels: {system: uchet-zakazov}
spec:
  id: main
  displayName: Main
  values:
    - name: apiUrl
      value: https://erp.example.com/api/v1
    - name: apiToken
      valueFrom:
        secretKeyRef: {name: uchet-zakazov-main, key: apiToken}
    - name: tenantId
      value: change-me
---
# Put the real credentials here, and keep them out of git.
apiVersion: v1
kind: Secret
metadata:
  name: uchet-zakazov-main
stringData:
  apiToken: change-me
