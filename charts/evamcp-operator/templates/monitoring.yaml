{{- $monitoring := .Values.monitoring }}
{{- if $monitoring.serviceMonitor.enabled }}
apiVersion: v1
kind: Service
{{ include "evamcp.metadata" . }}
spec:
  clusterIP: None
  selector:
    {{- include "evamcp.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "evamcp.metadata" . }}
  {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "evamcp.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ $monitoring.serviceMonitor.interval }}
      # The namespace label of these metrics is the McpServer's, not the operator's.
      honorLabels: true
      relabelings:
        - {targetLabel: job, replacement: evamcp-operator}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "evamcp.name" . }}-servers
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evamcp.labels" . | nindent 4 }}
    {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  namespaceSelector:
    {{- if .Values.watchNamespaces }}
    matchNames: {{ toJson .Values.watchNamespaces }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      app.kubernetes.io/name: evamcp
      app.kubernetes.io/component: peers
  endpoints:
    - port: admin
      interval: {{ $monitoring.serviceMonitor.interval }}
      relabelings:
        - {targetLabel: job, replacement: evamcp-runtime}
        - {targetLabel: server, sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_instance]}
{{- end }}

{{- if $monitoring.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "evamcp.metadata" . }}
  {{- with $monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | trim | nindent 2 }}
{{- end }}

{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "evamcp.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "evamcp.labels" . | fromYaml) $monitoring.dashboard.labels | toYaml | nindent 4 }}
data:
  evamcp.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
