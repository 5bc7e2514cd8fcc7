{{- if .Values.rbac.aggregate }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "evamcp.globalName" . }}-view
  labels:
    {{- include "evamcp.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [evamcp.dev]
    resources: [mcpservers, mcpservers/scale, mcptenants, mcpjobs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "evamcp.globalName" . }}-edit
  labels:
    {{- include "evamcp.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [evamcp.dev]
    resources: [mcpservers, mcpservers/scale, mcptenants]
    verbs: [create, update, patch, delete, deletecollection]
  # Only a server's own pods create jobs.
  - apiGroups: [evamcp.dev]
    resources: [mcpjobs]
    verbs: [delete, deletecollection]
{{- end }}
